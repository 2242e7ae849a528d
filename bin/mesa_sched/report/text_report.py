# SPDX-License-Identifier: MIT
"""The report as text for a commit message: no rules, since `git am` ends a message at "---"."""

import textwrap
from collections import Counter
from typing import Optional, Sequence

from ..base.errors import say
from ..measure import log
from ..measure.comparison import Comparison
from . import tables, terms

_WIDTH = 72
_NAME_WIDTH = 46
_REASONS_SHOWN = 8


def _fill(text: str, width: int) -> str:
    return textwrap.fill(text, width, subsequent_indent='  ', break_long_words=False, break_on_hyphens=False)


def format_table(table: tables.Table) -> str:
    from tabulate import tabulate

    if len(table.headers) == 1:
        lines = [f'{table.headers[0]}:', *(f'  {row[0]}' for row in table.rows)]
    else:
        rows = [[_fill(name, _NAME_WIDTH), *cells] for name, *cells in table.rows]
        # The headers go in as a row, because tabulate pads real ones by two more columns.
        text = tabulate([table.headers, *rows], tablefmt='plain', disable_numparse=True,
                        colalign=['left'] + ['right'] * (len(table.headers) - 1))
        lines = [line.rstrip() for line in text.splitlines()]
    return '\n'.join(lines + ([f'  and {table.omitted} more'] if table.omitted else []))


def _definitions(comparisons: Sequence[Comparison], texts: Sequence[str]) -> str:
    return '\n'.join(['Terms:', *(
        textwrap.fill(f'{term.names}: {term.meaning}', _WIDTH, initial_indent='  ', subsequent_indent='    ',
                      break_on_hyphens=False)
        for term in terms.needed_for(texts, {one.family for one in comparisons}))])


def render(comparisons: Sequence[Comparison], limit: Optional[int], with_terms: bool = True) -> str:
    paragraphs, shown = [], []
    for comparison in comparisons:
        lines = tables.headlines(comparison)
        details = tables.details(comparison, limit)
        paragraphs += ['\n'.join([*lines, *(_fill(note, _WIDTH) for note in tables.notes(comparison))]),
                       *map(format_table, details)]
        shown += [*lines, *tables.notes(comparison), *tables.labels(details)]

    # The summaries and the failures come last, where `tail` and the end of a CI job's log show them.
    summaries = tables.summaries(comparisons) if len(comparisons) > 1 else []
    if with_terms:
        paragraphs.append(_definitions(comparisons, [*shown, *tables.labels(summaries)]))
    paragraphs += map(format_table, summaries)
    if failures := tables.failures(comparisons):
        paragraphs.append('\n'.join(failures))
    return '\n\n'.join(paragraphs)


def say_summary(result: log.Log, files: int) -> None:
    """Of one log, after its run."""
    say(f'compiled {len(result.shaders)} shaders from {len({key.path for key in result.shaders})} of {files} files')
    for remark in result.remarks_in_brief():
        say(remark)
    reasons = Counter(tables.general_reason(problem.kind, problem.reason)
                      for problem in result.problems if problem.kind not in log.FAULTS)
    for reason, count in reasons.most_common(_REASONS_SHOWN):
        say(f'{count} {reason}')
    if others := reasons.most_common()[_REASONS_SHOWN:]:
        say(f'{sum(count for _, count in others)} more, for reasons that the log gives')
    for problem in result.problems:
        if problem.kind in log.FAULTS:
            say(': '.join(problem))
