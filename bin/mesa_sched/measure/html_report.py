# SPDX-License-Identifier: MIT
"""The report as one page that loads nothing and runs nothing.

Names from the logs reach the page only through the template's escaping, or inside plots, which are
embedded as images.
"""

from pathlib import Path
from typing import Any, NamedTuple, Sequence

import jinja2
import pygal
from pygal.style import Style

from . import tables
from .comparison import Comparison, ratio

_ROWS_IN_A_LIST = 200
_POINTS_IN_A_CURVE = 400
_BARS = 30
_STYLE = Style(background='white', plot_background='white', font_family='sans-serif', colors=('#0072b2',),
               label_font_size=13, major_label_font_size=13, title_font_size=14, opacity=1)


class Plot(NamedTuple):
    caption: str
    uri: str


def _percent(before: float | None, after: float | None) -> float:
    return 100 * ((ratio(before, after) or 1) - 1)


def _plot(caption: str, chart_type: Any, values: Sequence[Any], **options: Any) -> Plot:
    chart = chart_type(style=_STYLE, width=620, height=380, show_legend=False, js=[], truncate_label=24, **options)
    chart.uuid = 'plot'  # or the same logs would give a different page each time
    chart.add('', values)
    return Plot(caption, chart.render_data_uri())


def _plots(comparison: Comparison) -> list[Plot]:
    cost = comparison.shaders.cost
    changes = sorted(_percent(before, after) for before, after in zip(cost.before, cost.after) if before)
    if len(changes) < 2 or not any(changes):
        return []

    last = len(changes) - 1
    ranks = sorted({last * step // _POINTS_IN_A_CURVE for step in range(_POINTS_IN_A_CURVE + 1)})
    plots = [_plot(f"Change in each shader's {comparison.cost.name}, sorted. Below zero is better.", pygal.XY,
                   [(100 * rank / last, changes[rank]) for rank in ranks], show_dots=False, fill=True,
                   x_title='% of shaders', y_title='% change')]

    largest = sorted(comparison.applications, key=lambda one: -one.cost.before)[:_BARS]
    if len(largest) > 1:
        bars = sorted(((_percent(one.cost.before, one.cost.after), one.name) for one in largest), reverse=True)
        # repr() spells out control characters, which XML cannot hold.
        plots.append(_plot(f'Change in total {comparison.cost.name} for the {len(bars)} largest applications.',
                           pygal.HorizontalBar, [change for change, _ in bars],
                           x_labels=[repr(name)[1:-1] for _, name in bars], x_title='% change'))
    return plots


def render(comparisons: Sequence[Comparison]) -> str:
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True,
                                     undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return environment.get_template('report.html.j2').render(
        summary=tables.summary(comparisons), tail=tables.tail_summary(comparisons),
        sections=[{'comparison': one, 'headline': tables.headline(one), 'plots': _plots(one),
                   'tables': tables.details(one, _ROWS_IN_A_LIST)} for one in comparisons])
