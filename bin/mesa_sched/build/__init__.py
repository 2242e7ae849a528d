# SPDX-License-Identifier: MIT
"""Build Mesa.

Stock and ours share one tree for each version and build type. A variant's libraries are copied out
when it has been built, so the next variant recompiles only the files that differ.
"""
import argparse
import filecmp
import functools
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..base import child, paths, releases, targets
from ..base.errors import UserError, say
from ..system import board, packages
from . import clangd, environment, ninja_output, workspace

# Everything optional is off, so that what happens to be installed does not change the build.
OPTIONS = ('--prefix=/usr/local', '--libdir=lib', '--wrap-mode=nofallback', '-Dplatforms={platforms}',
           '-Dglx={glx}', '-Degl=enabled', '-Dgbm=enabled', '-Dglvnd=disabled', '-Dgles1=disabled',
           '-Dvalgrind=disabled', '-Dlibunwind=disabled', '-Dlmsensors=disabled', '-Dzstd=disabled',
           '-Dgallium-va=disabled', '-Dvideo-codecs=')
# A Raspberry Pi's display is a vc4 device, which reaches v3d only through the vc4 driver.
WITH_CROCUS = ('-Dgallium-drivers=v3d,vc4,freedreno,lima,crocus,softpipe', '-Dtools=drm-shim,intel')
WITHOUT_CROCUS = ('-Dgallium-drivers=v3d,vc4,freedreno,lima,softpipe', '-Dtools=drm-shim')
# From 26.1, Mesa builds crocus only together with its OpenCL C compiler, which needs all of these.
OPENCL_C_LIBRARIES = ('LLVMSPIRVLib >= 15', 'SPIRV-Tools >= 2024.1', 'libclc')
RELEASE_OPTIONS = ('-Dbuildtype=release', '-Db_ndebug=true')
# Mesa's validators need buildtype=debug. Line tables alone keep the build fast.
DEBUG_OPTIONS = ('-Dbuildtype=debug', '-Doptimization=1', '-Dc_args=-g1', '-Dcpp_args=-g1', '-Dbuild-tests=true')


@functools.cache
def _has_opencl_c() -> bool:
    return shutil.which('pkg-config') is not None and not subprocess.run(['pkg-config', *OPENCL_C_LIBRARIES]).returncode


@dataclass(frozen=True)
class Flavour:
    mesa: str = releases.DEFAULT  # a release's version, or the path of a source tree
    debug: bool = False
    variant: str = 'ours'
    vulkan: bool = False  # v3dv and Turnip, in place of the OpenGL drivers
    board: str = ''  # a kernel driver: build for that GPU alone, with no shims and no softpipe
    windows: tuple[str, ...] = ()  # x11, wayland

    @property
    def layout(self) -> releases.Layout:
        return releases.layout(self.mesa)

    @property
    def version(self) -> str:
        return self.layout.version

    @property
    def release(self) -> str:
        """The release whose patches it gets."""
        return releases.base(self.mesa)

    @property
    def is_release(self) -> bool:
        return self.mesa in releases.RELEASES

    @property
    def name(self) -> str:
        return self.mesa if self.is_release else f'tree-{_key(self.mesa)}'

    @property
    def needs_llvm(self) -> bool:
        return self.layout.crocus_needs_opencl_c and not self.vulkan and self.board in ('', 'i915') and _has_opencl_c()

    @property
    def has_crocus(self) -> bool:
        return not self.layout.crocus_needs_opencl_c or self.needs_llvm

    @property
    def tree(self) -> Path:
        return paths.WORK / '-'.join(filter(None, (self.name, 'debug' if self.debug else 'release',
                                                   'vulkan' * self.vulkan, self.board, *self.windows)))

    @property
    def build_dir(self) -> Path:
        return self.tree / '_build'

    @property
    def has_glx(self) -> bool:
        return 'x11' in self.windows and not self.vulkan

    @property
    def vulkan_drivers(self) -> tuple[str, ...]:
        return self.vulkan * ((board.DRIVERS[self.board].vulkan,) if self.board else environment.VULKAN_DRIVERS)

    @property
    def options(self) -> tuple[str, ...]:
        drivers = ((f'-Dgallium-drivers={board.DRIVERS[self.board].gallium}',) if self.board else
                   WITH_CROCUS if self.has_crocus else WITHOUT_CROCUS)
        windows = {'platforms': ','.join(self.windows), 'glx': 'dri' if self.has_glx else 'disabled'}
        return (*(option.format(**windows) for option in OPTIONS),
                *(f'-D{name}=disabled' for name in self.layout.old_features), *drivers,
                *(('-Dllvm=enabled', '-Ddraw-use-llvm=false') if self.needs_llvm else ('-Dllvm=disabled',)),
                f'-Dvulkan-drivers={",".join(self.vulkan_drivers)}',
                *(DEBUG_OPTIONS if self.debug else RELEASE_OPTIONS))

    @property
    def libraries(self) -> dict[str, str]:
        """Each library's name for the loader, and its ninja target."""
        shims = ['broadcom/drm-shim/libv3d', 'freedreno/drm-shim/libfreedreno']
        if self.vulkan:
            drivers = [f'src/{name}/vulkan/libvulkan_{name}.so' for name in self.vulkan_drivers]
        else:
            shims += ['broadcom/drm-shim/libvc4', 'gallium/drivers/lima/drm-shim/liblima',
                      *['intel/tools/libintel'] * self.has_crocus]
            drivers = [f'src/gallium/targets/dri/libgallium-{self.layout.version}.so',
                       'src/gbm/backends/dri/dri_gbm.so',
                       'src/egl/libEGL.so.1.0.0', 'src/gbm/libgbm.so.1.0.0',
                       f'{self.layout.gles_directory}/libGLESv2.so.2.0.0',
                       *['src/glx/libGL.so.1.2.0'] * self.has_glx]
        return {re.sub(r'\.\d\.0$', '', Path(target).name): target
                for target in (*drivers, *(f'src/{shim}_noop_drm_shim.so' for shim in shims if not self.board))}

    def offered(self, names: Iterable[str]) -> list[str]:
        """Those of the named targets that this build has a driver for."""
        return [name for name in names if targets.lookup(name).shim in self.libraries]

    def __str__(self) -> str:
        return f'Mesa {self.mesa} ({self.variant}, {"debug" if self.debug else "release"}{", Vulkan" * self.vulkan})'


