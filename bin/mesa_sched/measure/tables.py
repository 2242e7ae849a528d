# SPDX-License-Identifier: MIT
"""Lays a comparison out as tables of strings, which the text and the HTML report both print."""

import math
import re
from collections import defaultdict
from typing import NamedTuple, Optional, Sequence

from . import log
from .comparison import Comparison, Shader, Side, Total, ratio

# Changes in these are listed shader by shader, since a total can hide a loss behind a gain.
_WATCHED = {'threads': -1, 'waves': -1, 'double-threadsize': -1, 'spills': 1, 'stp': 1}


class Table(NamedTuple):
    headers: Sequence[str]  # the first is the table's title
    rows: Sequence[Sequence[str]]
    omitted: int = 0


def number(value: Optional[float]) -> str:
    if value is None:
        return '-'
    return f'{value:,}' if isinstance(value, int) else f'{value:,.3f}'


def _count(value: Optional[int]) -> str:
    return str(value) if value else '-'


def _first(table: Table, limit: Optional[int]) -> Table:
    return Table(table.headers, table.rows[:limit], len(table.rows) - len(table.rows[:limit]))


def _resources(before: Side, after: Side) -> list[list[str]]:
    rows = []
    if after.cpu_seconds is not None or before.cpu_seconds is not None:
        rows.append(['CPU seconds', number(before.cpu_seconds), number(after.cpu_seconds),
                     number(ratio(before.cpu_seconds, after.cpu_seconds))])
    if after.peak_kb or before.peak_kb:
        rows.append(['peak memory, kB', number(before.peak_kb), number(after.peak_kb),
                     number(ratio(before.peak_kb, after.peak_kb))])
    return [[*row, '', ''] for row in rows]


def _total_row(total: Total) -> list[str]:
    return [total.name, number(total.before), number(total.after), number(total.ratio), number(total.geomean),
            f'{total.better}/{total.worse}']


def _sides(comparison: Comparison) -> list[str]:
    names = [comparison.before.header.get('variant', ''), comparison.after.header.get('variant', '')]
    return names if all(names) and names[0] != names[1] else ['before', 'after']


def _cost_change(shader: Shader) -> float:
    change = ratio(shader.cost_before, shader.cost_after)
    return math.inf if change is None else change


def _largest_changes(comparison: Comparison, verdict: str) -> Table:
    shaders = sorted(comparison.with_verdict(verdict), key=_cost_change, reverse=verdict == 'hurt')
    return Table([f'Most {verdict}', *_sides(comparison), 'ratio'],
                 [[shader.name(), number(shader.cost_before), number(shader.cost_after),
                   number(ratio(shader.cost_before, shader.cost_after))] for shader in shaders])


def _setbacks(comparison: Comparison, name: str, worse: int) -> Table:
    return Table([f'Worse in {name}', *_sides(comparison), 'cost'],
                 [[shader.name(), number(shader.before[name]), number(shader.after[name]),
                   number(ratio(shader.cost_before, shader.cost_after))]
                  for shader in comparison.shaders
                  if shader.cost_before is not None and shader.before and shader.after
                  and name in shader.before and name in shader.after
                  and worse * (shader.after[name] - shader.before[name]) > 0])


def _passes(side: Side, label: str) -> Table:
    return Table([f'Passes ({label})', 'cost', 'bound', 'ratio', 'blocks', 'optimal'],
                 [[one.name, number(one.cost), number(one.bound), number(ratio(one.bound, one.cost)),
                   number(one.blocks), f'{one.optimal / one.blocks:.1%}' if one.blocks else '-']
                  for one in side.passes])


def general_reason(kind: str, reason: str) -> str:
    """Without the source position, so that files with one cause are counted together."""
    return f'{kind}: ' + re.sub(r'\d+:\d+\(\d+\): (?:error: )?', '', reason)


def _reasons(comparison: Comparison) -> Table:
    counts: dict[str, list[int]] = defaultdict(lambda: [0, 0])
    for column, side in enumerate((comparison.before, comparison.after)):
        for problem in side.problems:
            if problem['kind'] not in log.FAULTS:
                counts[general_reason(problem['kind'], problem['reason'])][column] += 1
    return Table(['Not compiled', *_sides(comparison)],
                 [[reason, *map(_count, sides)]
                  for reason, sides in sorted(counts.items(), key=lambda item: (-max(item[1]), item[0]))])


def _faults(side: Side, label: str) -> Table:
    return Table([f'Faults ({label})'], [['{path}: {kind}: {reason}'.format_map(problem)]
                                         for problem in side.problems if problem['kind'] in log.FAULTS])


def _lost(comparison: Comparison) -> Table:
    reasons = {problem['path']: ': {kind}: {reason}'.format_map(problem) for problem in comparison.after.problems}
    return Table(['Lost'], [[shader.name() + reasons.get(shader.path, '')]
                            for shader in comparison.with_verdict('lost')])


def headline(comparison: Comparison) -> str:
    return (f'{comparison.target}: {comparison.counts["compared"]:,} shaders compared; '
            + ', '.join(f'{comparison.counts[name]} {name}' for name in ('helped', 'hurt', 'lost', 'gained')))


def details(comparison: Comparison, limit: Optional[int]) -> list[Table]:
    """`limit` cuts the lists of shaders short, but never the faults."""
    before, after = sides = _sides(comparison)
    applications = comparison.applications if len(comparison.applications) > 1 else []
    lists = [
        _lost(comparison),
        Table(['Gained'], [[shader.name()] for shader in comparison.with_verdict('gained')]),
        _largest_changes(comparison, 'hurt'),
        _largest_changes(comparison, 'helped'),
        *(_setbacks(comparison, name, worse) for name, worse in _WATCHED.items() if comparison.family != 'mali'),
        _reasons(comparison),
    ]
    tables = [
        Table(['Totals', *sides, 'ratio', 'gmean', 'good/bad'],
              [*map(_total_row, [comparison.cost, *comparison.totals]),
               *_resources(comparison.before, comparison.after)]),
        Table(['Programs', *sides, 'gained', 'lost'],
              [[f'SIMD{width.simd}', *map(number, (width.before, width.after, width.gained, width.lost))]
               for width in comparison.widths]),
        _passes(comparison.before, before),
        _passes(comparison.after, after),
        Table(['By application', 'shaders', *sides, 'ratio', 'gmean', 'hurt'],
              [[one.name, number(one.shaders), *_total_row(one.cost)[1:5], number(one.hurt)] for one in applications]),
        *(_first(table, limit) for table in lists),
        _faults(comparison.before, before),
        _faults(comparison.after, after),
    ]
    return [table for table in tables if table.rows]


def summary(comparisons: Sequence[Comparison]) -> Table:
    return Table(['Target', *_sides(comparisons[0]), 'ratio', 'gmean', 'hurt', 'lost', 'time', 'memory'],
                 [[one.target, *_total_row(one.cost)[1:5], number(one.counts['hurt']), number(one.counts['lost']),
                   number(ratio(one.before.cpu_seconds, one.after.cpu_seconds)),
                   number(ratio(one.before.peak_kb, one.after.peak_kb))] for one in comparisons])
