# SPDX-License-Identifier: MIT
"""The report as text for a commit message: no rules, since `git am` ends a message at "---"."""

import textwrap
from typing import Optional, Sequence

from tabulate import tabulate

from ..measure.comparison import Comparison
from . import tables, terms

_WIDTH = 72
_NAME_WIDTH = 46


def _fill(text: str, width: int) -> str:
    return textwrap.fill(text, width, subsequent_indent='  ', break_long_words=False, break_on_hyphens=False)


def format_table(table: tables.Table) -> str:
    if len(table.headers) == 1:
        lines = [f'{table.headers[0]}:', *(f'  {row[0]}' for row in table.rows)]
    else:
        rows = [[_fill(name, _NAME_WIDTH), *cells]
                for name, *cells in table.rows]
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
        lines = [tables.headline(comparison), tables.tail_line(comparison)]
        details = tables.details(comparison, limit)
        paragraphs += ['\n'.join([*lines, *(_fill(note, _WIDTH) for note in tables.notes(comparison))]),
                       *map(format_table, details)]
        shown += [*lines, *tables.notes(comparison), *tables.labels(details)]

    # The summaries and the failures come last, where `tail` and the end of a CI job's log show them.
    summaries = [tables.tail_summary(comparisons), tables.summary(comparisons)] if len(comparisons) > 1 else []
    if with_terms:
        paragraphs.append(_definitions(comparisons, [*shown, *tables.labels(summaries)]))
    paragraphs += map(format_table, summaries)
    if failures := tables.failures(comparisons):
        paragraphs.append('\n'.join(failures))
    return '\n\n'.join(paragraphs)