def add_mesa_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--mesa', type=releases.parse, default=releases.DEFAULT, metavar='VERSION|PATH',
                        help=f'{", ".join(releases.RELEASES)}, or a source tree of your own, which is never written to '
                             '(default: %(default)s)')
    releases.add_untested_argument(parser)


def add_arguments(parser: argparse.ArgumentParser, variants: bool = True) -> None:
    add_mesa_argument(parser)
    parser.add_argument('--debug', action='store_true', help="with assertions, Mesa's validators and the checkers")
    parser.set_defaults(variant='ours', vulkan=False)
    if variants:
        group = parser.add_mutually_exclusive_group()
        group.add_argument('--stock', dest='variant', action='store_const', const='stock', help="Mesa's own schedulers")
        group.add_argument('--checked-stock', dest='variant', action='store_const', const='checked-stock',
                           help="Mesa's own schedulers under our checkers")


def add_vulkan_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--vulkan', action='store_true', help='v3dv and Turnip, in place of the OpenGL drivers')


def flavour_from(args: argparse.Namespace) -> Flavour:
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


def _key(*parts: str) -> str:
    return hashlib.sha256('\0'.join(parts).encode()).hexdigest()[:16]


def _is_stamped(directory: Path, key: str) -> bool:
    return (directory / '.stamp').exists() and (directory / '.stamp').read_text() == key


def configure(source: Path, build_dir: Path, options: tuple[str, ...]) -> None:
    """Start afresh unless an earlier `meson setup` finished with the same options, compilers and place."""
    key = _key(str(source), _compilers(), *options)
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


def prepare_tree(flavour: Flavour) -> None:
    """Bring the tree to the flavour's variant, ready for ninja. The caller holds the tree's lock."""
    for name in workspace.sync(flavour.tree, flavour.mesa, flavour.variant):
        for stale in flavour.build_dir.glob(f'src/**/*{Path(name).name}.o'):
            stale.unlink()
    configure(flavour.tree, flavour.build_dir, flavour.options)


def _copy_out(flavour: Flavour, libdir: Path) -> None:
    for name, target in flavour.libraries.items():
        built = flavour.build_dir / target
        if not (libdir / name).exists() or not filecmp.cmp(built, libdir / name, shallow=False):
            paths.write_atomically(libdir / name, built.read_bytes(), 0o755)
        # glmark2 and others dlopen() the unversioned name first, and would get the system's library.
        unversioned = libdir / f'{name.partition(".so")[0]}.so'
        if not unversioned.exists():
            unversioned.symlink_to(name)
    if flavour.vulkan:
        environment.write_vulkan_manifests(libdir, flavour.vulkan_drivers)


def check_settings(flavour: Flavour, **variables: str) -> None:
    """Refuse a switch that the drivers would only warn about, since a measurement without it would mislead."""
    switches = {name: value for name, value in {**os.environ, **variables}.items() if name.startswith('MESA_SCHED_')}
    if switches:
        result = subprocess.run([ensure_tool('mesa-sched-settings'), *['debug'] * flavour.debug], env=switches,
                                stdout=subprocess.PIPE, text=True, errors='replace')
        if result.returncode:
            raise UserError(result.stdout.strip())


def ensure(flavour: Flavour) -> Path:
    """Build the flavour unless it is current, and return the directory of its libraries."""
    check_settings(flavour)
    packages.require('build', *['vulkan'] * flavour.vulkan, *flavour.windows)
    if 'wayland' in flavour.windows:
        packages.require_wayland_protocols()
    sources = workspace.fingerprint(flavour.mesa, flavour.variant)
    key = _key(flavour.mesa, _compilers(), *flavour.options, sources)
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
            if flavour.variant == 'ours' and not (flavour.vulkan or flavour.board or paths.INSTALLED):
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
