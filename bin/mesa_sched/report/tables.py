# SPDX-License-Identifier: MIT
"""Lays a comparison out as tables of strings, which the text and the HTML report both print."""

import re
import sys
from collections import Counter, defaultdict
from typing import Callable, Iterable, Iterator, NamedTuple, Optional, Sequence, TypeVar

from ..base import targets
from ..measure import benchmark, log, scoring
from ..measure.comparison import MOST_CAUSES, Comparison, Side, Total, ratio
from ..measure.matching import SIGNIFICANT_PERCENT, Change, by_ratio, growth, name_of

_Item = TypeVar('_Item')

# Changes in these are listed shader by shader, since a total can hide a loss behind a gain.
_WATCHED = {'threads': -1, 'waves': -1, 'double-threadsize': -1, 'spills': 1, 'stp': 1}
REASONS_IN_A_HEADLINE = 3


class Table(NamedTuple):
    headers: Sequence[str]  # the first is the table's title
    rows: Sequence[Sequence[str]]
    omitted: int = 0


class Better(str):
    rating = 'better'


class Worse(str):
    rating = 'worse'


def _rated(text: str, gain: float) -> str:
    return Better(text) if gain > 0 else Worse(text) if gain else text


def number(value: Optional[float]) -> str:
    if value is None:
        return '-'
    return f'{value:,}' if isinstance(value, int) else f'{value:,.{3 if value < 10 else 1 if value < 1000 else 0}f}'


def one_line(text: str, width: int = sys.maxsize) -> str:
    """Spells out control characters, and cuts the end off what is too long."""
    text = ''.join(character if character.isprintable() else repr(character)[1:-1] for character in text)
    return text if len(text) <= width else text[:width - 3] + '...'


def _ratio(value: Optional[float], higher_is_better: bool = False) -> str:
    """One that is printed as 1.000 is neither good nor bad."""
    rise = 0 if value is None else round(value, 3) - 1
    return _rated(number(value), rise if higher_is_better else -rise)


def _measured(before: Optional[float], after: Optional[float]) -> str:
    """Time and memory vary from run to run, so a small change is neither good nor bad."""
    value = ratio(before, after)
    return _ratio(value) if value and 100 * abs(value - 1) > SIGNIFICANT_PERCENT else number(value)


def _bad(count: int) -> str:
    return _rated(number(count), -count)


def _list(headers: Sequence[str], items: Sequence[_Item], row: Callable[[_Item], Sequence[str]],
          limit: Optional[int]) -> Table:
    return Table(headers, list(map(row, items[:limit])), len(items) - len(items[:limit]))


def _resources(before: Side, after: Side) -> list[list[str]]:
    pairs = {'CPU seconds': (before.cpu_seconds, after.cpu_seconds), 'peak memory, kB': (before.peak_kb, after.peak_kb)}
    return [[name, *map(number, pair), _measured(*pair), '', ''] for name, pair in pairs.items() if any(pair)]


def _total_row(total: Total) -> list[str]:
    # A rise from zero has no ratio, and may be the worst news of all.
    change = (_ratio(total.ratio, total.higher_is_better) if total.ratio is not None else
              _rated(number(None), 1 if total.higher_is_better else -1))
    return [total.name, number(total.before), number(total.after), change,
            _ratio(total.geomean, total.higher_is_better), f'{total.better}/{total.worse}']


def gpu(comparison: Comparison) -> str:
    """A log of shader-db's, or of a later version, may name no target that we know."""
    return targets.ALL[comparison.target].gpu if comparison.target in targets.ALL else comparison.target


def sides(comparison: Comparison) -> list[str]:
    names = [comparison.before.header.get('variant', ''), comparison.after.header.get('variant', '')]
    return names if all(names) and names[0] != names[1] else ['before', 'after']


def _change_row(change: Change, higher_is_better: bool = False) -> list[str]:
    return [name_of(change), number(change.before), number(change.after),
            _ratio(ratio(change.before, change.after), higher_is_better)]


def _with_cost(comparison: Comparison, change: Change) -> list[str]:
    """For a shader that is worse in some other figure."""
    return [name_of(change), number(change.before), _rated(number(change.after), -1),
            _ratio(ratio(*comparison.shaders.cost_of(change)))]


