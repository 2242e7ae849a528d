# SPDX-License-Identifier: MIT
"""Where the overlay, the downloads and the Mesa trees are."""
import errno
import fcntl
import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import UserError, harmless, say

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

ROOT = Path(__file__).resolve().parents[3]
PATCHES = ROOT / 'patches'
SHADERS = ROOT / 'shaders'
CACHE = Path(os.environ.get('XDG_CACHE_HOME') or Path.home() / '.cache').absolute() / 'mesa-sched'

# `meson install` leaves out the top-level project. An installed copy may be read-only.
INSTALLED = not (ROOT / 'meson.build').exists()
WORK = CACHE / 'work' / hashlib.sha256(bytes(ROOT)).hexdigest()[:12] if INSTALLED else ROOT / 'build'
# The packages for a board put each variant's libraries here, and their copy of the command has a link to it.
PACKAGED_DRIVERS = Path('/usr/lib/mesa-sched')
PACKAGED = (ROOT / 'drivers').is_dir()


def version() -> str:
    return str(re.findall(r'MESA_SCHED_VERSION "(.*)"', (ROOT / 'include/sched/version.h').read_text())[0])


def printable(path: Path) -> str:
    """A path as one line of UTF-8."""
    text = os.fsencode(path).decode(errors='backslashreplace')
    return harmless(text.replace('\n', r'\n').replace('\r', r'\r').replace('\t', r'\t'))


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other mesa-sched processes away from `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f'{path}.lock', 'w') as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f'waiting for another mesa-sched to finish with {path}')
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Names the path if the disk is full, as the error of a write does not."""
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise UserError(f'cannot write {path}: {error.strerror}') from error


def write_atomically(path: Path, content: bytes, mode: int = 0o644) -> None:
    """Replace `path` itself, even if it is a link, so that an interruption leaves the old file or the new."""
    partial = path.with_name(f'{path.name}.partial')
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(content)
            partial.chmod(mode)
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
