# SPDX-License-Identifier: MIT
"""Lays a comparison out as tables of strings, which the text and the HTML report both print."""

import re
from collections import defaultdict
from typing import Callable, NamedTuple, Optional, Sequence, TypeVar

from . import log, scoring
from .comparison import Comparison, Side, Total, ratio
from .matching import Change, growth, name_of

_Item = TypeVar('_Item')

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


def _list(headers: Sequence[str], items: Sequence[_Item], row: Callable[[_Item], Sequence[str]],
          limit: Optional[int]) -> Table:
    rows = list(map(row, items[:limit]))
    return Table(headers, rows, len(items) - len(rows))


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


def _change_row(change: Change) -> list[str]:
    return [name_of(change), number(change.before), number(change.after), number(ratio(change.before, change.after))]


def _with_cost(comparison: Comparison, change: Change) -> list[str]:
    return [*_change_row(change)[:3], number(ratio(*comparison.shaders.cost_of(change)))]


def _largest_changes(comparison: Comparison, verdict: str, limit: Optional[int]) -> Table:
    matches, cost = comparison.shaders, comparison.shaders.cost
    places = sorted((place for place, its in enumerate(matches.verdicts) if its == verdict),
                    key=lambda place: growth(cost.before[place], cost.after[place]), reverse=verdict == 'hurt')
    return _list([f'Most {verdict}', *_sides(comparison), 'ratio'], places,
                 lambda place: _change_row(matches.change(cost, place)), limit)


def _setbacks(comparison: Comparison, name: str, worse: int, limit: Optional[int]) -> Table:
    figures = comparison.shaders.figures(scoring.Measure(name, (name,)))
    indices = [index for index, (old, new) in enumerate(zip(figures.before, figures.after)) if worse * (new - old) > 0]
    return _list([f'Worse in {name}', *_sides(comparison), 'cost'], indices,
                 lambda index: _with_cost(comparison, comparison.shaders.change(figures, index)), limit)


def _tail(comparison: Comparison, limit: Optional[int]) -> list[Table]:
    family, sides = comparison.shaders.family, _sides(comparison)
    return [_list(['Worst shader', *sides, 'ratio'], [comparison.worst] if comparison.worst else [], _change_row, None),
            *(_list([title, *sides, 'cost'], changes, lambda change: _with_cost(comparison, change), limit)
              for title, changes in ((f'Starved, in {family.occupancy}', comparison.starved),
                                     (f'Newly spilling, in {family.spills.name}', comparison.newly_spilling)))]


def _causes(comparison: Comparison, limit: Optional[int]) -> list[Table]:
    worse = {total.name: total.worse for total in (comparison.cost, *comparison.totals)}
    lists = [(cause.name, cause.shaders[:limit]) for cause in comparison.causes]
    return [Table([f'Over the threshold in {name}', *_sides(comparison), 'ratio'], list(map(_change_row, shown)),
                  worse[name] - len(shown)) for name, shown in lists]


def _passes(side: Side, label: str) -> Table:
    return Table([f'Passes ({label})', 'cost', 'bound', 'ratio', 'blocks', 'optimal'],
                 [[one.name, number(one.cost), number(one.bound), number(ratio(one.bound, one.cost)),
                   number(one.blocks), f'{one.optimal / one.blocks:.1%}' if one.blocks else '-']
                  for one in side.passes])


def general_reason(kind: str, reason: str) -> str:
    """Without the source position, so that files with one cause are counted together."""
    return f'{kind}: ' + re.sub(r'\d+:\d+\(\d+\): (?:error: )?', '', reason)


def _reasons(comparison: Comparison, limit: Optional[int]) -> Table:
    counts: dict[str, list[int]] = defaultdict(lambda: [0, 0])
    for column, side in enumerate((comparison.before, comparison.after)):
        for problem in side.problems:
            if problem['kind'] not in log.FAULTS:
                counts[general_reason(problem['kind'], problem['reason'])][column] += 1
    return _list(['Not compiled', *_sides(comparison)],
                 sorted(counts.items(), key=lambda item: (-max(item[1]), item[0])),
                 lambda item: [item[0], *map(_count, item[1])], limit)


def _faults(side: Side, label: str) -> Table:
    return Table([f'Faults ({label})'], [['{path}: {kind}: {reason}'.format_map(problem)]
                                         for problem in side.problems if problem['kind'] in log.FAULTS])


def _lost(comparison: Comparison, limit: Optional[int]) -> Table:
    reasons = {problem['path']: ': {kind}: {reason}'.format_map(problem) for problem in comparison.after.problems}
    return _list(['Lost'], comparison.shaders.with_verdict('lost'),
                 lambda key: [name_of(key) + reasons.get(key.path, '')], limit)


def _worst_ratio(comparison: Comparison) -> str:
    worst = comparison.worst
    return number(growth(worst.before, worst.after)) if worst else 'none'


def tail_line(comparison: Comparison) -> str:
    return (f'Worst shader: {_worst_ratio(comparison)}; {comparison.counts["starved"]} starved, '
            f'{comparison.counts["newly_spilling"]} newly spilling')


def headline(comparison: Comparison) -> str:
    return (f'{comparison.target}: {comparison.counts["compared"]:,} shaders compared; '
            + ', '.join(f'{comparison.counts[name]} {name}' for name in ('helped', 'hurt', 'lost', 'gained')))


def details(comparison: Comparison, limit: Optional[int]) -> list[Table]:
    """`limit` cuts the lists of shaders short, but never the faults."""
    before, after = sides = _sides(comparison)
    applications = comparison.applications if len(comparison.applications) > 1 else []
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
        _lost(comparison, limit),
        _list(['Gained'], comparison.shaders.with_verdict('gained'), lambda key: [name_of(key)], limit),
        *_tail(comparison, limit),
        _largest_changes(comparison, 'hurt', limit),
        _largest_changes(comparison, 'helped', limit),
        *(_setbacks(comparison, name, worse, limit) for name, worse in _WATCHED.items() if comparison.family != 'mali'),
        *_causes(comparison, limit),
        _reasons(comparison, limit),
        _faults(comparison.before, before),
        _faults(comparison.after, after),
    ]
    return [table for table in tables if table.rows]


def summary(comparisons: Sequence[Comparison]) -> Table:
    return Table(['Target', *_sides(comparisons[0]), 'ratio', 'gmean', 'hurt', 'lost', 'time', 'memory'],
                 [[one.target, *_total_row(one.cost)[1:5], number(one.counts['hurt']), number(one.counts['lost']),
                   number(ratio(one.before.cpu_seconds, one.after.cpu_seconds)),
                   number(ratio(one.before.peak_kb, one.after.peak_kb))] for one in comparisons])


def tail_summary(comparisons: Sequence[Comparison]) -> Table:
    return Table(['Tail', 'worst shader', 'starved', 'newly spilling'],
                 [[one.target, _worst_ratio(one), number(one.counts['starved']), number(one.counts['newly_spilling'])]
                  for one in comparisons])
