# SPDX-License-Identifier: MIT
"""Matches the shaders of two logs and judges each. The work goes by columns, since there may be millions."""

import functools
import heapq
import json
import math
import operator
import re
from dataclasses import dataclass
from typing import Iterable, Iterator, NamedTuple, Sequence, cast

from ..base.errors import UserError
from . import scoring
from .log import Log
from .shader_table import Column, Row, ShaderKey, column

# Helped and hurt mean a change in cost of more than this.
SIGNIFICANT_PERCENT = 2
# The worst shader's cost rose by more than this, or else it would always be a tiny one.
SMALLEST_WORST_RISE = 4


@dataclass
class Change:
    """One figure of one shader."""
    path: str
    stage: str
    variant: int
    before: float
    after: float


class Figures(NamedTuple):
    """A measure's values, for the scored shaders that have it on both sides."""
    places: Sequence[int]  # in Matches.scored
    before: Sequence[float]
    after: Sequence[float]
    total_before: float
    total_after: float
    one_sided: bool  # some shader has it on one side only


def name_of(shader: ShaderKey | Change) -> str:
    return f'{shader.path} {shader.stage.removeprefix("MESA_SHADER_")}' + f' #{shader.variant}' * bool(shader.variant)


def growth(before: float, after: float) -> float:
    return after / before if before else math.inf if after else 1


@functools.cache
def simd_width(stage: str) -> int:
    match = re.search(r'SIMD(\d{1,3})$', stage)
    return int(match[1]) if match else 0


def _why_missing(key: ShaderKey, before: Log, after: Log) -> str:
    width = simd_width(key.stage)

    def at(other: int) -> ShaderKey:
        return key._replace(stage=key.stage.replace(f'SIMD{width}', f'SIMD{other}'))

    # Intel keeps one width of a compute shader, so the narrow program goes when a wider one fits.
    if any(at(width * times) in after.shaders and at(width * times) not in before.shaders for times in (2, 4)):
        return 'widened'
    # It also discards a fragment shader's SIMD32 program unless that beats the SIMD16 one.
    return 'narrowed' if key.stage == 'FS SIMD32' and at(16) in after.shaders else 'lost'


def _verdict(before: float, after: float, occupancy_gain: float) -> str:
    change, margin = 100 * (after - before), SIGNIFICANT_PERCENT * before
    return ('hurt' if change > margin and occupancy_gain <= 0 else
            'helped' if change < -margin and occupancy_gain >= 0 else 'same')


def _sum(rows: Sequence[Row], parts: Sequence[str]) -> Column:
    total = column(rows, parts[0])
    for part in parts[1:]:
        total = [None if one is None or other is None else one + other for one, other in zip(total, column(rows, part))]
    return total


class Matches:
    """Paths in what it hands out are relative to `root`."""

    def __init__(self, family: scoring.Family, before: Log, after: Log, root: str):
        self.family, self._root = family, root
        self._tables = old, new = before.shaders, after.shaders
        self._names = before.statistic_names() | after.statistic_names()
        self.unscored = {key: _why_missing(key, before, after) for key in old if key not in new}
        self.unscored |= {key: 'gained' for key in new if key not in old}
        if family.only_stage:
            self.unscored |= {key: 'unscored' for key in old if key.stage != family.only_stage and key in new}
        self.scored = sorted(key for key in old if key not in self.unscored)
        self._rows = [[table[key] for key in self.scored] for table in self._tables]

        self.cost = self.figures(family.cost)
        if len(self.cost.places) < len(self.scored):
            one, key = next((one, key) for key in self.scored for one in (before, after)
                            if not family.cost.applies_to(one.shaders[key]))
            raise UserError(f'{one.name}: the line for {name_of(self.relative(key))} lacks {family.cost.name}; '
                            'is it cut off?')
        self.occupancy = [[value or 0 for value in column(rows, family.occupancy or '')] for rows in self._rows]
        self.gains = list(map(operator.sub, self.occupancy[1], self.occupancy[0]))
        self.verdicts = list(map(_verdict, self.cost.before, self.cost.after, self.gains))

    def figures(self, measure: scoring.Measure) -> Figures:
        if not self._names.issuperset(measure.parts):
            return Figures([], [], [], 0, 0, False)
        old, new = (_sum(rows, measure.parts) for rows in self._rows)
        places: Sequence[int] = range(len(old))
        one_sided = False
        if None in old or None in new:
            one_sided = any((one is None) != (other is None) for one, other in zip(old, new))
            places = [place for place in places if old[place] is not None and new[place] is not None]
        if measure.at_equal_occupancy:
            places = [place for place in places if not self.gains[place]]

        def side(values: Column, rows: Sequence[Row]) -> tuple[list[float], float]:
            kept = cast(list[float], values if len(places) == len(values) else [values[place] for place in places])
            if not measure.divisor:
                return kept, sum(kept)
            divisors = column(rows, measure.divisor)
            return ([value / (divisors[place] or 1) for place, value in zip(places, kept)],
                    sum(kept) / (sum(divisors[place] or 0 for place in places) or 1))

        (before, total_before), (after, total_after) = side(old, self._rows[0]), side(new, self._rows[1])
        return Figures(places, before, after, total_before, total_after, one_sided)

    def relative(self, key: ShaderKey) -> ShaderKey:
        return ShaderKey(key.path.removeprefix(self._root), key.stage, key.variant)

    def change(self, figures: Figures, index: int) -> Change:
        return Change(*self.relative(self.scored[figures.places[index]]), figures.before[index], figures.after[index])

    def cost_of(self, change: Change) -> tuple[int, int]:
        key = ShaderKey(self._root + change.path, change.stage, change.variant)
        return self.family.cost.of(self._tables[0][key]), self.family.cost.of(self._tables[1][key])

    def with_verdict(self, verdict: str) -> list[ShaderKey]:
        """Of those that are not scored."""
        return sorted(self.relative(key) for key, its in self.unscored.items() if its == verdict)

    def by_cost(self, places: Iterable[int]) -> list[int]:
        """The largest ratio first."""
        return sorted(places, key=lambda place: -growth(self.cost.before[place], self.cost.after[place]))

    def worst(self) -> list[int]:
        """Its place, if there is one."""
        return self.by_cost(place for place, (old, new, gain) in enumerate(zip(self.cost.before, self.cost.after,
                                                                               self.gains))
                            if new - old > SMALLEST_WORST_RISE and gain <= 0)[:1]

    def starved(self) -> list[int]:
        """Half the occupancy is paid for by a cost of 0.71 or less."""
        (old, new), (old_waves, new_waves) = (self.cost.before, self.cost.after), self.occupancy
        return self.by_cost(place for place, gain in enumerate(self.gains)
                            if gain < 0 and new[place] ** 2 * old_waves[place] > old[place] ** 2 * new_waves[place])

    def as_json(self) -> Iterator[str]:
        """Every shader of either side, in order. Encoding an object for each would take as long as all else."""
        quoted = functools.lru_cache(json.dumps)
        scored = zip(self.scored, self.cost.before, self.cost.after, self.verdicts)
        others = ((key, 'null', 'null', verdict) for key, verdict in sorted(self.unscored.items()))
        for key, old, new, verdict in heapq.merge(scored, others):
            before, after = ('null' if (row := table.get(key)) is None else row.as_json() for table in self._tables)
            yield (f'{{"path": {quoted(key.path.removeprefix(self._root))}, "stage": {quoted(key.stage)}, '
                   f'"variant": {key.variant}, "before": {before}, "after": {after}, '
                   f'"cost_before": {old}, "cost_after": {new}, "verdict": "{verdict}"}}')
