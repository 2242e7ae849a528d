# SPDX-License-Identifier: MIT
"""Work out, without touching it, what each commit of the overlay does to a tree.

On the releases that they are written for, the patches apply exactly. Any other tree gets each file by
a three-way merge, whose base is the one of those that the tree comes from.
"""
import contextlib
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..base import paths, releases
from ..base.errors import UserError
from ..system import download, git
from . import series

# A file's content by its name in the tree, or None if there is no such file.
Reader = Callable[[str], bytes | None]


@dataclass(frozen=True)
class Step:
    commit: series.Commit
    changes: dict[str, bytes | None]  # to Mesa's files; empty if the tree has no need of the commit


class Conflict(UserError):
    pass


def reader(tree: Path) -> Reader:
    return lambda name: (tree / name).read_bytes() if (tree / name).is_file() else None


class _State:
    """A tree, part of the way through the commits."""

    def __init__(self, original: Reader) -> None:
        self.original = original
        self.changes: dict[str, bytes | None] = {}

    def __getitem__(self, name: str) -> bytes | None:
        return self.changes[name] if name in self.changes else self.original(name)

    def already_has(self, commit: series.Commit) -> bool:
        return any(sign.replace(r'\n', '\n').encode() in (self[name] or b'') for name, sign in commit.signs.items())


def _patch(diffs: dict[str, series.Diff], state: _State, *options: str) -> dict[str, bytes | None]:
    if not diffs:
        return {}
    with tempfile.TemporaryDirectory() as directory:
        for name in diffs:
            if (content := state[name]) is not None:
                paths.write_atomically(Path(directory, name), content)
        result = git.run(Path(directory), 'apply', *options,
                         text=''.join(diff.text for diff in diffs.values()).encode())
        if result.returncode:
            raise Conflict(result.stderr.decode(errors='replace').strip())
        names = [*diffs, *(diff.moved_to for diff in diffs.values() if diff.moved_to)]
        return {name: reader(Path(directory))(name) for name in names}


def exactly(chosen: series.Overlay, release: Reader) -> list[Step]:
    state, steps = _State(release), []
    for commit in chosen.commits:
        try:
            steps.append(Step(commit, {} if state.already_has(commit) else _patch(commit.diffs, state)))
        except Conflict as error:
            raise UserError(f'patches/{commit.name}.patch does not apply:\n{error}') from error
        state.changes |= steps[-1].changes
    return steps


def three_ways(yours: bytes, base: bytes, theirs: bytes, labels: tuple[str, str, str]) -> bytes:
    """On a conflict, the error shows each hunk."""
    if base in (yours, theirs):
        return theirs if yours == base else yours
    with tempfile.TemporaryDirectory() as directory:
        for name, content in (('yours', yours), ('base', base), ('theirs', theirs)):
            Path(directory, name).write_bytes(content)
        result = git.run(Path(directory), 'merge-file', '--stdout', '--diff3', *(f'-L{label}' for label in labels),
                         'yours', 'base', 'theirs')
    if not result.returncode:
        return result.stdout
    text = result.stdout.decode(errors='replace')
    hunks = [f'near line {text.count(chr(10), 0, hunk.start()) + 1}:\n{hunk[0]}'
             for hunk in re.finditer(r'^<{7} .*?^>{7} [^\n]*', text, re.M | re.S)]
    raise Conflict('\n'.join(hunks) or result.stderr.decode(errors='replace').strip())


def _merge_file(step: Step, name: str, tree: _State, base: _State, release: str,
                later: list[series.Diff]) -> dict[str, bytes | None]:
    target = step.commit.diffs[name].moved_to or name
    yours = tree[name]
    if yours is None:
        raise Conflict('the file is missing')
    if target != name and tree[target] is not None:
        raise Conflict(f'its new name, {target}, is taken')
    # Between two releases, a file may already be as the later one has it. That release's diff then fits exactly,
    # and is right where a merge of the earlier one's could be clean and wrong.
    for diff in later if yours != base[name] else ():
        with contextlib.suppress(Conflict):
            return _patch({name: diff}, tree)
    try:
        return {name: None, target: three_ways(yours, base[name] or b'', step.changes[target] or b'',
                                               ('your tree', f'Mesa {release}', 'mesa-sched'))}
    except Conflict:
        # The file has left the earlier release at these lines, so a looser fit of a later diff is the better guide.
        for diff in later:
            with contextlib.suppress(Conflict):
                return _patch({name: diff}, tree, '-C2')
        raise


def _later_diffs(release: str) -> dict[tuple[str, str], list[series.Diff]]:
    """By commit and file, the diffs that only later releases have."""
    found: dict[tuple[str, str], list[series.Diff]] = {}
    for version in releases.BASES[releases.BASES.index(release):]:
        for commit in series.select(version, 'ours').commits:
            for name, diff in commit.diffs.items():
                if diff not in found.setdefault((commit.name, name), []):
                    found[commit.name, name].append(diff)
    return {key: diffs[1:] for key, diffs in found.items()}


def onto(original: Reader, release: str, variant: str) -> list[Step]:
    """The steps for a tree that comes from that release. Every conflict is reported, not only the first."""
    chosen = series.select(release, variant)
    pristine = download.files(release, chosen.names).get
    tree, base = _State(original), _State(pristine)
    later = _later_diffs(release)
    steps: list[Step] = []
    conflicts: dict[str, str] = {}

    for step in exactly(chosen, pristine):
        commit = step.commit
        changes: dict[str, bytes | None] = {}
        for name in commit.diffs if step.changes and not tree.already_has(commit) else ():
            try:
                changes |= _merge_file(step, name, tree, base, release, later[commit.name, name])
            except Conflict as error:
                # Later commits build on this one, so what they say of the file is noise.
                conflicts.setdefault(name, f'{name}, in patches/{commit.name}.patch: {error}')
        changes = {name: content for name, content in changes.items() if content != tree[name]}
        tree.changes |= changes
        base.changes |= step.changes
        for name in commit.files:
            if tree[name] is not None:
                conflicts.setdefault(name, f'{name}: the tree has a file of its own by this name')
        steps.append(Step(commit, changes))

    if conflicts:
        raise Conflict('\n\n'.join(['the overlay conflicts with the tree, so nothing has changed:',
                                    *conflicts.values(), 'docs/porting.md says what to do.']))
    return steps


def for_release(version: str, original: Reader, variant: str) -> list[Step]:
    if version in releases.BASES:
        return exactly(series.select(version, variant), original)
    return onto(original, releases.base_for(version), variant)


def outcome(steps: list[Step]) -> dict[str, bytes | Path]:
    """Each file that the steps leave changed: its content, or the path of ours."""
    files: dict[str, bytes | Path | None] = {}
    for step in steps:
        files |= step.changes | step.commit.files
    return {name: content for name, content in sorted(files.items()) if content is not None}
