# SPDX-License-Identifier: MIT
"""The report as text, as JSON, and as one page that loads nothing and runs nothing."""
import dataclasses
import json
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from tabulate import tabulate

from ..base import pages
from ..base.errors import UserError, harmless
from . import comparing, results, timing
from .results import Result, Timing

JSON_VERSION = 1
_RATIO_HEADERS = ('ours / stock', 'interval', 'control', 'verdict', 'static', 'estimate')
_TIMING_HEADERS = ('file', 'work', 'stock ms', *_RATIO_HEADERS)
_SUMMARY_HEADERS = ('work', 'files', results.FASTER, results.SLOWER, *_RATIO_HEADERS)
_TIMING_NOTE = ('Ratios are ours over stock, so lower is better, and are geometric means. "control" is the interval of '
                f'stock over itself. With a confidence of {timing.CONFIDENCE:.0%}, no interval misses. A ratio is '
                "faster or slower only if its interval leaves out 1 and it lies outside the control's. "
                '"static" is the same ratio by the compiler\'s own count, and "estimate" by our estimate of run time, '
                'with its range from every wait hidden to none.')
_SOFTWARE_NOTE = 'These times come from a software renderer, and mean nothing for any GPU. '


def _ratio_cells(one: Timing) -> list[str]:
    intervals = ['{:.3f} to {:.3f}'.format(*ends) if ends else '-' for ends in (one.interval, one.control_interval)]
    return [f'{one.ratio:.3f}', *intervals, one.verdict, '-' if one.static_ratio is None else f'{one.static_ratio:.3f}',
            '{:.3f} ({:.2f} to {:.2f})'.format(*one.estimate) if one.estimate else '-']


@dataclasses.dataclass
class Report:
    setup: dict[str, str]
    results: list[Result]
    is_software: bool = False

    def __post_init__(self) -> None:
        self._by_workload = defaultdict(list)
        for one in (timings := [one for result in self.results for one in result.timings]):
            self._by_workload[one.workload].append(one)
        self._means = {name: timing.mean_of(each) for name, each in self._by_workload.items()}
        timing.judge([*timings, *self._means.values()])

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
                + (f'Our schedulers ordered {blocks} blocks in those that passed.' if blocks else
                   'Nothing of our schedulers was verified.'))

    def status(self) -> int:
        if self.having(*results.FAILURES):
            return 1
        if refused := self.having(results.REFUSED):
            raise UserError(f'{refused[0].path}: {refused[0].reason}')
        if not self.having(*results.PASSES):
            raise UserError(('our schedulers ordered no block' if self.having(results.UNTOUCHED) else
                             'no file could be compared') + ', so nothing was verified')
        return 0

    def _timing_rows(self) -> list[list[str]]:
        return [[result.path, one.workload, f'{1000 * statistics.median(one.stock_seconds):.2f}', *_ratio_cells(one)]
                for result in self.results for one in result.timings]

    def _summary_rows(self) -> list[list[str]]:
        verdicts = {name: [one.verdict for one in timings] for name, timings in self._by_workload.items()}
        return [[name, *map(str, (len(found), found.count(results.FASTER), found.count(results.SLOWER))),
                 *_ratio_cells(self._means[name])] for name, found in sorted(verdicts.items())]

    def _timing_note(self) -> str:
        clocks = sorted({one.clock for result in self.results for one in result.timings})
        return f'{_SOFTWARE_NOTE * self.is_software}Timed by {" and ".join(clocks)}. {_TIMING_NOTE}'

    def text(self) -> str:
        def table(rows: Sequence[Sequence[object]], headers: Sequence[str] = ()) -> str:
            return str(tabulate(rows, headers, 'simple' if headers else 'plain', disable_numparse=True))

        parts = [table(list(self.setup.items())), f'Tolerance: {comparing.TOLERANCE}']
        if rows := self._timing_rows():
            parts += [table(rows, _TIMING_HEADERS), table(self._summary_rows(), _SUMMARY_HEADERS), self._timing_note()]
        parts.append('\n'.join(describe(result) for result in (*self._others, *self.having(*results.FAILURES))))
        parts += [table([(count, verdict, results.MEANINGS[verdict]) for verdict, count in self.counts.items()]),
                  self.headline]
        return harmless('\n\n'.join(filter(None, parts)) + '\n')

    def json(self) -> str:
        return json.dumps({'version': JSON_VERSION, 'setup': self.setup, 'tolerance': comparing.TOLERANCE,
                           'is_software': self.is_software, 'counts': self.counts,
                           'means': [dataclasses.asdict(one) for one in self._means.values()],
                           'results': [dataclasses.asdict(one) for one in self.results]},
                          indent=1, allow_nan=False) + '\n'

    def html(self) -> str:
        return pages.render(
            Path(__file__).with_name('report.html.j2'),
            report=self, meanings=results.MEANINGS, tolerance=comparing.TOLERANCE, others=self._others,
            failures=self.having(*results.FAILURES), same=self.having(results.SAME), timing_note=self._timing_note(),
            summary=(_SUMMARY_HEADERS, self._summary_rows()), timings=(_TIMING_HEADERS, self._timing_rows()))


def describe(result: Result) -> str:
    lines = [f'{result.verdict}: {result.path}: {result.reason or results.MEANINGS[result.verdict]}']
    if result.culprit:
        lines += [f'   bisected: {result.culprit}', *[f'   {result.culprit.assignments}'] * result.culprit.is_confirmed]
    return '\n'.join(lines)
