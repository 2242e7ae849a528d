# SPDX-License-Identifier: MIT
"""The report as one screen of a terminal.

The totals, the files left out, the failures, one cause and the worst shader are always shown.
The lists get the room that is left.
"""

import textwrap
from collections import Counter
from typing import NamedTuple, Optional, Sequence

from ..measure import log
from ..measure.comparison import Comparison, ratio
from ..measure.matching import growth, name_of
from . import tables, terms
from .tables import one_line
from .text_report import format_table

SMALLEST_SIZE = 80, 24
_LINES_FOR_THE_PROMPT = 1
_HINT = 'For every table and definition, add --full; for plots, --html FILE.'
_SIDES = {'stock': "Mesa's own schedulers (stock)", 'checked-stock': "Mesa's own schedulers (checked-stock)"}


class _List(NamedTuple):
    title: str
    lines: Sequence[str]
    least: int = 1  # lines that are shown even if they do not fit


def _gpu(comparison: Comparison) -> str:
    """Without the generation, for which there is no room."""
    return tables.gpu(comparison).partition(' (')[0]


def _amount(value: float) -> str:
    return f'{value / 1e9:,.2f}G' if value >= 1e9 else f'{value / 1e6:.2f}M' if value >= 1e6 else f'{value:,.0f}'


def _percent(factor: Optional[float], decimals: int = 1) -> str:
    return '-' if factor is None else f'{factor - 1:+.{decimals}%}'


def _two_lines(width: int) -> int:
    """What fits in them, with slack for the indent and the break."""
    return 2 * width - 20


def _keep_end(text: str, width: int) -> str:
    text = one_line(text)
    return text if len(text) <= width else '...' + text[len(text) - max(width - 3, 0):]


def _totals(comparisons: Sequence[Comparison]) -> str:
    compile_times = [ratio(one.before.cpu_seconds, one.after.cpu_seconds) for one in comparisons]
    timed = any(compile_times)
    return format_table(tables.Table(
        ['GPU', *tables.sides(comparisons[0]), 'estimate', 'range', 'helped', 'hurt', *['compile'] * timed],
        [[_gpu(one), _amount(one.estimate.total.before), _amount(one.estimate.total.after),
          _percent(one.estimate.total.ratio if one.counts['compared'] else None),
          ' to '.join(_percent(end.ratio, 0) for end in tables.ends(one)) or '-', str(one.estimate.helped),
          str(one.estimate.hurt), *[_percent(time, 0)] * timed] for one, time in zip(comparisons, compile_times)]))


def _causes(comparisons: Sequence[Comparison], width: int) -> _List:
    lines = []
    for one in (one for one in comparisons if one.failures):
        start = f'  {_gpu(one)}: '
        faults = [problem for problem in one.after.problems if problem['kind'] in log.FAULTS]
        reasons = {problem['path']: '{kind}: {reason}'.format_map(problem) for problem in one.after.problems + faults}
        paths = {problem['path'] for problem in faults}
        causes = [*((path, reasons[path]) for path in sorted(paths)),
                  *((name_of(key), reasons.get(key.path, 'lost')) for key in one.shaders.with_verdict('lost')
                    if key.path not in paths),
                  *((name_of(shader), f'{cause.name} {shader.before:g} to {shader.after:g}')
                    for cause in one.causes for shader in cause.shaders[:1])]
        lines += [one_line(f'{start}{_keep_end(name, width // 2)}: {reason}', _two_lines(width))
                  for name, reason in causes]
    return _List('What failed', lines)


def _worst(comparisons: Sequence[Comparison], width: int) -> _List:
    worst = sorted(((growth(its.before, its.after), _gpu(one), name_of(its))
                    for one in comparisons if (its := one.estimate.worst)), reverse=True)
    longest = max((len(gpu) for _, gpu, _ in worst), default=0)
    starts = [f'  {gpu:<{longest}} {_percent(factor):>7}  ' for factor, gpu, _ in worst]
    return _List('Worst shader' + ' of each GPU' * (len(comparisons) > 1),
                 [start + _keep_end(name, width - len(start)) for start, (*_, name) in zip(starts, worst)])


