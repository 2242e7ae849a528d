# SPDX-License-Identifier: MIT
"""The report as text, as JSON, and as one page that loads nothing and runs nothing."""
import dataclasses
import json
import statistics
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import jinja2
from tabulate import tabulate

from . import comparing, results
from .results import Result, Timing

JSON_VERSION = 1
_TIMING_HEADERS = ('file', 'work', 'stock ms', 'ours / stock', 'least', 'greatest', 'static')
_SUMMARY_HEADERS = ('work', 'files', 'ours / stock', 'faster', 'slower', 'unclear', 'static')
_TIMING_NOTE = ("Ratios are ours over stock, so lower is better. A file's is the median of its samples, with the least "
                'and the greatest; it is faster or slower only if all its samples agree. "static" is the same ratio by '
                "the compiler's own count. Those of each kind of work are geometric means.")


def _ratio(value: float | None) -> str:
    return '-' if value is None else f'{value:.3f}'


def _summary_row(workload: str, timings: Sequence[Timing]) -> list[str]:
    static = [one.static_ratio for one in timings if one.static_ratio]
    faster, slower = sum(one.greatest < 1 for one in timings), sum(one.least > 1 for one in timings)
    return [workload, str(len(timings)), _ratio(statistics.geometric_mean(one.ratio for one in timings)), str(faster),
            str(slower), str(len(timings) - faster - slower),
            _ratio(statistics.geometric_mean(static) if static else None)]


@dataclasses.dataclass
class Report:
    setup: dict[str, str]
    results: list[Result]

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(result.verdict for result in self.results)
        return {verdict: found[verdict] for verdict in results.MEANINGS if found[verdict]}

    def having(self, *verdicts: str) -> list[Result]:
        return [result for verdict in verdicts for result in self.results if result.verdict == verdict]

    @property
    def _others(self) -> list[Result]:
        return self.having(*(name for name in results.MEANINGS if name not in (*results.FAILURES, results.SAME)))

    @property
    def headline(self) -> str:
        passed, failed = self.having(*results.PASSES), self.having(*results.FAILURES)
        blocks = sum(result.blocks_scheduled for result in passed)
        return (f'{len(passed)} of {len(self.results)} files draw the same, {len(failed)} failed, and '
                f'{len(self.results) - len(passed) - len(failed)} were not compared. '
                f'Our schedulers ordered {blocks} blocks in those that passed.')

    def _timing_rows(self) -> list[list[str]]:
        return [[result.path, one.workload, f'{1000 * statistics.median(one.stock_seconds):.2f}',
                 *map(_ratio, (one.ratio, one.least, one.greatest, one.static_ratio))]
                for result in self.results for one in result.timings]

    def _summary_rows(self) -> list[list[str]]:
        timings = [one for result in self.results for one in result.timings]
        return [_summary_row(workload, [one for one in timings if one.workload == workload])
                for workload in sorted({one.workload for one in timings})]

    def _timing_note(self) -> str:
        clocks = sorted({one.clock for result in self.results for one in result.timings})
        return f'Timed by {" and ".join(clocks)}. {_TIMING_NOTE}'

    def text(self) -> str:
        def table(rows: Sequence[Sequence[object]], headers: Sequence[str] = ()) -> str:
            return str(tabulate(rows, headers, 'simple' if headers else 'plain', disable_numparse=True))

        parts = [table(list(self.setup.items())), f'Tolerance: {comparing.TOLERANCE}']
        if rows := self._timing_rows():
            parts += [table(rows, _TIMING_HEADERS), table(self._summary_rows(), _SUMMARY_HEADERS), self._timing_note()]
        parts.append('\n'.join(describe(result) for result in (*self._others, *self.having(*results.FAILURES))))
        parts += [table([(count, verdict, results.MEANINGS[verdict]) for verdict, count in self.counts.items()]),
                  self.headline]
        return '\n\n'.join(filter(None, parts)) + '\n'

    def json(self) -> str:
        return json.dumps({'version': JSON_VERSION, 'setup': self.setup, 'tolerance': comparing.TOLERANCE,
                           'counts': self.counts, 'results': [dataclasses.asdict(one) for one in self.results]},
                          indent=1, allow_nan=False) + '\n'

    def html(self) -> str:
        environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True,
                                         undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
        return environment.get_template('report.html.j2').render(
            report=self, meanings=results.MEANINGS, tolerance=comparing.TOLERANCE, others=self._others,
            failures=self.having(*results.FAILURES), same=self.having(results.SAME), timing_note=self._timing_note(),
            summary=(_SUMMARY_HEADERS, self._summary_rows()), timings=(_TIMING_HEADERS, self._timing_rows()))


def describe(result: Result) -> str:
    lines = [f'{result.verdict}: {result.path}: {result.reason or results.MEANINGS[result.verdict]}']
    if result.culprit:
        lines += [f'   bisected: {result.culprit}', *[f'   {result.culprit.assignments}'] * result.culprit.is_confirmed]
    return '\n'.join(lines)
