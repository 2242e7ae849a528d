# SPDX-License-Identifier: MIT
"""A glslang that can build Turnip from Mesa 26.1, which Debian 12's cannot.

Debian 13's is unpacked in the cache, with the C library that it needs. Nothing of Debian 13 is installed.
"""
import functools
import re
import subprocess
import tempfile
from pathlib import Path

from ..base import child, paths
from ..base.errors import UserError, say
from . import apt

OLDEST = (12, 2)
_SUITE = 'trixie'
_PACKAGES = ('glslang-tools', 'libc6', 'libgcc-s1', 'libstdc++6')
_LAUNCHER = '''#!/bin/sh
root=$(dirname "$0")
exec "$root/{loader}" --library-path "$root/{loader.parent}" "$root/usr/bin/glslangValidator" "$@"
'''


@functools.cache
def is_new_enough() -> bool:
    """Whether the one on the PATH is."""
    banner = subprocess.run(['glslangValidator', '--version'], capture_output=True, text=True).stdout
    return tuple(map(int, re.findall(r'\d+', banner.split(':')[2])[:2])) >= OLDEST


def _unpack(home: Path) -> None:
    with tempfile.TemporaryDirectory(dir=home.parent) as name:
        root = Path(name, 'root')
        apt.fetch('deb', _SUITE, ['download', *(f'{package}/{_SUITE}' for package in _PACKAGES)], Path(name))
        for package in Path(name).glob('*.deb'):
            if child.complete(['dpkg-deb', '--extract', package, root]).returncode:
                raise UserError(f'could not unpack {package.name} into {root}')
        loader = next(root.glob('usr/lib/*/ld-linux*.so.*')).relative_to(root)
        paths.write_atomically(root / 'glslangValidator', _LAUNCHER.format(loader=loader).encode(), 0o755)
        root.replace(home)


def native_file() -> Path:
    """A machine file that gives it to meson."""
    home = paths.CACHE / 'glslang'
    with paths.locked(home):
        if not home.exists():
            if not apt.available():
                raise UserError(f'install glslang {OLDEST[0]}.{OLDEST[1]} or later, then run again')
            say(f"fetching glslang from Debian's {_SUITE} into {home}, since the installed one is too old")
            _unpack(home)
        if not (file := home / 'native.ini').exists():
            paths.write_atomically(file, b"[binaries]\nglslangValidator = '@DIRNAME@/glslangValidator'\n")
    return file
