# SPDX-License-Identifier: MIT
"""Build Mesa.

Stock and ours share one tree for each version and build type. A variant's libraries are copied out
when it has been built, so the next variant recompiles only the files that differ.
"""
import argparse
import filecmp
import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

from ..base import child, paths, releases
from ..base.errors import UserError, say
from ..system import glslang, packages
from . import clangd, cross, environment, ninja_output, workspace
from .flavour import Flavour as Flavour, digest


class _ChooseMesa(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, args: argparse.Namespace, value: object,
                 option: str | None = None) -> None:
        args.mesa, args.mesa_is_chosen = value, True


def add_mesa_argument(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(mesa_is_chosen=bool(os.environ.get('MESA_SCHED_MESA')))
    parser.add_argument('--mesa', type=releases.parse, default=releases.DEFAULT, metavar='VERSION|PATH',
                        action=_ChooseMesa,
                        help=f'{", ".join(releases.RELEASES)}, or a source tree of your own, which is never written to '
                             f'(default: %(default)s, but {releases.NEWEST} for the desktop build)')
    releases.add_untested_argument(parser)


def add_arguments(parser: argparse.ArgumentParser, variants: bool = True) -> None:
    add_mesa_argument(parser)
    parser.add_argument('--debug', action='store_true', help="with assertions, Mesa's validators and the checkers")
    parser.set_defaults(variant='ours', vulkan=False, desktop=False)
    if variants:
        group = parser.add_mutually_exclusive_group()
        group.add_argument('--stock', dest='variant', action='store_const', const='stock', help="Mesa's own schedulers")
        group.add_argument('--checked-stock', dest='variant', action='store_const', const='checked-stock',
                           help="Mesa's own schedulers under our checkers")


def add_vulkan_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--vulkan', action='store_true', help='v3dv and Turnip, in place of the OpenGL drivers')


def add_desktop_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--desktop', '--x11', '--wayland', action='store_true',
                        help='the build for running programs, with GLX, X11, Wayland and Vulkan; a GPU always gets it')


def desktop_from(args: argparse.Namespace, intel: bool = False) -> Flavour:
    """Unless a Mesa was named, the newest that has the driver, since the older lack security fixes."""
    choices = [Flavour(mesa, args.debug, args.variant, args.vulkan, desktop=True, intel=intel)
               for mesa in ([args.mesa] if args.mesa_is_chosen else reversed(releases.BASES))]
    for flavour in choices:
        if flavour.has_crocus or not intel:
            return flavour
    raise UserError(f'Mesa {args.mesa} builds crocus only with its OpenCL C compiler: see docs/building.md')


def flavour_from(args: argparse.Namespace) -> Flavour:
    if args.desktop:
        return desktop_from(args)
    return Flavour(args.mesa, args.debug, args.variant, args.vulkan)


def tool_environment(tree: Path) -> dict[str, str]:
    """For meson and ninja. Mesa takes the newest Python that it finds, so hide all but ours, which has Mako."""
    ours = str(Path(sys.executable).parent)
    path = [*(part for part in os.get_exec_path() if part == ours or not Path(part, 'python3').exists()), ours]
    return {'CCACHE_DIR': str(paths.CACHE / 'ccache'), **os.environ, 'PATH': os.pathsep.join(path),
            'CCACHE_BASEDIR': str(tree), 'CCACHE_NOHASHDIR': '1'}


@functools.cache
def _compilers() -> str:
    return subprocess.run('${CC:-cc} --version; ${CXX:-c++} --version; echo $CFLAGS $CXXFLAGS $LDFLAGS', shell=True,
                          env=tool_environment(paths.ROOT), capture_output=True, text=True).stdout


def _is_stamped(directory: Path, key: str) -> bool:
    return (directory / '.stamp').exists() and (directory / '.stamp').read_text() == key


