# SPDX-License-Identifier: MIT
"""Replays apitrace's traces.

A trace may have thousands of large frames, so a replay keeps only their checksums. Frames whose
checksums differ are fetched by replaying again.
"""
import re
import statistics
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from PIL import Image

from ..base import child
from . import comparing, timing
from .bisection import Settings
from .drawing import CRASH, HANG, Output, Problem
from .results import Difference, Timing
from .subjects import TRACE_TIME_FACTOR, Options, Run

_FRAMES_IN_A_FETCH = 16


class TraceRun(Run):
    def __init__(self, path: Path, variables: Settings, options: Options) -> None:
        self._path, self._options = path.absolute(), options
        self._variables = {**variables, 'WAFFLE_PLATFORM': 'surfaceless_egl'}
        self.problem = None
        self.driver_output = self._replay(self._variables, '--snapshot-prefix=-', '--snapshot-format=MD5')
        self._checksums = re.findall(r'^[0-9A-F]{32}$', self.driver_output, re.M)
        if not self._checksums and not self.problem:
            self.problem = Problem('refused', 'not a trace with a frame in it')

    def _replay(self, variables: Settings, *options: str) -> str:
        seconds = TRACE_TIME_FACTOR * self._options.seconds
        status, output = child.run(['eglretrace', '--headless', *options, self._path], variables, seconds)
        if status is None:
            self.problem = Problem(HANG, f'no end in {seconds:g} s')
        elif status:
            self.problem = Problem(CRASH, ': '.join([child.describe_status(status), *child.last_words(output)]))
        return output

    def _fetch(self, frames: Sequence[int]) -> list[Output]:
        listing = child.run(['apitrace', 'dump', '--color=never', '--calls=*/frame', self._path], self._variables,
                            TRACE_TIME_FACTOR * self._options.seconds).output
        calls = dict(enumerate(re.findall(r'^(\d+) ', listing, re.M)))
        outputs = []
        with tempfile.TemporaryDirectory() as directory:
            self._replay(self._variables, f'--snapshot-prefix={directory}/',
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

    def compare(self, other: Run) -> comparing.Comparison:
        assert isinstance(other, TraceRun)
        if len(self._checksums) != len(other._checksums):
            counts = f'{len(self._checksums)} frames on one side and {len(other._checksums)} on the other'
            return comparing.Comparison(False, [Difference('the trace', counts)])

        unequal = [frame for frame, (old, new) in enumerate(zip(self._checksums, other._checksums)) if old != new]
        for start in range(0, len(unequal), _FRAMES_IN_A_FETCH):
            frames = unequal[start:start + _FRAMES_IN_A_FETCH]
            comparison = comparing.compare(self._fetch(frames), other._fetch(frames))
            if comparison.is_identical:
                return comparing.Comparison(False, [Difference(f'frame {frames[0]}', 'differs in some replays only')])
            if comparison.differences:
                return comparison
        return comparing.Comparison(not unequal, [])

    def _frame_seconds(self) -> float | None:
        """The median, which leaves out the frames that compile shaders."""
        output = self._replay({**self._variables, 'MESA_SCHED_DEBUG': ''}, '--benchmark', '--pframe-times')
        ends = [int(nanoseconds) / 1e9 for nanoseconds in re.findall(r'^rendering_finished (\d+)', output, re.M)]
        if self.problem or len(ends) < 2:
            return None
        return statistics.median(end - start for start, end in zip(ends, ends[1:]))

    def time_against(self, ours: Run, announce: Callable[[str], None]) -> list[Timing]:
        assert isinstance(ours, TraceRun)
        announce('timing its frames on both sides')
        found = timing.alternate('frame', 'finished frame', self._frame_seconds, ours._frame_seconds,
                                 self._options.samples)
        return [found] if found else []
