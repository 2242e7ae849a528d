# SPDX-License-Identifier: MIT
"""Compile time and memory: ours beside stock, and one scheduler call on a small and a large shader.

Both compile one file at a time, alternate between the two sides and keep each file's fastest run,
since whatever else the machine does can only add time.
"""

import dataclasses
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Iterator, Optional, Sequence

from ..errors import UserError, say
from . import corpus, log, session, tables
from .comparison import ratio
from .log import Log

Pair = tuple[Optional[float], Optional[float]]


@dataclass
class Row:
    """Each pair is stock and ours, or small and large."""
    target: str
    name: str
    milliseconds: Pair = (None, None)
    memory_kb: Pair = (None, None)
    work: Pair = (None, None)
    failed: bool = False
    notes: list[str] = field(default_factory=list)

    def exceeds(self, limit: float) -> bool:
        return any((ratio(*pair) or 0) > limit for pair in (self.milliseconds, self.memory_kb))


def _faults(one: Log) -> list[log.Problem]:
    return [problem for problem in one.problems if problem.kind in log.FAULTS]


def _alternate(run: Callable[[int], Log], repeat: int) -> tuple[list[Log], list[Log]]:
    """In the order 0 1 1 0 0 1..., so that a drift in the machine's speed favours neither side."""
    runs: tuple[list[Log], list[Log]] = ([], [])
    for turn in range(repeat):
        for side in (turn % 2, 1 - turn % 2):
            if not any(map(_faults, runs[side])):  # a time-out is not worth waiting for twice
                runs[side].append(run(side))
    return runs


def _notes(label: str, runs: Sequence[Log]) -> list[str]:
    return [f'{label}: ' + ': '.join(problem) for one in runs for problem in _faults(one)]


def _time_files(name: str, drivers: Sequence[session.Driver], files: Sequence[Path], settings: session.Settings,
                repeat: int) -> Row:
    say(f'timing {name} on {drivers[0].target.name}')
    row = Row(drivers[0].target.name, name)
    runs: tuple[list[list[session.FileResult]], ...] = ([], [])
    while len(runs[0]) < repeat and not row.notes:  # a time-out is not worth waiting for twice
        for label, side, results in zip(('stock', 'ours'), runs,
                                        session.compile_in_turns(drivers, files, settings.limits)):
            side.append(results)
            faults = [f'{label}: {log.printable(result.path)}: {message}' for result in results
                      for message in result.messages if message.startswith(log.FAULTS)]
            row.notes += faults
            row.failed |= label == 'ours' and bool(faults)

    times = [1000 * sum(min(result.cpu_seconds for result in tries) for tries in zip(*side)) for side in runs]
    peaks = [min(max(result.peak_kb for result in results) for results in side) for side in runs]
    row.milliseconds, row.memory_kb = (times[0], times[1]), (peaks[0], peaks[1])
    if lost := sum(max(stock.shaders - ours.shaders, 0) for stock, ours in zip(runs[0][0], runs[1][0])):
        row.notes.append(f'ours lacks {lost} of the programs that stock compiles')
    if not any(result.shaders for side in runs for result in side[0]):
        row.notes.append('neither side compiled a shader')
    return row


def beside_stock(stock: session.Driver, ours: session.Driver, files: Sequence[Path], settings: session.Settings,
                 repeat: int, each: bool) -> list[Row]:
    if not each:
        return [_time_files(f'{len(files)} files', (stock, ours), files, settings, repeat)]

    root = os.path.commonpath([file.absolute().parent for file in files])
    rows = [_time_files(_short_name(file.absolute(), Path(root)), (stock, ours), [file], settings, repeat)
            for file in files]
    times = [sum(row.milliseconds[side] or 0 for row in rows) for side in (0, 1)]
    peaks = [max(row.memory_kb[side] or 0 for row in rows) for side in (0, 1)]
    return [*rows, Row(stock.target.name, 'together', (times[0], times[1]), (peaks[0], peaks[1]))]


def _short_name(file: Path, root: Path) -> str:
    return log.printable(file.relative_to(root)).removesuffix(corpus.SUFFIX)


def pair_shapes(small: Path, large: Path) -> dict[str, tuple[Path, Path]]:
    smalls, larges = ({_short_name(file, root): file for file in corpus.find([root])} for root in (small, large))
    if unpaired := sorted(larges.keys() - smalls.keys()):
        raise UserError(f'{unpaired[0]} is in {large} but not in {small}')
    return {name: (smalls[name], larges[name]) for name in larges}


def _largest_call(runs: Sequence[Log], pass_name: str, count: str) -> Optional[int]:
    """The pass's most expensive call, in the run where that was cheapest."""
    per_run = ([call.counts[count] for call in one.calls if call.name == pass_name and count in call.counts]
               for one in runs)
    return min((max(values) for values in per_run if values), default=None)


def scaling(ours: session.Driver, shapes: dict[str, tuple[Path, Path]], settings: session.Settings,
            repeat: int) -> Iterator[Row]:
    driver = dataclasses.replace(ours, environment=session.with_flag(ours.environment, 'MESA_SCHED_DEBUG', 'stats'))
    settings = dataclasses.replace(settings, forward_output=False)

    for name, files in shapes.items():
        say(f'timing {name} on {driver.target.name}')
        small, large = _alternate(lambda side: session.collect(driver, [files[side]], settings), repeat)

        for pass_name in dict.fromkeys(call.name for one in small + large for call in one.calls):
            times, memory, work = ((_largest_call(small, pass_name, count), _largest_call(large, pass_name, count))
                                   for count in ('time_us', 'memory_kb', 'work'))
            milliseconds = [None if time is None else time / 1000 for time in times]
            yield Row(driver.target.name, f'{name} {pass_name}', (milliseconds[0], milliseconds[1]), memory, work)
        if notes := _notes('small', small) + _notes('large', large):
            yield Row(driver.target.name, name, failed=True, notes=notes)


def table(rows: Sequence[Row], sides: tuple[str, str]) -> tables.Table:
    has_work = any(any(row.work) for row in rows)

    def cells(pair: Pair) -> list[str]:
        return [*map(tables.number, pair), tables.number(ratio(*pair))]

    return tables.Table(
        ['Benchmark', *(f'{side} ms' for side in sides), 'ratio', *(f'{side} kB' for side in sides), 'ratio',
         *(['work ratio'] if has_work else [])],
        [[f'{row.target} {row.name}', *cells(row.milliseconds), *cells(row.memory_kb),
          *(cells(row.work)[2:] if has_work else [])] for row in rows])
