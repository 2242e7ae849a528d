# SPDX-License-Identifier: MIT
"""What hardware is known to run: the stored census of stock Mesa, and the excuses."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..base import paths, releases, targets
from ..base.errors import UserError

STORED = Path(__file__).parent / 'stock.tsv'
EXCUSES = Path(__file__).parent / 'excuses.toml'

_HEADER = """\
# Each pattern that stock Mesa has been seen to emit: in which releases, and for which GPUs.
# `bin/mesa-sched census --record` adds to it; docs/census.md lists the inputs.
"""
# The first format named no release. Its patterns go on counting for all of them.
ANY_RELEASE = ''
_SIGHTINGS = re.compile(r'(?:(\d+\.\d+[\w.+~-]*):)?(.*)')

Census = defaultdict[tuple[str, str], set[str]]  # patterns, by release and target


def read_census(path: Path) -> Census:
    census: Census = defaultdict(set)
    for number, line in enumerate(path.read_text(encoding='utf-8-sig', errors='replace').splitlines(), 1):
        if line.strip() and not line.lstrip().startswith('#'):
            pattern, *columns = re.split(r'\s*\t\s*', line.strip())
            for column in columns or ['']:
                [(release, names), *_] = _SIGHTINGS.findall(column)
                if not names.split() or not set(names.split()) <= targets.ALL.keys():
                    raise UserError(f'{path}:{number}: expected a pattern, then after each tab a release of Mesa, '
                                    'a colon and the names of targets')
                for name in names.split():
                    census[release, name].add(pattern)
    return census


def releases_for(census: Census, version: str, target: str) -> list[str]:
    """Those whose patterns count for a Mesa: itself, the release that it is merged from, and any before that.

    A later one never counts: it has run on fewer boards, and may keep rules that this one lacks.
    """
    bases = releases.BASES[:releases.BASES.index(releases.base_for(version)) + 1]
    return [release for release in dict.fromkeys([version, *reversed(bases), ANY_RELEASE])
            if census.get((release, target))]


def record(path: Path, version: str, target: str, patterns: Iterable[str]) -> int:
    """Returns how many are new."""
    census = read_census(path) if path.exists() else defaultdict(set)
    known = len(census[version, target])
    census[version, target].update(patterns)
    recorded = sorted({release for release, _ in census})

    def columns(pattern: str) -> Iterator[str]:
        yield pattern
        for release in recorded:
            if names := [name for name in targets.ALL if pattern in census.get((release, name), ())]:
                yield ' '.join([f'{release}:'] * bool(release) + names)

    lines = ['\t'.join(columns(pattern)) + '\n' for pattern in sorted(set().union(*census.values()))]
    paths.write_atomically(path, ''.join([_HEADER, *lines]).encode())
    return len(census[version, target]) - known


@dataclass(frozen=True)
class Excuse:
    """The fields are described in excuses.toml."""
    name: str
    targets: list[str]
    pattern: str
    why: str
    source: str
    same_as: list[str] = field(default_factory=list)
    sooner: bool = False

    def other_names(self, match: re.Match[str]) -> Iterator[str]:
        yield from map(match.expand, self.same_as)
        if self.sooner and (distance := re.fullmatch(r'(.* at distance )(\d+)( or more)?', match.string)):
            yield from (f'{distance[1]}{shorter}' for shorter in range(int(distance[2])))


def read_excuses() -> list[Excuse]:
    return [Excuse(name, **fields) for name, fields in tomllib.loads(EXCUSES.read_text()).items()]


def excuse_for(pattern: str, target: str, stock: set[str], excuses: list[Excuse]) -> Excuse | None:
    """Another name counts only if it leads, through any further names, to stock's code or to other evidence."""
    names: list[tuple[str, Excuse | None]] = [(pattern, None)]
    tried = {pattern}
    names_for_target = {target, targets.lookup(target).family}
    for name, first in names:
        if name in stock:
            return first
        for excuse in excuses:
            if names_for_target & set(excuse.targets) and (match := re.fullmatch(excuse.pattern, name)):
                if not excuse.same_as and not excuse.sooner:
                    return first or excuse
                others = [other for other in excuse.other_names(match) if other not in tried]
                tried.update(others)
                names += [(other, first or excuse) for other in others]
    return None
