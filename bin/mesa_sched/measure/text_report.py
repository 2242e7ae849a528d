# SPDX-License-Identifier: MIT
"""The report as text for a commit message: no rules, since `git am` ends a message at "---"."""

import textwrap
from typing import Optional, Sequence

from tabulate import tabulate

from . import tables
from .comparison import Comparison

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


def render(comparisons: Sequence[Comparison], limit: Optional[int]) -> str:
    paragraphs = []
    for comparison in comparisons:
        notes = [_fill(note, _WIDTH) for note in comparison.notes]
        paragraphs.append('\n'.join([tables.headline(comparison), tables.tail_line(comparison), *notes]))
        paragraphs += map(format_table, tables.details(comparison, limit))

    if len(comparisons) > 1:
        paragraphs += map(format_table, (tables.tail_summary(comparisons), tables.summary(comparisons)))
    if failures := [f'FAILED {one.target}: {"; ".join(one.failures)}' for one in comparisons if one.failures]:
        paragraphs.append('\n'.join(failures))
    return '\n\n'.join(paragraphs)
