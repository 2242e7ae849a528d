# SPDX-License-Identifier: MIT
"""Mesa's release tarballs: fetched, hash-checked and extracted."""
import functools
import hashlib
import os
import shutil
import tarfile
import tempfile
import urllib.request
from collections.abc import Iterable
from pathlib import Path

from ..base import child, paths
from ..base.errors import UserError, say
from ..base.releases import RELEASES
from . import apt

ARCHIVE = 'https://archive.mesa3d.org'


def _verify(path: Path, version: str, advice: str) -> None:
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    if digest != RELEASES[version].sha256:
        raise UserError(f'{path} has SHA-256 {digest}, but Mesa {version} has {RELEASES[version].sha256}; {advice}')


def _fetch(version: str, directory: Path) -> Path:
    failures = []
    for suite in RELEASES[version].suites if apt.available() else ():
        say(f"fetching Mesa {version} from Debian's {suite}")
        package = f'mesa={exact}' if (exact := RELEASES[version].superseded_package) else f'mesa/{suite}'
        try:
            apt.fetch('deb-src', suite, ['source', '--download-only', '--tar-only', package], directory)
        except UserError as error:
            failures.append(str(error))
            continue
        if (fetched := directory / f'mesa_{version}.orig.tar.xz').exists():
            return fetched
        failures.append(f'{suite} no longer has Mesa {version}')
    url = f'{ARCHIVE}/mesa-{version}.tar.xz'
    say(f'fetching {url}')
    try:
        with (urllib.request.urlopen(url, timeout=60) as response, paths.writing(directory),
              open(directory / 'fetched', 'wb') as file):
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


def extract(version: str, tree: Path) -> None:
    """Create `tree` from the tarball. An interruption leaves no tree."""
    source = tarball(version)
    partial = tree.with_name(f'{tree.name}.partial')
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    if child.complete(['tar', '-xf', source, '--strip-components=1', '--no-same-owner', '-C', partial]).returncode:
        raise UserError(f'could not extract {source} into {partial}')
    partial.replace(tree)


@functools.cache
def _files(version: str, names: frozenset[str]) -> dict[str, bytes]:
    with tarfile.open(tarball(version), mode='r|xz') as archive:
        return {name: file.read() for member in archive
                if (name := member.name.partition('/')[2]) in names and (file := archive.extractfile(member))}


def files(version: str, names: Iterable[str]) -> dict[str, bytes]:
    """Those of the named files that the release has."""
    return dict(_files(version, frozenset(names)))
