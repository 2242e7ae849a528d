# SPDX-License-Identifier: MIT
"""Install what is missing.

requirements/NAME.txt holds one Debian package a line. A probe may follow (`command:X`, `module:X` or
`library:X`, for pkg-config), which is how other distributions learn what they lack.
"""
import functools
import importlib
import importlib.util
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from ..base import paths
from ..base.errors import UserError, say
from . import apt

REQUIREMENTS = paths.ROOT / 'bin/mesa_sched/requirements'
OLDEST_MESON = (1, 4)
OLDEST_WAYLAND_PROTOCOLS = '1.41'
_LINES_OF_A_FAILURE = 30


def _passes(probe: str) -> bool:
    kind, _, name = probe.partition(':')
    if kind == 'command':
        return shutil.which(name) is not None
    if kind == 'module':
        return importlib.util.find_spec(name) is not None
    return shutil.which('pkg-config') is not None and subprocess.run(['pkg-config', '--exists', name]).returncode == 0


def _missing(requirements: dict[str, list[str]]) -> list[str]:
    if not apt.available():
        return [package for package, probes in requirements.items() if not all(map(_passes, probes))]
    listing = subprocess.run(['dpkg-query', '--show', '--showformat=${Package} ${db:Status-Status}\n', *requirements],
                             capture_output=True, text=True).stdout.splitlines()
    return [package for package in requirements if f'{package} installed' not in listing]


def _install(packages: list[str]) -> None:
    names = ' '.join(packages)
    if not apt.available():
        raise UserError(f"install your distribution's equivalents of these Debian packages, then run again: {names}")
    sudo = [] if os.geteuid() == 0 else ['sudo']
    if sudo and not shutil.which('sudo'):
        raise UserError(f'there is no sudo here; as root, run: apt-get install {names}')
    log = paths.CACHE / 'packages.log'
    log.parent.mkdir(parents=True, exist_ok=True)
    say(f'installing{" with sudo" if sudo else ""}: {names}')
    say(f"apt's output goes to {log}")
    apt_get = [*sudo, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-q']
    with open(log, 'ab') as file:
        start = file.tell()
        # A question could not be seen, so none may wait for an answer. sudo asks on the terminal itself.
        start_apt = functools.partial(subprocess.Popen, stdin=subprocess.DEVNULL, stdout=file, stderr=file)
        # One unreachable third-party source fails the update, and need not stop the installation.
        start_apt([*apt_get, 'update']).wait()
        # It is left to finish if we are stopped, since half an installation would break the user's system.
        status = start_apt([*apt_get, 'install', '-y', '--no-install-recommends', *packages]).wait()
    if status:
        last = log.read_bytes()[start:].decode(errors='backslashreplace').splitlines()[-_LINES_OF_A_FAILURE:]
        raise UserError('\n'.join([f'apt-get could not install: {names}', *last, f'The whole output is in {log}.']))
    importlib.invalidate_caches()


def listed(*names: str) -> dict[str, list[str]]:
    """Each package of those lists, with its probes."""
    lines = [line.partition('#')[0].split() for name in names
             for line in (REQUIREMENTS / f'{name}.txt').read_text().splitlines()]
    return {words[0]: words[1:] for words in lines if words}


@functools.cache
def require(*names: str) -> None:
    if missing := _missing(listed(*names)):
        _install(missing)


def require_for_tests() -> None:
    """Everything but what only optional stages and boards use."""
    optional = {'portability', 'desktop', 'package', 'arm', 'xvfb', 'weston', 'programs'}
    require(*sorted({path.stem for path in REQUIREMENTS.glob('*.txt')} - optional))


def _install_backport(name: str) -> None:
    with tempfile.TemporaryDirectory() as directory:
        apt.fetch('deb', 'bookworm-backports', ['download', name], Path(directory))
        _install([str(package) for package in Path(directory).glob('*.deb')])


def require_wayland_protocols() -> None:
    """Debian 12's are too old for Mesa. Elsewhere meson says what it lacks."""
    if apt.available() and not _passes(f'library:wayland-protocols >= {OLDEST_WAYLAND_PROTOCOLS}'):
        _install_backport('wayland-protocols')


@functools.cache
def meson() -> str:
    """A meson that is new enough for Mesa. Debian 12 has one only in its backports."""
    def find() -> str | None:
        for program in filter(None, (shutil.which('meson', path='/usr/bin'), shutil.which('meson'))):
            version = subprocess.run([program, '--version'], capture_output=True, text=True).stdout
            if tuple(int(part) for part in version.split('.')[:2] if part.isdigit()) >= OLDEST_MESON:
                return program
        return None

    if not find() and apt.available():
        _install_backport('meson')
    if program := find():
        return program
    raise UserError(f'install meson {OLDEST_MESON[0]}.{OLDEST_MESON[1]} or later, then run again')
