# SPDX-License-Identifier: MIT
"""The overlay as patches/series describes it: commits, each a patch to Mesa's files and some files of ours."""
import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from ..base import paths
from ..base.errors import UserError

# Each has all that those before it have.
VARIANTS = ('stock', 'checked-stock', 'ours')


@dataclass(frozen=True)
class Diff:
    text: str
    moved_to: str | None


@dataclass(frozen=True)
class Commit:
    name: str
    message: str
    diffs: dict[str, Diff]  # by the name of the file before it
    files: dict[str, Path]  # ours, by their path inside Mesa
    is_fix: bool
    # A tree in which one of these files holds that text has no need of the commit.
    signs: dict[str, str]


@dataclass(frozen=True)
class Overlay:
    commits: list[Commit]

    @property
    def files(self) -> dict[str, Path]:
        return {name: path for commit in self.commits for name, path in commit.files.items()}

    @property
    def names(self) -> set[str]:
        """Every file that it reads or writes."""
        return {name for commit in self.commits
                for name in (*commit.diffs, *commit.files, *commit.signs,
                             *(diff.moved_to for diff in commit.diffs.values() if diff.moved_to))}

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for name, path in self.files.items():
            digest.update(name.encode() + hashlib.sha256(path.read_bytes()).digest())
        for commit in self.commits:
            digest.update(repr((commit.diffs, commit.signs)).encode())
        return digest.hexdigest()


def _read_patch(path: Path) -> tuple[str, dict[str, Diff]]:
    """What comes before the diffs, and the diffs."""
    heading, *texts = re.split(r'^(?=diff --git a/)', path.read_text(encoding='utf-8-sig'), flags=re.M)
    if re.search('^@@ ', heading, re.M):
        raise UserError(f'{path} has a hunk before any "diff --git" line; write it with `git diff`')
    return heading, {text.split()[2].removeprefix('a/'):
                     Diff(text, next(iter(re.findall('^rename to (.*)', text, re.M)), None)) for text in texts}


def _commit(root: Path, release: str, name: str, files: dict[str, Path]) -> Commit:
    heading, diffs = _read_patch(root / 'patches' / f'{name}.patch')
    if (override := root / 'patches' / release / f'{name}.patch').exists():
        diffs |= _read_patch(override)[1]
    # As for `git am`, what follows "---" is no part of the message.
    message, _, notes = heading.partition('\n---\n')
    return Commit(name, message.strip(), diffs, files, name.startswith('fixes/'),
                  dict(re.findall(r'^Not needed if (\S+) has: (.*)', notes, re.M)))


def _our_files(root: Path) -> dict[str, Path]:
    found = {path.relative_to(root).as_posix(): path for top in ('include', 'src')
             for path in sorted((root / top).rglob('[!.]*')) if path.is_file()}
    return {name: path for name, path in found.items()
            if name.endswith(('.c', '.cpp', '.h', '/meson.build')) and not name.startswith('src/tools/')}


def select(release: str, variant: str, root: Path = paths.ROOT) -> Overlay:
    """The variant may also be a commit's name. It is then stock and the series as far as that commit."""
    series = root / 'patches/series'
    unclaimed, commits, is_past = _our_files(root), [], False
    # A line that begins with a space goes on from the one before.
    for entry in re.findall(r'^\S.*(?:\n[ \t].*)*', re.sub('#.*', '', series.read_text(encoding='utf-8-sig')), re.M):
        name, first_variant, *places = [*str(entry).split(), '']
        prefixes = tuple(f'{place.rstrip("/")}/' for place in places)
        if first_variant not in VARIANTS:
            raise UserError(f'{series}: {name} must be followed by one of {", ".join(VARIANTS)}')
        files = {file: unclaimed.pop(file) for file in list(unclaimed) if f'{file}/'.startswith(prefixes)}
        reached = variant if variant in VARIANTS else VARIANTS[0 if is_past else -1]
        if VARIANTS.index(first_variant) <= VARIANTS.index(reached):
            commits.append(_commit(root, release, name, files))
        is_past |= name == variant
    if variant not in VARIANTS and not is_past:
        raise UserError(f'"{variant}" is neither a variant nor a line of {series}')
    if unclaimed:
        raise UserError(f'no line of {series} brings in {", ".join(unclaimed)}')
    return Overlay(commits)