def configure(source: Path, build_dir: Path, options: tuple[str, ...]) -> None:
    """Start afresh unless an earlier `meson setup` finished with the same options, compilers and place."""
    key = digest(str(source), _compilers(), *options)
    if _is_stamped(build_dir, key):
        return
    shutil.rmtree(build_dir, ignore_errors=True)
    say(f'configuring {build_dir}')
    result = child.complete([packages.meson(), 'setup', build_dir, source, *options], env=tool_environment(source),
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode:
        raise UserError('meson setup failed:\n' + '\n'.join(result.stdout.splitlines()[-15:]))
    paths.write_atomically(build_dir / '.stamp', key.encode())


def jobs() -> int:
    value = os.environ.get('MESA_SCHED_JOBS') or str(len(os.sched_getaffinity(0)))
    if not value.isdigit() or int(value) < 1:
        raise UserError(f'MESA_SCHED_JOBS is "{value}", not a positive number')
    return int(value)


def ninja(source: Path, build_dir: Path, goals: list[str]) -> None:
    ninja_output.follow(build_dir, [f'-j{jobs()}', *goals], tool_environment(source))


def native_options(flavour: Flavour) -> list[str]:
    """The options that name this machine's own tools, for a cross build too."""
    too_old = flavour.vulkan_drivers and flavour.is_26_1_or_later and not glslang.is_new_enough()
    return [f'--native-file={glslang.native_file()}'] if too_old else []


def prepare_tree(flavour: Flavour) -> None:
    """Bring the tree to the flavour's variant, ready for ninja. The caller holds the tree's lock."""
    for name in workspace.sync(flavour.tree, flavour.mesa, flavour.variant):
        for stale in flavour.build_dir.glob(f'src/**/*{Path(name).name}.o'):
            stale.unlink()
    configure(flavour.tree, flavour.build_dir, (*flavour.options, *native_options(flavour)))


def _copy_out(flavour: Flavour, libdir: Path) -> None:
    for name, target in flavour.libraries.items():
        built = flavour.build_dir / target
        if not (libdir / name).exists() or not filecmp.cmp(built, libdir / name, shallow=False):
            paths.write_atomically(libdir / name, built.read_bytes(), 0o755)
        # glmark2 and others dlopen() the unversioned name first, and would get the system's library.
        unversioned = libdir / f'{name.partition(".so")[0]}.so'
        if not unversioned.exists():
            unversioned.symlink_to(name)
    environment.write_vulkan_manifests(libdir, flavour.vulkan_drivers)
    if flavour.desktop:
        environment.write_desktop_files(libdir)


def check_settings(flavour: Flavour, **variables: str) -> None:
    """Refuse a switch that the drivers would only warn about, since a measurement without it would mislead."""
    switches = {name: value for name, value in {**os.environ, **variables}.items() if name.startswith('MESA_SCHED_')}
    if switches:
        result = subprocess.run([ensure_tool('mesa-sched-settings'), *['debug'] * flavour.debug], env=switches,
                                stdout=subprocess.PIPE, text=True, errors='replace')
        if result.returncode:
            raise UserError(result.stdout.strip())


def is_packaged(flavour: Flavour) -> bool:
    """The packages' build has every driver but Intel's, so it serves wherever its release is asked for."""
    return (paths.PACKAGED and flavour.mesa == releases.NEWEST and not (flavour.debug or flavour.intel)
            and (paths.PACKAGED_DRIVERS / flavour.variant).is_dir())


def ensure(flavour: Flavour) -> Path:
    """Build the flavour unless it is current, and return the directory of its libraries."""
    check_settings(flavour)
    if is_packaged(flavour):
        return paths.PACKAGED_DRIVERS / flavour.variant
    packages.require('build', *['vulkan'] * bool(flavour.vulkan_drivers))
    if flavour.arch:
        cross.ensure_root(flavour.arch)
    elif flavour.desktop:
        packages.require('desktop')
        packages.require_wayland_protocols()
    sources = workspace.fingerprint(flavour.mesa, flavour.variant)
    key = digest(flavour.mesa, _compilers(), *flavour.options, sources)
    # A release's stock depends on nothing that a checkout edits, so checkouts share it.
    shared = flavour.variant == 'stock' and flavour.is_release
    libdir = paths.CACHE / 'stock' / key if shared else flavour.tree / '_lib' / flavour.variant
    if _is_stamped(libdir, key):
        return libdir
    with paths.locked(flavour.tree):
        if not _is_stamped(libdir, key):
            say(f'building {flavour}' + ('' if flavour.build_dir.exists() else
                                         ' from nothing; later builds recompile only what differs'))
            prepare_tree(flavour)
            ninja(flavour.tree, flavour.build_dir, list(flavour.libraries.values()))
            (libdir / '.stamp').unlink(missing_ok=True)
            _copy_out(flavour, libdir)
            if flavour.variant == 'ours' and not (flavour.vulkan or flavour.desktop or paths.INSTALLED):
                clangd.write_database(flavour.tree, flavour.build_dir)
            paths.write_atomically(libdir / '.stamp', key.encode())
    return libdir


@functools.cache
def ensure_tool(name: str, vulkan: bool = False) -> Path:
    """A program from src/tools."""
    if paths.INSTALLED:
        return paths.ROOT / 'libexec' / name
    packages.require('build')
    build_dir = paths.WORK / f'tools{"-vulkan" * vulkan}'
    with paths.locked(build_dir):
        configure(paths.ROOT, build_dir, (f'-Dvulkan={str(vulkan).lower()}',))
        ninja(paths.ROOT, build_dir, [f'src/tools/{name}'])
    return build_dir / 'src/tools' / name


def guarded(variables: dict[str, str], libdir: Path) -> dict[str, str]:
    """With these, a program that reaches for a driver from anywhere else is stopped, and told why."""
    guard = str(ensure_tool('mesa-sched-guard.so'))
    auditors = dict.fromkeys(filter(None, [guard, *variables.get('LD_AUDIT', '').split(':')]))
    return {**variables, 'LD_AUDIT': ':'.join(auditors), environment.GUARDED_DIRECTORY: str(libdir)}
