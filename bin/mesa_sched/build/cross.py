# SPDX-License-Identifier: MIT
"""Roots to build packages in: Debian 12's compiler for an architecture, and its libraries.

What is built against Debian 12 runs on every later system. The packages are only unpacked, so a root needs no
privilege and no emulator, and this machine's apt learns of no other architecture.
"""
import functools
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from ..base import child, paths
from ..base.errors import UserError, say
from ..system import apt, packages

SUITE = 'bookworm'


class Architecture(NamedTuple):
    triplet: str
    cpu: str  # for meson and qemu


ARCHITECTURES = {'arm64': Architecture('aarch64-linux-gnu', 'aarch64'),
                 'armhf': Architecture('arm-linux-gnueabihf', 'arm'),
                 'amd64': Architecture('x86_64-linux-gnu', 'x86_64')}

# The system's Mesa, which libglvnd depends on, and which a build must not see.
_LEFT_OUT = ('libegl-mesa0_', 'libgbm1_', 'libgl1-mesa-dri_', 'libglapi-mesa_', 'libglx-mesa0_', 'libllvm', 'libz3')
# On ARM, gcc would fuse the multiplications and additions with which Mesa folds a shader's constants. The code on a
# board would then not be the code that was measured on a PC.
_FLAGS = ['-ffp-contract=off', '-Wno-psabi']
# For armhf the linker assumes pages of 4 KiB, and a Raspberry Pi 5's are 16.
_LINK_FLAGS = ['-Wl,-z,max-page-size=65536']


def root(arch: str) -> Path:
    return paths.CACHE / 'roots' / f'{SUITE}-{arch}'


def cross_file(arch: str) -> Path:
    return root(arch) / 'meson.ini'


def programs(arch: str) -> Path:
    """The compiler and binutils, by the names that they have on PATH."""
    return root(arch) / 'programs'


@functools.cache
def _native() -> str:
    arch = subprocess.run(['dpkg', '--print-architecture'], capture_output=True, text=True).stdout.strip()
    if arch not in ('amd64', 'arm64'):
        raise UserError(f'packages are built on amd64 or arm64, and this machine is {arch}')
    return arch


def _libraries() -> list[str]:
    """What Mesa and our tools link with. With libudev, Vulkan hears of a display being plugged in."""
    needed = packages.listed('build', 'vulkan', 'desktop')
    return ['libc6-dev', 'libudev-dev', *sorted(name for name in needed if name.endswith('-dev'))]


def _unpack(deb: Path, tree: Path) -> bytes:
    """Returns its shlibs file, which says what a user of its libraries must depend on."""
    if child.complete(['dpkg-deb', '--extract', deb, tree]).returncode:
        raise UserError(f'could not unpack {deb.name} into {tree}')
    is_the_compilers_copy = '-cross_' in deb.name
    return b'' if is_the_compilers_copy else subprocess.run(['dpkg-deb', '--info', deb, 'shlibs'],
                                                            capture_output=True).stdout


def _keep_links_inside(tree: Path) -> None:
    for link in filter(Path.is_symlink, list(tree.rglob('*'))):
        if (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(tree / target.relative_to('/'), link.parent))


def _write_programs(arch: str) -> None:
    """The root's programs run on this machine's C library, which Debian 12 keeps in /lib, and on the root's others."""
    tree, triplet = root(arch), ARCHITECTURES[arch].triplet
    commands = {f'{triplet}-{name}': [f'{triplet}-{name}-12', f'--sysroot={tree}', *_FLAGS] for name in ('gcc', 'g++')}
    commands |= {name: [name] for name in (
        'wayland-scanner', *(f'{triplet}-{tool}' for tool in ('ar', 'objcopy', 'objdump', 'strip')))}
    libraries = shlex.quote(str(tree / 'usr/lib' / ARCHITECTURES[_native()].triplet))
    for name, (program, *arguments) in commands.items():
        command = shlex.join([str(tree / 'usr/bin' / program), *arguments])
        paths.write_atomically(programs(arch) / name,
                               f'#!/bin/sh\nLD_LIBRARY_PATH={libraries} exec {command} "$@"\n'.encode(), 0o755)


def _machine_description(arch: str) -> str:
    """With all else that the root is made from, so that a change to any of it makes a new root."""
    tree, (triplet, cpu) = root(arch), ARCHITECTURES[arch]
    prefix = f'{programs(arch)}/{triplet}'
    sections: dict[str, dict[str, object]] = {
        'binaries': {'c': ['ccache', f'{prefix}-gcc'], 'cpp': ['ccache', f'{prefix}-g++'], 'ar': f'{prefix}-ar',
                     'strip': f'{prefix}-strip', 'pkg-config': 'pkg-config',
                     'wayland-scanner': f'{programs(arch)}/wayland-scanner'},
        'properties': {'sys_root': str(tree), 'needs_exe_wrapper': True,
                       'pkg_config_libdir': [f'{tree}/usr/lib/{triplet}/pkgconfig', f'{tree}/usr/share/pkgconfig']},
        'built-in options': {'c_link_args': _LINK_FLAGS, 'cpp_link_args': _LINK_FLAGS},
        'host_machine': {'system': 'linux', 'cpu_family': cpu, 'cpu': cpu, 'endian': 'little'}}
    lines = [' '.join(['#', *_libraries(), *_FLAGS])]
    for section, values in sections.items():
        lines.append(f'[{section}]')
        lines += [f'{name} = {"true" if value is True else repr(value)}' for name, value in values.items()]
    return '\n'.join([*lines, ''])


def ensure_root(arch: str) -> None:
    """Its cross file is written last, so an interrupted root is made again."""
    tree = root(arch)
    with paths.locked(tree):
        if cross_file(arch).exists() and cross_file(arch).read_text() == _machine_description(arch):
            return
        say(f"unpacking Debian 12's compiler and libraries for {arch} into {tree}")
        shutil.rmtree(tree, ignore_errors=True)
        compiler = 'g++-12' if arch == _native() else f'g++-12-{ARCHITECTURES[arch].triplet.replace("_", "-")}'
        with tempfile.TemporaryDirectory(dir=tree.parent) as name:
            debs = Path(name)
            apt.fetch_with_dependencies(SUITE, [_native(), arch], [
                compiler, 'libwayland-bin', *(f'{library}:{arch}' for library in _libraries())], debs)
            apt.fetch('deb', f'{SUITE}-backports', ['download', 'wayland-protocols'], debs)
            shlibs = [_unpack(deb, tree) for deb in sorted(debs.glob('*.deb')) if not deb.name.startswith(_LEFT_OUT)]
        _keep_links_inside(tree)
        _write_programs(arch)
        paths.write_atomically(tree / 'shlibs', b''.join(dict.fromkeys(shlibs)))
        paths.write_atomically(cross_file(arch), _machine_description(arch).encode())