def _largest_changes(comparison: Comparison, verdict: str, limit: Optional[int]) -> Table:
    matches = comparison.shaders
    places = by_ratio(matches.estimate, (place for place, its in enumerate(matches.verdicts) if its == verdict))
    return _list([f'Most {verdict}', *sides(comparison), 'ratio'], places if verdict == 'hurt' else places[::-1],
                 lambda place: _change_row(matches.change(matches.estimate, place)), limit)


def _setbacks(comparison: Comparison, name: str, worse: int, limit: Optional[int]) -> Table:
    figures = comparison.shaders.figures(scoring.Measure(name, (name,)))
    indices = [index for index, (old, new) in enumerate(zip(figures.before, figures.after)) if worse * (new - old) > 0]
    return _list([f'Worse in {name}', *sides(comparison), 'cost'], indices,
                 lambda index: _with_cost(comparison, comparison.shaders.change(figures, index)), limit)


def _tail(comparison: Comparison, limit: Optional[int]) -> list[Table]:
    family, names = comparison.shaders.family, sides(comparison)
    worst = {'Worst shader': comparison.estimate.worst, 'Worst by cost': comparison.worst if family.time else None}
    return [*(Table([title, *names, 'ratio'], [_change_row(change)]) for title, change in worst.items() if change),
            *(_list([title, *names, 'cost'], changes, lambda change: _with_cost(comparison, change), limit)
              for title, changes in ((f'Starved, in {family.occupancy}', comparison.starved),
                                     (f'Newly spilling, in {family.spills.name}', comparison.newly_spilling)))]


def _causes(comparison: Comparison, limit: Optional[int]) -> list[Table]:
    totals = {total.name: total for total in (comparison.estimate.total, *comparison.totals)}
    lists = [(totals[cause.name], cause.shaders) for cause in comparison.causes]
    return [Table([f'Over the threshold in {total.name}', *sides(comparison), 'ratio'],
                  [_change_row(change, total.higher_is_better) for change in shaders[:limit]],
                  (total.worse if len(shaders) == MOST_CAUSES else len(shaders)) - len(shaders[:limit]))
            for total, shaders in lists]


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
    return _list(['Not compiled', *sides(comparison)],
                 sorted(counts.items(), key=lambda item: (-max(item[1]), item[0])),
                 lambda item: [item[0], *(str(count or '-') for count in item[1])], limit)


def _faults(side: Side, label: str) -> Table:
    return Table([f'Faults ({label})'], [['{path}: {kind}: {reason}'.format_map(problem)]
                                         for problem in side.problems if problem['kind'] in log.FAULTS])


def _lost(comparison: Comparison, limit: Optional[int]) -> Table:
    reasons = {problem['path']: ': {kind}: {reason}'.format_map(problem) for problem in comparison.after.problems}
    return _list(['Lost'], comparison.shaders.with_verdict('lost'),
                 lambda key: [name_of(key) + reasons.get(key.path, '')], limit)


def _worst_ratio(worst: Optional[Change]) -> str:
    return _ratio(growth(worst.before, worst.after)) if worst else 'none'


def ends(comparison: Comparison) -> list[Total]:
    """Of the estimate's range, where waits are modelled."""
    return [comparison.estimate.hidden, comparison.estimate.exposed] if comparison.shaders.family.time else []


def headlines(comparison: Comparison) -> list[str]:
    counts, estimate = comparison.counts, comparison.estimate
    its_range = [f'{number(end.ratio)} with waits {end.name}' for end in ends(comparison)]
    return [f'{comparison.target}: {counts["compared"]:,} shaders compared; {estimate.helped} helped, '
            f'{estimate.hurt} hurt, {counts["lost"]} lost, {counts["gained"]} gained',
            '; '.join([f'Estimate: {number(estimate.total.ratio)}', *its_range]),
            f'Worst shader: {_worst_ratio(estimate.worst)}; {counts["newly_spilling"]} newly spilling',
            f'Cost: {number(comparison.cost.ratio)}; {counts["hurt"]} hurt by cost, worst by cost '
            f'{_worst_ratio(comparison.worst)}, {counts["starved"]} starved']