def _not_compiled(comparisons: Sequence[Comparison], width: int) -> list[str]:
    reasons = sum(map(tables.not_compiled, comparisons), Counter[str]())
    places = [_gpu(one) for one in comparisons if tables.not_compiled(one)]
    where = '' if len(comparisons) == 1 else f' on {places[0] if len(places) == 1 else f"{len(places)} GPUs"}'
    commonest = '; '.join(f'{count:,} {reason}' for reason, count in reasons.most_common(tables.REASONS_IN_A_HEADLINE))
    room = _two_lines(width) if len(comparisons) == 1 else width
    return [one_line(f'Files not compiled{where}: {reasons.total():,} ({commonest})', room)] if reasons else []


def _notes(comparisons: Sequence[Comparison]) -> list[str]:
    gpus: dict[str, list[str]] = {}
    for one in comparisons:
        for note in one.notes:
            gpus.setdefault(note, []).append(_gpu(one))
    return [note if len(its) == len(comparisons) else f'{", ".join(its)}: {note}' for note, its in gpus.items()]


def _remarks(comparisons: Sequence[Comparison], width: int) -> _List:
    lines = _notes(comparisons)
    for title, name in (('Newly spilling', 'newly_spilling'), ('Starved', 'starved')):
        if places := [f'{one.counts[name]:,} on {_gpu(one)}' for one in comparisons if one.counts[name]]:
            lines.append(f'{title}: {", ".join(places)}')
    return _List('Also', [one_line(f'  {line}', _two_lines(width)) for line in lines], least=0)


def _failures(comparisons: Sequence[Comparison]) -> list[str]:
    """Targets that fail alike share a line."""
    alike: dict[str, list[str]] = {}
    for one in comparisons:
        alike.setdefault('; '.join(one.failures), []).append(one.target)
    return [f'FAILED {", ".join(names)}: {failures}' for failures, names in alike.items() if failures]


def _wrap(text: str, width: int) -> list[str]:
    return [part for line in text.split('\n') for part in
            ([line] if len(line) <= width else textwrap.wrap(line, width, subsequent_indent='    '))]


def _lay_out(comparisons: Sequence[Comparison], lists: Sequence[_List], shown: Sequence[int], width: int) -> list[str]:
    before, after = tables.sides(comparisons[0])
    shaders = sum(one.counts['compared'] for one in comparisons)
    title = f'{after.capitalize()} against {_SIDES.get(before, before)}, {shaders:,} shaders. Lower is better.'
    body = [_totals(comparisons), *_not_compiled(comparisons, width), '']
    for one, count in zip(lists, shown):
        if count:
            body += [one.title + f' ({count} of {len(one.lines):,})' * (count < len(one.lines)) + ':',
                     *one.lines[:count]]
    if not any(one.estimate.worst for one in comparisons) and shaders:
        body.insert(body.index('') + 1, 'Worst shader: none.')
    legend = terms.legend(body, {one.family for one in comparisons})
    return _wrap('\n'.join([title, *body, '', *legend, _HINT, *_failures(comparisons)]), width)


def render(comparisons: Sequence[Comparison], columns: int, rows: int) -> str:
    width, height = max(columns, SMALLEST_SIZE[0]), max(rows, SMALLEST_SIZE[1]) - _LINES_FOR_THE_PROMPT
    lists = [_causes(comparisons, width), _worst(comparisons, width), _remarks(comparisons, width)]
    shown = [min(len(one.lines), one.least) for one in lists]
    growing = list(range(len(lists)))
    # The lists take turns, so that a long one leaves room for the others.
    while growing:
        index = growing.pop(0)
        more = [count + (other == index) for other, count in enumerate(shown)]
        if more[index] <= len(lists[index].lines) and len(_lay_out(comparisons, lists, more, width)) <= height:
            shown = more
            growing.append(index)
    return '\n'.join(_lay_out(comparisons, lists, shown, width))
