# SPDX-License-Identifier: MIT
"""The source trees that we build in: a release or a copy of the user's tree, with a variant's overlay linked in."""
import functools
import json
import os
from pathlib import Path

from ..base import paths, releases
from ..base.errors import UserError, say
from ..overlay import fork, install, merge, series
from ..system import download

COPIED = '.copied.json'


def _stamps(source: Path) -> dict[str, list[int]]:
    """Each source file's size and times. Build directories are left out, wherever they are."""
    stamps = {}
    for directory, subdirectories, names in os.walk(source):
        subdirectories[:] = [name for name in subdirectories if name not in ('.git', install.HOME, '__pycache__')
                             and not Path(directory, name, 'meson-private').exists()
                             and Path(directory, name) not in (paths.WORK, paths.CACHE)]
        for path in (Path(directory, name) for name in names if name != '.git'):
            if path.is_file():
                status = path.stat()
                stamps[path.relative_to(source).as_posix()] = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return stamps


def fingerprint(mesa: str, variant: str) -> str:
    """Changes whenever the sources of that variant do."""
    stamps = {} if mesa in releases.RELEASES else _stamps(Path(mesa))
    return series.select(releases.base(mesa), variant).fingerprint() + json.dumps(stamps, sort_keys=True)


def _copy(source: Path, tree: Path) -> None:
    """Bring the copy up to date beneath its overlay. A file that has not changed keeps its time, for ninja."""
    stamps = _stamps(source)
    before = json.loads((tree / COPIED).read_bytes()) if (tree / COPIED).exists() else {}
    # Until the end, a killed run leaves every changed file marked as one to look at again.
    paths.write_atomically(tree / COPIED, json.dumps({name: stamps[name] if before.get(name) == stamps.get(name) else []
                                                      for name in {*before, *stamps}}).encode())
    record = install.record_of(tree)
    for name in {*before, *stamps}:
        copy = install.original_path(tree, record, name)
        if name not in stamps:
            copy.unlink(missing_ok=True)
        elif before.get(name) != stamps[name] and install.read(copy) != (content := (source / name).read_bytes()):
            paths.write_atomically(copy, content, (source / name).stat().st_mode | 0o600)
    paths.write_atomically(tree / COPIED, json.dumps(stamps).encode())


def _without_overlay(source: Path) -> merge.Reader:
    """A tree as it would be had `apply` not been run, but with the edits made to Mesa's files since."""
    original, record = fork.before_overlay(source), install.record_of(source)
    edited = install.edited(source)
    moves = {name: diff.moved_to for commit in series.select(releases.base(str(source)), 'ours').commits
             for name, diff in commit.diffs.items() if diff.moved_to}

    @functools.cache
    def applied() -> dict[str, bytes | Path]:
        return merge.outcome(fork.steps_for(source, original))

    def read(name: str) -> bytes | None:
        before, now = original(name), moves.get(name, name)
        if before is None or now not in edited:
            return before
        written = applied().get(now)
        if not isinstance(written, bytes) or install.digest(written) != record.files.get(now):
            raise UserError(f'{source / now} was edited after another version of the overlay was applied, '
                            'so the edit cannot be told from the overlay')
        try:
            return merge.three_ways(merge.reader(source)(now) or b'', written, before,
                                    ('your tree', 'as applied', 'without mesa-sched'))
        except merge.Conflict as error:
            raise UserError(f"an edit to {source / now} touches the overlay's own lines, {error}") from error
    return read


def _for_own_tree(source: Path, variant: str) -> dict[str, bytes | Path]:
    applied = install.record_of(source).names
    if variant == 'ours' and (applied or fork.has_the_commits(source)):
        say(f'{source} has schedulers of ours already, so it is built as it is')
        return {}
    original = functools.cache(_without_overlay(source))
    restored = {name: content for name in applied if (content := original(name)) is not None}
    return {**restored, **merge.outcome(fork.steps_for(source, original, variant))}


def sync(tree: Path, mesa: str, variant: str) -> list[str]:
    """Bring the tree to the variant, leaving alone what is current.

    Returns the names of the files that have just become links. Their targets may be older than their
    object files, so ninja would not notice.
    """
    if mesa in releases.RELEASES:
        if not tree.exists():
            download.extract(mesa, tree)
        wanted = merge.outcome(merge.for_release(mesa, fork.before_overlay(tree), variant))
    else:
        wanted = _for_own_tree(Path(mesa), variant)
        _copy(Path(mesa), tree)
    return [name for name in install.install(tree, releases.layout(mesa).version, wanted)
            if isinstance(wanted.get(name), Path) and (tree / install.ORIGINALS / name).exists()]
