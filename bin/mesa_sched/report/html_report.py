# SPDX-License-Identifier: MIT
"""The report as one page that loads nothing and runs nothing.

Names from the logs reach the page only through the template's escaping, or inside plots, which are
embedded as images.
"""

import math
from pathlib import Path
from typing import Any, NamedTuple, Sequence

import pygal
from pygal.style import Style

from ..base import pages
from ..measure.comparison import Application, Comparison
from . import tables, terms

_ROWS_IN_A_LIST = 200
_POINTS_IN_A_CURVE = 400
_BARS = 30
_WIDTH = 620
_HEIGHT_OF_A_CURVE = 380
_HEIGHT_OF_A_BAR = 22
_HEIGHT_OF_AN_AXIS = 110
_LONGEST_LABEL = 24  # pygal makes room for all of a label, and never returns if none is left for the plot
# Blue and orange stay apart for those who confuse red and green.
_COLOURS = {'better': '#0b5cad', 'worse': '#b34700'}
# pygal makes room for a label by counting its characters, which is right only if they are of one width.
_STYLE = Style(background='white', plot_background='white', font_family='monospace', colors=tuple(_COLOURS.values()),
               label_font_size=13, major_label_font_size=13, title_font_size=14, opacity=1)


class Plot(NamedTuple):
    caption: str
    uri: str


def _ticks(changes: Sequence[float]) -> list[dict[str, Any]]:
    """At most seven round percentages that span the changes and zero. pygal's own are so many that they collide."""
    low, high = min(0, *changes), max(0, *changes)
    span = high - low or 1
    unit = 10 ** math.floor(math.log10(span / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if span <= 5 * unit * factor or factor == 10)
    return [{'value': count * step, 'label': f'{count * step:+g}%' if count else '0'}
            for count in range(math.floor(low / step), math.ceil(high / step) + 1) if count * step >= -100]


def _plot(caption: str, chart_type: Any, better: Sequence[Any], worse: Sequence[Any], **options: Any) -> Plot:
    chart = chart_type(style=_STYLE, width=_WIDTH, margin_right=40, show_legend=False, js=[], truncate_label=-1,
                       **options)
    chart.uuid = 'plot'  # or the same logs would give a different page each time
    chart.add('', better)
    chart.add('', worse)
    return Plot(caption, chart.render_data_uri())


def _curve(changes: Sequence[float]) -> Plot:
    """A step for each shader, or for an even sample of them that has the best and the worst."""
    last = len(changes) - 1
    sample = [changes[rank] for rank in sorted({last * step // _POINTS_IN_A_CURVE
                                                for step in range(_POINTS_IN_A_CURVE + 1)})]
    steps = [(change, 100 * place / len(sample), 100 * (place + 1) / len(sample))
             for place, change in enumerate(sample)]
    return _plot("Change in each shader's estimate, sorted. Below zero is better.", pygal.Histogram,
                 [step for step in steps if step[0] < 0], [step for step in steps if step[0] > 0],
                 height=_HEIGHT_OF_A_CURVE, xrange=(0, 100), y_labels=_ticks(sample),
                 x_labels=[{'value': share, 'label': f'{share}%'} for share in range(0, 101, 20)],
                 x_title='share of the shaders', y_title='change in estimate')


def _bars(applications: Sequence[Application]) -> Plot:
    changes, names = zip(*sorted(((100 * ((one.estimate.total.ratio or 1) - 1), one.name) for one in applications),
                                 reverse=True))
    return _plot(f'Change in total estimate for the {len(names)} largest applications. '
                 'Left of zero is better.', pygal.HorizontalStackedBar,
                 [change if change < 0 else None for change in changes],
                 [change if change >= 0 else None for change in changes],
                 height=_HEIGHT_OF_AN_AXIS + _HEIGHT_OF_A_BAR * len(names), y_labels=_ticks(changes),
                 x_labels=[tables.one_line(name, _LONGEST_LABEL) for name in names], x_title='change in estimate')


def _plots(comparison: Comparison) -> list[Plot]:
    times = comparison.shaders.estimate
    changes = sorted(100 * (after / before - 1) for before, after in zip(times.before, times.after) if before)
    if len(changes) < 2 or not any(changes):
        return []
    largest = sorted(comparison.applications, key=lambda one: -one.estimate.total.before)[:_BARS]
    return [_curve(changes), *([_bars(largest)] if len(largest) > 1 else [])]


def render(comparisons: Sequence[Comparison]) -> str:
    summaries = tables.summaries(comparisons)[::-1]
    sections = [(one, _plots(one), tables.details(one, _ROWS_IN_A_LIST)) for one in comparisons]
    shown = [*tables.labels(summaries)]
    for one, _, details in sections:
        shown += [*tables.headlines(one), *tables.notes(one), *tables.labels(details)]
    return pages.render(Path(__file__).with_name('report.html.j2'), tables=tables, comparisons=comparisons,
                        summaries=summaries, sections=sections, colours=_COLOURS, meaning=terms.meaning,
                        terms=terms.needed_for(shown, {one.family for one in comparisons}))
