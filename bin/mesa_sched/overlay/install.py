# SPDX-License-Identifier: MIT
"""Put the overlay's files into a Mesa tree, ours or a user's, and take them out again.

The tree keeps a record in .mesa-sched/: applied.json, and under originals/ each of Mesa's files that
was changed. A file is changed only while the record lists it and holds its original, and always by
a rename from that directory. So a run that is killed can be finished or reverted, and whatever else
it leaves goes with the directory.
"""
import hashlib
import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..base import paths
from ..base.errors import UserError

FORMAT = 1
HOME = '.mesa-sched'
RECORD = f'{HOME}/applied.json'
ORIGINALS = f'{HOME}/originals'

# A file's bytes, the target of a link, or None for no file.
Content = bytes | Path | None


@dataclass(frozen=True)
class Record:
    files: dict[str, str] = field(default_factory=dict)  # the digest of each file written
    # Only while one overlay replaces another: the digests that the files had before.
    previous: dict[str, str] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return sorted({*self.files, *self.previous})


def read(path: Path) -> Content:
    return path.readlink() if path.is_symlink() else path.read_bytes() if path.exists() else None


def digest(content: Content) -> str:
    return '' if content is None else hashlib.sha256(bytes(content)).hexdigest()


def record_of(tree: Path) -> Record:
    if not (tree / RECORD).exists():
        return Record()
    try:
        stored = json.loads((tree / RECORD).read_bytes())
        if stored['format'] != FORMAT:
            raise UserError(f'{tree / RECORD} has format {stored["format"]}, which needs a newer mesa-sched')
        record = Record(dict(stored['files']), dict(stored.get('previous', {})))
        if any(Path(name).is_absolute() or '..' in Path(name).parts for name in record.names):
            raise ValueError('it names a file outside the tree')
        return record
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f'{tree / RECORD} is damaged: {error}') from error


def original_path(tree: Path, record: Record, name: str) -> Path:
    """Where a file is kept as it was before the overlay, if it existed."""
    return tree / ORIGINALS / name if name in record.files or name in record.previous else tree / name


def edited(tree: Path) -> list[str]:
    """The overlay's files that someone else has changed since."""
    record = record_of(tree)
    return [name for name in record.names
            if digest(read(tree / name)) not in (record.files.get(name), record.previous.get(name),
                                                 digest(read(tree / ORIGINALS / name)))]


def put(tree: Path, name: str, content: Content) -> None:
    path, partial = tree / name, tree / HOME / 'partial'
    if content is None:
        path.unlink(missing_ok=True)
        for parent in path.parents:
            if parent.is_dir():
                if any(parent.iterdir()):
                    break
                parent.rmdir()
        return

    partial.parent.mkdir(exist_ok=True)
    partial.unlink(missing_ok=True)
    if isinstance(content, Path):
        partial.symlink_to(content)
    else:
        with paths.writing(path):
            partial.write_bytes(content)
        partial.chmod(path.stat().st_mode if path.is_file() else 0o644)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial.replace(path)


def _tidy(tree: Path) -> None:
    """Leave nothing in the record's directory that the record does not call for."""
    if (tree / RECORD).exists():
        (tree / HOME / 'partial').unlink(missing_ok=True)
        needed = {tree / ORIGINALS / name for name in record_of(tree).names}
        for path in sorted((tree / ORIGINALS).rglob('*'), reverse=True):
            if path.is_symlink() or path.is_file():
                if path not in needed:
                    path.unlink()
            elif not any(path.iterdir()):
                path.rmdir()
    elif (tree / HOME).is_dir():
        shutil.rmtree(tree / HOME)


def _take(tree: Path, steps: list[tuple[str, Content]]) -> list[str]:
    """Take every step or none, and return the names of the files that changed."""
    undo: list[tuple[str, Content]] = []
    try:
        for name, content in steps:
            # Removing what is absent still clears away the directories that a killed run made for it.
            if (old := read(tree / name)) != content or content is None:
                undo += [(name, old)] * (old != content)
                put(tree, name, content)
    except BaseException:
        for name, old in reversed(undo):
            if old is None or read(tree / name) != old:
                put(tree, name, old)
        raise
    finally:
        _tidy(tree)
    return [name for name, _ in undo]


def install(tree: Path, version: str, wanted: Mapping[str, bytes | Path]) -> list[str]:
    """Replace any earlier overlay, and edits to its files, with `wanted`. Returns the names that changed."""
    old = record_of(tree)
    files = {name: digest(content) for name, content in wanted.items()}
    dropped = [name for name in old.names if name not in wanted]

    def stored(**more: dict[str, str]) -> bytes:
        return json.dumps({'format': FORMAT, 'mesa': version, 'files': files, **more}, indent=1).encode()

    changing = old.files != files or old.previous
    return _take(tree, [
        (f'{HOME}/.gitignore', b'*\n'),
        *((f'{ORIGINALS}/{name}', read(tree / name)) for name in sorted(wanted.keys() - {*old.names})),
        *([(RECORD, stored(previous={name: digest(read(tree / name)) for name in old.names}))] if changing else []),
        *((name, read(tree / ORIGINALS / name)) for name in dropped),
        *wanted.items(),
        (RECORD, stored())])


def uninstall(tree: Path) -> bool:
    """Returns whether there was an overlay, or any trace of one."""
    found = (tree / HOME).is_dir()
    _take(tree, [*((name, read(tree / ORIGINALS / name)) for name in record_of(tree).names), (RECORD, None)])
    return found
