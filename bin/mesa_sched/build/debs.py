# SPDX-License-Identifier: MIT
"""Debian packages of the desktop build: this gathers what was built, and debhelper packs it as packaging/ says."""
import email.utils
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from ..base import child, paths, releases
from ..base.errors import UserError, say
from ..system import packages
from . import Flavour, configure, cross, ensure, ninja, tool_environment

_PACKAGING = paths.ROOT / 'packaging'
# The lists of requirements that the command's package names. Without the first, `verify` cannot start.
_RELATIONS = {'Depends': ('verify', 'measure'), 'Recommends': ('glsl', 'spirv'), 'Suggests': ('traces',)}
_ESSENTIAL = 'util-linux'
_MESA_NOTICES = ('docs/license.rst', 'licenses/MIT', 'licenses/BSL-1.0', 'licenses/SGI-B-2.0')
_LINES_OF_A_FAILURE = 20


def flavour_for(arch: str) -> Flavour:
    return Flavour(releases.NEWEST, desktop=True, arch=arch)


def _must(command: child.Command, directory: Path, variables: dict[str, str]) -> None:
    result = child.complete(command, cwd=directory, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                            text=True, errors='replace', umask=0o022)
    if result.returncode:
        raise UserError('\n'.join([f'{Path(command[0]).name} failed:',
                                   *result.stdout.splitlines()[-_LINES_OF_A_FAILURE:]]))


def _install_command(arch: str, destination: Path) -> None:
    build_dir = paths.WORK / f'tools-{arch}'
    with paths.locked(build_dir):
        configure(paths.ROOT, build_dir, (f'--cross-file={cross.cross_file(arch)}', '--prefix=/usr',
                                          '--libexecdir=libexec/mesa-sched', '--buildtype=release'))
        ninja(paths.ROOT, build_dir, [])
        _must([packages.meson(), 'install', '--no-rebuild', '--destdir', destination], build_dir,
              tool_environment(paths.ROOT))
    (destination / 'usr/share/doc/mesa-sched/LICENSE').unlink()  # `copyright` has it


def _describe(debian: Path, mesa: Path) -> None:
    """Writes the files of debian/ that follow from the rest of the checkout, or from Mesa."""
    maintainer, = re.findall(r'^Maintainer: (.*)', (debian / 'control').read_text(), re.M)
    (debian / 'changelog').write_text(
        f'mesa-sched ({paths.version()}+mesa{releases.NEWEST}) unstable; urgency=medium\n\n'
        f'  * Mesa {releases.NEWEST} with mesa-sched {paths.version()}.\n\n'
        f' -- {maintainer}  {email.utils.formatdate(localtime=True)}\n')
    (debian / 'copyright').write_text('\n'.join([
        (paths.ROOT / 'LICENSE').read_text(),
        'The drivers are built from Mesa, whose terms follow. The other licences of its files are\n'
        'in /usr/share/common-licenses/Apache-2.0 and /usr/share/common-licenses/GPL-2.\n',
        *((mesa / name).read_text() for name in _MESA_NOTICES)]))
    (debian / 'requirements').write_text(''.join(
        f'requirements:{field}={", ".join(sorted(packages.listed(*names).keys() - {_ESSENTIAL}))}\n'
        for field, names in _RELATIONS.items()))


def make(arch: str, output: Path) -> list[Path]:
    """The drivers' package and the command's. Each appears in `output` only when it is whole."""
    flavour = flavour_for(arch)
    packages.require('package', 'manual')
    # Ours comes last, so that after an edit the tree is ready for it.
    libdirs = {variant: ensure(replace(flavour, variant=variant)) for variant in ('stock', 'ours')}
    with tempfile.TemporaryDirectory(dir=paths.WORK) as name:
        source = Path(name, 'source')
        shutil.copytree(_PACKAGING, source)
        for variant, libdir in libdirs.items():
            shutil.copytree(libdir, source / variant, symlinks=True)
        _install_command(arch, source / 'command')
        _describe(source / 'debian', flavour.tree)
        say(f'packing for {arch}')
        _must(['dpkg-buildpackage', '--build=any', f'--host-arch={arch}', '--no-check-builddeps', '--no-pre-clean',
               '--no-sign'], source, {**os.environ, 'ROOT': str(cross.root(arch)),
                                      'PATH': f'{cross.programs(arch)}:{os.environ["PATH"]}'})
        made = sorted(Path(name).glob('*.deb'))
        for deb in made:
            paths.write_atomically(output / deb.name, deb.read_bytes())
    return [output / deb.name for deb in made]
