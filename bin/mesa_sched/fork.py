# SPDX-License-Identifier: MIT
"""Turn a user's own Mesa tree into the fork and back, or give the same change as a patch.

An applied tree keeps a record in .mesa-sched/: applied.json, and under originals/ each of Mesa's
files that was changed. The record is written first and removed last, and every file is replaced
atomically, so a run that is killed can always be finished or reverted.
"""
import difflib
import hashlib
import json
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import download, overlay, paths
from .errors import UserError

FORMAT = 1
RECORD = '.mesa-sched/applied.json'
ORIGINALS = '.mesa-sched/originals'

# A file's new content, or None to remove it.
Step = tuple[str, bytes | None]


@dataclass(frozen=True)
class Change:
    before: bytes | None
    after: bytes


def changes(version: str) -> dict[str, Change]:
    """Every file that the overlay adds to the release or changes in it."""
    ours = overlay.select(version, 'ours')
    with tempfile.TemporaryDirectory() as directory:
        pristine = Path(directory, 'mesa')
        download.extract(version, pristine, only={*ours.patched_names(), *ours.files})
        after = ours.patched(lambda name: (pristine / name).read_bytes())
        after.update((name, path.read_bytes()) for name, path in ours.files.items())
        return {name: Change(_read(pristine / name), content) for name, content in sorted(after.items())}


def as_patch(version: str) -> Iterator[bytes]:
    for name, change in changes(version).items():
        old_name = '/dev/null' if change.before is None else f'a/{name}'
        for line in difflib.diff_bytes(difflib.unified_diff, (change.before or b'').splitlines(True),
                                       change.after.splitlines(True), old_name.encode(), f'b/{name}'.encode()):
            yield line if line.endswith(b'\n') else line + b'\n\\ No newline at end of file\n'


def _read(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _put(tree: Path, name: str, content: bytes | None) -> None:
    path = tree / name
    if content is not None:
        paths.write_atomically(path, content, path.stat().st_mode if path.exists() else 0o644)
        return
    path.unlink(missing_ok=True)
    for parent in path.parents:
        if parent.is_dir():
            if any(parent.iterdir()):
                break
            parent.rmdir()


def _commit(tree: Path, steps: list[Step]) -> None:
    """Take every step, or none."""
    undo: list[Step] = []
    try:
        for name, content in steps:
            if (old := _read(tree / name)) != content:
                undo.append((name, old))
                _put(tree, name, content)
    except BaseException:
        for name, old in reversed(undo):
            if _read(tree / name) != old:
                _put(tree, name, old)
        raise


def _refuse(tree: Path, names: list[str], reason: str) -> None:
    if names:
        raise UserError('\n  '.join([f'{tree} is unchanged, because these files {reason}:', *names]))


def _applied(tree: Path) -> dict[str, str]:
    """The digest of each file that an earlier apply wrote."""
    if not (tree / RECORD).exists():
        return {}
    try:
        record = json.loads((tree / RECORD).read_bytes())
        if record['format'] != FORMAT:
            raise UserError(f'{tree / RECORD} has format {record["format"]}, which needs a newer mesa-sched')
        return dict(record['files'])
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f'{tree / RECORD} is damaged: {error}') from error


def _revert_steps(tree: Path) -> list[Step]:
    applied = _applied(tree)
    originals = {name: _read(tree / ORIGINALS / name) for name in applied}
    ours = [name for name, digest in applied.items() if _digest(_read(tree / name) or b'') == digest]
    _refuse(tree, [name for name in applied if name not in ours and _read(tree / name) != originals[name]],
            'have been edited since the overlay was applied, and the edits would be lost')
    return [*((name, originals[name]) for name in ours), (RECORD, None),
            *((f'{ORIGINALS}/{name}', None) for name in applied)]


def version_of(tree: Path) -> str:
    if not (tree / 'VERSION').is_file() or not (tree / 'src/util').is_dir():
        raise UserError(f'{tree} is not a Mesa source tree: it has no VERSION file or no src/util')
    version = (tree / 'VERSION').read_text(encoding='utf-8-sig', errors='replace').strip()
    if version not in download.RELEASES:
        raise UserError(f'{tree} is Mesa {version}; the supported releases are {" and ".join(download.RELEASES)}')
    return version


def apply(tree: Path) -> bool:
    """Apply the overlay, in place of any earlier one. Returns whether the tree changed."""
    version = version_of(tree)
    wanted = changes(version)
    digests = {name: _digest(change.after) for name, change in wanted.items()}
    if _applied(tree) == digests and all(_read(tree / name) == change.after for name, change in wanted.items()):
        return False

    steps = _revert_steps(tree)
    reverted = dict(steps)
    _refuse(tree, [name for name, change in wanted.items() if reverted.get(name, _read(tree / name)) != change.before],
            f'differ from those of Mesa {version} (`mesa-sched patch` gives a patch that you can merge)')
    steps += [(f'{ORIGINALS}/{name}', change.before) for name, change in wanted.items()]
    steps.append((RECORD, json.dumps({'format': FORMAT, 'mesa': version, 'files': digests}, indent=1).encode()))
    _commit(tree, [*steps, *((name, change.after) for name, change in wanted.items())])
    return True


def revert(tree: Path) -> bool:
    """Returns whether there was an overlay to remove."""
    if not _applied(tree):
        version_of(tree)
        return False
    _commit(tree, _revert_steps(tree))
    return True