def not_compiled(comparison: Comparison) -> Counter[str]:
    """By reason, the files that both sides have a problem with."""
    shared = {problem['path'] for problem in comparison.before.problems}
    return Counter({problem['path']: general_reason(problem['kind'], problem['reason'])
                    for problem in comparison.after.problems if problem['path'] in shared}.values())


def notes(comparison: Comparison) -> list[str]:
    """What follows the headline."""
    reasons = not_compiled(comparison)
    commonest = [f'{count:,} {reason}' for reason, count in reasons.most_common(REASONS_IN_A_HEADLINE)]
    others = ['and others'] * (len(reasons) > len(commonest))
    first = f'Files not compiled on either side: {reasons.total():,} ({"; ".join(commonest + others)}).'
    return [first, *comparison.notes] if reasons else comparison.notes


def details(comparison: Comparison, limit: Optional[int]) -> list[Table]:
    """`limit` cuts the lists of shaders short, but never the faults."""
    before, after = names = sides(comparison)
    applications = comparison.applications if len(comparison.applications) > 1 else []
    tables = [
        Table(['Totals', *names, 'ratio', 'gmean', 'good/bad'],
              [*map(_total_row, [comparison.estimate.total, *ends(comparison), comparison.cost, *comparison.totals]),
               *_resources(comparison.before, comparison.after)]),
        Table(['Programs', *names, 'gained', 'lost'],
              [[f'SIMD{width.simd}', *map(number, (width.before, width.after, width.gained)), _bad(width.lost)]
               for width in comparison.widths]),
        _passes(comparison.before, before),
        _passes(comparison.after, after),
        Table(['By application', 'shaders', *names, 'ratio', 'gmean', 'hurt'],
              [[one.name, number(one.shaders), *_total_row(one.estimate.total)[1:5], _bad(one.estimate.hurt)]
               for one in applications]),
        _lost(comparison, limit),
        *(_list([verdict.capitalize()], comparison.shaders.with_verdict(verdict), lambda key: [name_of(key)], limit)
          for verdict in ('gained', 'narrowed')),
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


def summaries(comparisons: Sequence[Comparison]) -> list[Table]:
    """The most important is last."""
    return [Table(['Cost', 'ratio', 'gmean', 'hurt by cost', 'worst by cost', 'starved'],
                  [[one.target, *_total_row(one.cost)[3:5], _bad(one.counts['hurt']), _worst_ratio(one.worst),
                    _bad(one.counts['starved'])] for one in comparisons]),
            Table(['Tail', 'worst shader', 'newly spilling'],
                  [[one.target, _worst_ratio(one.estimate.worst), _bad(one.counts['newly_spilling'])]
                   for one in comparisons]),
            Table(['Target', 'estimate', 'gmean', 'hidden', 'exposed', 'hurt', 'lost', 'time', 'memory'],
                  [[one.target, *_total_row(one.estimate.total)[3:5],
                    *([_ratio(end.ratio) for end in ends(one)] or ['-', '-']),
                    _bad(one.estimate.hurt), _bad(one.counts['lost']),
                    _measured(one.before.cpu_seconds, one.after.cpu_seconds),
                    _measured(one.before.peak_kb, one.after.peak_kb)] for one in comparisons])]


def benchmarks(rows: Sequence[benchmark.Row], sides: tuple[str, str]) -> Table:
    has_work = any(any(row.work) for row in rows)

    def cells(pair: benchmark.Pair) -> list[str]:
        return [*map(number, pair), number(ratio(*pair))]

    return Table(
        ['Benchmark', *(f'{side} ms' for side in sides), 'ratio', *(f'{side} kB' for side in sides), 'ratio',
         *(['work ratio'] if has_work else [])],
        [[f'{row.target} {row.name}', *cells(row.milliseconds), *cells(row.memory_kb),
          *(cells(row.work)[2:] if has_work else [])] for row in rows])


def failures(comparisons: Sequence[Comparison]) -> list[str]:
    return [f'FAILED {one.target}: {"; ".join(one.failures)}' for one in comparisons if one.failures]


def labels(tables: Iterable[Table]) -> Iterator[str]:
    """The cells that hold words."""
    for table in tables:
        yield from table.headers
        yield from (row[0] for row in table.rows)
