# SPDX-License-Identifier: MIT
"""Mesa's release tarballs: fetched, hash-checked and extracted."""
import hashlib
import os
import shutil
import subprocess
import tarfile
import tempfile
import urllib.request
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from . import apt, paths
from .errors import UserError, say


@dataclass(frozen=True)
class Release:
    sha256: str
    suites: tuple[str, ...]  # Debian's suites whose source package holds the identical file


RELEASES = {
    '25.0.7': Release('592272df3cf01e85e7db300c449df5061092574d099da275d19e97ef0510f8a6',
                      ('bookworm-backports', 'trixie')),
    '26.1.6': Release('5296b88a0f1e012e2cb9ada150a2bbadf728ca81e5a4fb2ab43c83a4d2158606', ('trixie-backports',)),
}
DEFAULT_VERSION = os.environ.get('MESA_SCHED_MESA') or '25.0.7'
ARCHIVE = 'https://archive.mesa3d.org'


def _verify(path: Path, version: str, advice: str) -> None:
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    if digest != RELEASES[version].sha256:
        raise UserError(f'{path} has SHA-256 {digest}, but Mesa {version} has {RELEASES[version].sha256}; {advice}')


def _fetch(version: str, directory: Path) -> Path:
    failures = []
    for suite in RELEASES[version].suites if apt.available() else ():
        say(f"fetching Mesa {version} from Debian's {suite}")
        try:
            apt.fetch('deb-src', suite, ['source', '--download-only', '--tar-only', f'mesa/{suite}'], directory)
        except UserError as error:
            failures.append(str(error))
            continue
        if (fetched := directory / f'mesa_{version}.orig.tar.xz').exists():
            return fetched
        failures.append(f'{suite} no longer has Mesa {version}')
    url = f'{ARCHIVE}/mesa-{version}.tar.xz'
    say(f'fetching {url}')
    try:
        with urllib.request.urlopen(url, timeout=60) as response, open(directory / 'fetched', 'wb') as file:
            shutil.copyfileobj(response, file)
    except OSError as error:
        raise UserError('\n'.join([f'could not download Mesa {version}:', *failures, f'{url}: {error}',
                                   'run again, or set MESA_SCHED_TARBALL to a copy of the tarball'])) from error
    return directory / 'fetched'


def tarball(version: str) -> Path:
    if named := os.environ.get('MESA_SCHED_TARBALL'):
        _verify(Path(named), version, 'check MESA_SCHED_TARBALL')
        return Path(named)
    cached = paths.CACHE / 'downloads' / f'mesa-{version}.tar.xz'
    with paths.locked(cached):
        if not cached.exists():
            with tempfile.TemporaryDirectory(dir=cached.parent) as directory:
                _fetch(version, Path(directory)).replace(cached)
        try:
            _verify(cached, version, 'it has been deleted, so run again to fetch a new copy')
        except UserError:
            cached.unlink()
            raise
    return cached


def extract(version: str, tree: Path, only: Collection[str] | None = None) -> None:
    """Create `tree` from the tarball, or from those of the files in `only` that it has.

    An interruption leaves no tree.
    """
    source = tarball(version)
    partial = tree.with_name(f'{tree.name}.partial')
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    if only is not None:
        with tarfile.open(source, mode='r|xz') as archive:
            for member in archive:
                if (name := member.name.partition('/')[2]) in only and (file := archive.extractfile(member)):
                    paths.write_atomically(partial / name, file.read())
    elif subprocess.run(['tar', '-xf', source, '--strip-components=1', '--no-same-owner', '-C', partial]).returncode:
        raise UserError(f'could not extract {source} into {partial}')
    partial.replace(tree)
