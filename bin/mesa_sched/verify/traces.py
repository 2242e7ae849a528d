# SPDX-License-Identifier: MIT
"""Replays apitrace's traces.

A trace may have thousands of large frames, so a replay keeps only their checksums. Frames whose
checksums differ are fetched by replaying again.
"""
import re
import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from ..base import child
from . import comparing, timing
from .bisection import Settings
from .drawing import CRASH, HANG, Output, Problem
from .results import Difference
from .subjects import Options, Run, Subject, Untimed, complaint_in

_TIME_FACTOR = 20
_FRAMES_IN_A_FETCH = 16


def _replay(path: Path, variables: Settings, options: Options, *flags: str) -> tuple[str, Problem | None]:
    seconds = _TIME_FACTOR * options.seconds
    status, output = child.run(['eglretrace', '--headless', *flags, path.absolute()],
                               {**variables, 'WAFFLE_PLATFORM': 'surfaceless_egl'}, seconds)
    if status is None:
        return output, Problem(HANG, f'no end in {seconds:g} s')
    if status:
        return output, Problem(CRASH, ': '.join([child.describe_status(status), *child.last_words(output)]))
    return output, complaint_in(output)


class TraceRun(Run):
    def __init__(self, path: Path, variables: Settings, options: Options) -> None:
        self._path, self._variables, self._options = path.absolute(), variables, options
        self.driver_output, self.problem = _replay(path, variables, options, '--snapshot-prefix=-',
                                                   '--snapshot-format=MD5')
        self._differences: dict[TraceRun, list[Difference]] = {}
        self._checksums = re.findall(r'^[0-9A-F]{32}$', self.driver_output, re.M)
        if not self._checksums and not self.problem:
            self.problem = Problem('refused', 'not a trace with a frame in it')

    def _fetch(self, frames: Sequence[int]) -> list[Output]:
        listing = child.run(['apitrace', 'dump', '--color=never', '--calls=*/frame', self._path], self._variables,
                            _TIME_FACTOR * self._options.seconds).output
        calls = dict(enumerate(re.findall(r'^(\d+) ', listing, re.M)))
        outputs = []
        with tempfile.TemporaryDirectory() as directory:
            _replay(self._path, self._variables, self._options, f'--snapshot-prefix={directory}/',
                    f'--snapshot={",".join(calls[frame] for frame in frames if frame in calls)}')
            for frame, file in zip(frames, sorted(Path(directory).iterdir())):
                with Image.open(file) as image:
                    rows = image.convert('RGB').transpose(Image.Transpose.FLIP_TOP_BOTTOM)
                outputs.append(Output(f'frame {frame}', 'pixels', True, 'uint8', rows.width, 3, rows.tobytes()))
        return outputs

    @property
    def is_blank(self) -> bool:
        return len(set(self._checksums)) == 1 and all(frame.data == frame.data[:3] * (len(frame.data) // 3)
                                                      for frame in self._fetch([0]))

    def _compare(self, other: 'TraceRun') -> list[Difference]:
        if len(self._checksums) != len(other._checksums):
            return [Difference('the trace',
                               f'{len(self._checksums)} frames on one side and {len(other._checksums)} on the other')]
        unequal = [frame for frame, (old, new) in enumerate(zip(self._checksums, other._checksums)) if old != new]
        for start in range(0, len(unequal), _FRAMES_IN_A_FETCH):
            frames = unequal[start:start + _FRAMES_IN_A_FETCH]
            comparison = comparing.compare(self._fetch(frames), other._fetch(frames))
            if comparison.is_identical:
                return [Difference(f'frame {frames[0]}', 'differs in some replays only')]
            if comparison.differences:
                return comparison.differences
        return []

    def compare(self, other: Run, excuses: comparing.Excuses = comparing.Excuses()) -> comparing.Comparison:
        """A frame may build on any before it, so they count as one resource."""
        assert isinstance(other, TraceRun)
        if self._checksums == other._checksums:
            return comparing.Comparison(True, [], frozenset())
        if other not in self._differences:
            self._differences[other] = self._compare(other)
        return comparing.Comparison(False, [] if excuses.resources else self._differences[other], frozenset({'frames'}))


class Trace(Subject):
    def run(self, variables: Settings, flat: bool = False) -> TraceRun:
        return TraceRun(self.path, variables, self.options)

    def _frame_seconds(self, side: int, variables: Settings) -> float:
        """The median, which leaves out the frames that compile shaders."""
        output, problem = _replay(self.path, variables, self.options, '--benchmark', '--pframe-times')
        if problem:
            raise Untimed(side, problem)
        ends = [int(nanoseconds) / 1e9 for nanoseconds in re.findall(r'^rendering_finished (\d+)', output, re.M)]
        return statistics.median([end - start for start, end in zip(ends, ends[1:])] or [0])

    def sample(self, sides: Sequence[Settings], number: int) -> dict[str, timing.Sample]:
        seconds = {side: self._frame_seconds(side, sides[side]) for side in timing.turns(number)}
        return {'frame': timing.Sample('finished frame', [seconds[side] for side in timing.SIDES])}
