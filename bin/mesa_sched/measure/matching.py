# SPDX-License-Identifier: MIT
"""Matches the shaders of two logs and judges each. The work goes by columns, since there may be millions."""

import functools
import heapq
import json
import math
import operator
import re
from array import array
from dataclasses import dataclass
from typing import Any, Iterable, Iterator, NamedTuple, Sequence, cast

from ..base.errors import UserError
from . import estimate, scoring
from .log import Log
from .shader_table import Column, Row, ShaderKey, column

# Helped and hurt mean a change of more than this.
SIGNIFICANT_PERCENT = 2
# The worst shader's cycles rose by more than this, or else it would always be a tiny one.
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
    weights: Sequence[int] = ()  # in the totals; none for 1 each
    divisors: tuple[Sequence[int], ...] = ()  # of each side, if the values are ratios
    one_sided: bool = False  # some shader has it on one side only

    def part(self, indices: Sequence[int]) -> 'Figures':
        def kept(values: Sequence[Any]) -> list[Any]:
            return [values[index] for index in indices] if values else []

        return Figures(kept(self.places), kept(self.before), kept(self.after), kept(self.weights),
                       tuple(map(kept, self.divisors)))

    def totals(self) -> list[float]:
        sides = self.before, self.after
        if self.divisors:
            return [round(sum(value * (by or 1) for value, by in zip(values, divisors))) / (sum(divisors) or 1)
                    for values, divisors in zip(sides, self.divisors)]
        return [sum(map(operator.mul, values, self.weights) if self.weights else values) for values in sides]


def name_of(shader: ShaderKey | Change) -> str:
    return f'{shader.path} {shader.stage.removeprefix("MESA_SHADER_")}' + f' #{shader.variant}' * bool(shader.variant)


def growth(before: float, after: float) -> float:
    return after / before if before else math.inf if after else 1


def by_ratio(figures: Figures, indices: Iterable[int]) -> list[int]:
    """The largest first."""
    return sorted(indices, key=lambda index: -growth(figures.before[index], figures.after[index]))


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


def _verdict(before: float, after: float, occupancy_gain: float = 0) -> str:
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
        old_waves, new_waves = ([value or 0 for value in column(rows, family.occupancy or '')] for rows in self._rows)
        self._occupancy = Figures(self.cost.places, old_waves, new_waves)
        self.gains = list(map(operator.sub, new_waves, old_waves))
        self.more_loops = [(new or 0) - (old or 0) for old, new in zip(*(column(rows, 'loops') for rows in self._rows))]
        self.verdicts_by_cost = list(map(_verdict, self.cost.before, self.cost.after, self.gains))

        weights = before.weights | after.weights
        self.weights = [weights.get(key.path, 1) for key in self.scored] if weights else []
        self.without_figures = 0
        self.trips_on_one_side: list[ShaderKey] = []
        self.estimate, self.hidden, self.exposed = self._times()
        self.verdicts = list(map(_verdict, self.estimate.before, self.estimate.after))

    def _times(self) -> list[Figures]:
        """One for each field of estimate.Time. A shader's figures count only if both sides have them."""
        if not self.family.time:
            return [self.cost._replace(weights=self.weights)] * len(estimate.Time._fields)
        old, new = array('d'), array('d')
        for key, more_loops, before, after in zip(self.scored, self.more_loops, *self._rows):
            by_figures = estimate.has_figures(before.block.offsets) and estimate.has_figures(after.block.offsets)
            self.without_figures += not by_figures
            # Unrolling takes away only loops whose trips are known.
            more_guessed = by_figures and after.get(estimate.GUESSED, 0) - before.get(estimate.GUESSED, 0)
            if more_guessed and more_guessed * more_loops >= 0:
                self.trips_on_one_side.append(self.relative(key))
                by_figures = False
            old.extend(self.family.time(key.stage, before, by_figures))
            new.extend(self.family.time(key.stage, after, by_figures))
        count = len(estimate.Time._fields)
        return [Figures(self.cost.places, old[at::count], new[at::count], self.weights) for at in range(count)]

    def figures(self, measure: scoring.Measure) -> Figures:
        if not self._names.issuperset(measure.parts):
            return Figures([], [], [])
        old, new = (_sum(rows, measure.parts) for rows in self._rows)
        divisors = tuple([value or 0 for value in column(rows, measure.divisor)]
                         for rows in self._rows if measure.divisor)
        figures = Figures(range(len(old)), cast(list[int], old), cast(list[int], new), divisors=divisors)
        if None in old or None in new or measure.at_equal_occupancy:
            figures = figures.part([place for place in figures.places if None not in (old[place], new[place])
                                    and not (measure.at_equal_occupancy and self.gains[place])])._replace(
                one_sided=any((one is None) != (other is None) for one, other in zip(old, new)))
        if divisors:
            before, after = ([value / (divisor or 1) for value, divisor in zip(*side)]
                             for side in zip((figures.before, figures.after), figures.divisors))
            return figures._replace(before=before, after=after)
        return figures

    def unrolled_alike(self, figures: Figures) -> Figures:
        """A static count says nothing of a shader whose loop only one side has unrolled."""
        return figures.part([index for index, place in enumerate(figures.places) if not self.more_loops[place]])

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

    def worst(self, figures: Figures, places: Iterable[int]) -> Change | None:
        risen = (place for place in places if figures.after[place] - figures.before[place] > SMALLEST_WORST_RISE)
        return next((self.change(figures, place) for place in by_ratio(figures, risen)), None)

    def starved(self) -> list[Change]:
        """In occupancy. Half of it is paid for by a cost of 0.71 or less."""
        old, new, waves = self.cost.before, self.cost.after, self._occupancy
        return [self.change(waves, at) for at in by_ratio(self.cost, (
            at for at, gain in enumerate(self.gains)
            if gain < 0 and new[at] ** 2 * waves.before[at] > old[at] ** 2 * waves.after[at]))]

    def as_json(self) -> Iterator[str]:
        """Every shader of either side, in order. Encoding an object for each would take as long as all else."""
        quoted = functools.lru_cache(json.dumps)
        scored = zip(self.scored, self.cost.before, self.cost.after, self.verdicts_by_cost,
                     self.estimate.before, self.estimate.after, self.verdicts)
        others = ((key, 'null', 'null', verdict, 'null', 'null', verdict)
                  for key, verdict in sorted(self.unscored.items()))
        for key, old, new, by_cost, old_time, new_time, verdict in heapq.merge(scored, others):
            before, after = ('null' if (row := table.get(key)) is None else row.as_json() for table in self._tables)
            yield (f'{{"path": {quoted(key.path.removeprefix(self._root))}, "stage": {quoted(key.stage)}, '
                   f'"variant": {key.variant}, "before": {before}, "after": {after}, '
                   f'"cost_before": {old}, "cost_after": {new}, "verdict": "{by_cost}", '
                   f'"estimate_before": {old_time}, "estimate_after": {new_time}, "estimate_verdict": "{verdict}"}}')
