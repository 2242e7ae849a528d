# SPDX-License-Identifier: MIT
"""Compile time and memory: ours beside stock, and one scheduler call on a small and a large shader.

Both compile one file at a time, alternate between the two sides and keep each file's fastest run,
since whatever else the machine does can only add time.
"""

import dataclasses
import os
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator, NamedTuple, Optional, Sequence

from ..base.errors import UserError, say
from ..build.environment import with_flag
from ..inputs import corpus
from ..inputs.limits import Limits
from . import log, session
from .comparison import ratio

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
        judged = (self.milliseconds, self.memory_kb) if any(self.milliseconds) else (self.work,)
        return any((ratio(*pair) or 0) > limit for pair in judged)


class _Side(NamedTuple):
    label: str
    driver: session.Driver
    files: Sequence[Path]
    runs: list[list[session.FileResult]]  # for each repeat, a result for each file

    def faults(self) -> list[str]:
        return [f'{self.label}: {log.printable(result.path)}: {message}' for run in self.runs for result in run
                for message in result.messages if message.startswith(log.FAULTS)]


def _take_turns(name: str, sides: tuple[_Side, _Side], limits: Limits, repeat: int) -> None:
    """Fills in the runs. The order is 0 1 1 0 0 1..., so that a drift in the machine's speed favours neither side."""
    say(f'timing {name} on {sides[0].driver.target.name}')
    order = [0, 1]
    for _ in range(repeat):
        with ExitStack() as stack:
            workers = [stack.enter_context(closing(session.Compiler(side.driver, limits))) for side in sides]
            for side in sides:
                side.runs.append([])
            for files in zip(*(side.files for side in sides), strict=True):
                for turn in order:
                    side, file = sides[turn], files[turn]
                    side.runs[-1].append(session.summarise(side.driver.target, file, workers[turn].compile(file), None))
                order.reverse()
        if any(side.faults() for side in sides):  # a time-out is not worth waiting for twice
            break


def _time_files(name: str, drivers: Sequence[session.Driver], files: Sequence[Path], settings: session.Settings,
                repeat: int) -> Row:
    stock, ours = sides = _Side('stock', drivers[0], files, []), _Side('ours', drivers[1], files, [])
    _take_turns(name, sides, settings.limits, repeat)

    times = [1000 * sum(min(result.cpu_seconds for result in tries) for tries in zip(*side.runs)) for side in sides]
    peaks = [min(max(result.peak_kb for result in run) for run in side.runs) for side in sides]
    row = Row(ours.driver.target.name, name, (times[0], times[1]), (peaks[0], peaks[1]),
              failed=bool(ours.faults()), notes=stock.faults() + ours.faults())
    if lost := sum(max(old.shaders - new.shaders, 0) for old, new in zip(stock.runs[0], ours.runs[0])):
        row.notes.append(f'ours lacks {lost} of the programs that stock compiles')
    if not any(result.shaders for side in sides for result in side.runs[0]):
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


def pair_shapes(small: Path, large: Path, files: Sequence[Path]) -> dict[str, tuple[Path, Path]]:
    """`files` are those of both directories."""
    smalls, larges = ({_short_name(file.absolute(), root): file for file in files
                       if file.absolute().is_relative_to(root)} for root in (small.absolute(), large.absolute()))
    if unpaired := sorted(larges.keys() - smalls.keys()):
        raise UserError(f'{unpaired[0]} is in {large} but not in {small}')
    return {name: (smalls[name], larges[name]) for name in larges}


def _calls(side: _Side) -> list[list[log.SchedulerCall]]:
    """Those of each run."""
    return [[log.SchedulerCall(log.printable(result.path), message) for result in run for message in result.messages
             if message.startswith(log.SCHED_STATS)] for run in side.runs]


def _largest_call(runs: list[list[log.SchedulerCall]], pass_name: str, count: str) -> Optional[int]:
    """The pass's most expensive call, in the run where that was cheapest."""
    per_run = ([call.counts[count] for call in run if call.name == pass_name and count in call.counts] for run in runs)
    return min((max(values) for values in per_run if values), default=None)


def scaling(ours: session.Driver, shapes: dict[str, tuple[Path, Path]], settings: session.Settings,
            repeat: int) -> Iterator[Row]:
    driver = dataclasses.replace(ours, environment=with_flag(ours.environment, 'MESA_SCHED_DEBUG', 'stats'))

    for name, files in shapes.items():
        sides = _Side('small', driver, files[:1], []), _Side('large', driver, files[1:], [])
        _take_turns(name, sides, settings.limits, repeat)
        small, large = map(_calls, sides)

        for pass_name in dict.fromkeys(call.name for run in small + large for call in run):
            times, memory, work = ((_largest_call(small, pass_name, count), _largest_call(large, pass_name, count))
                                   for count in ('time_us', 'memory_kb', 'work'))
            milliseconds = [None if time is None else time / 1000 for time in times]
            yield Row(driver.target.name, f'{name} {pass_name}', (milliseconds[0], milliseconds[1]), memory, work)
        if notes := [fault for side in sides for fault in side.faults()]:
            yield Row(driver.target.name, name, failed=True, notes=notes)
