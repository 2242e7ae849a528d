# SPDX-License-Identifier: MIT
"""The two kinds of file that can be verified, behind one interface."""
import abc
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from . import comparing, timing
from .bisection import Settings
from .drawing import Drawing, Problem
from .results import Timing

TRACE_SUFFIX = '.trace'
TRACE_TIME_FACTOR = 20

# Long enough to drown the cost of a submission, and far below any kernel's limit for a job.
_BATCH_SECONDS = 0.02
_MOST_REPEATS = 200
# A back end that gives up on a shader only says so, and skips the draw.
_REJECTIONS = ('gpir: ', 'ppir: ', 'Failed to compile')


@dataclass(frozen=True)
class Options:
    seed: int
    seconds: float
    samples: int
    timed_size: int
    mipmaps: bool = True


class Run(abc.ABC):
    """One side's run of a file."""
    problem: Problem | None
    driver_output: str

    @property
    @abc.abstractmethod
    def is_blank(self) -> bool: ...

    @abc.abstractmethod
    def compare(self, other: 'Run') -> comparing.Comparison: ...

    @abc.abstractmethod
    def time_against(self, ours: 'Run', announce: Callable[[str], None]) -> list[Timing]:
        """A side that fails meanwhile gets a problem."""

    def close(self) -> None:
        pass


class ShaderRun(Run):
    def __init__(self, path: Path, variables: Settings, options: Options) -> None:
        self._options = options
        self._drawing = Drawing(path, options.seed, variables, options.seconds, options.mipmaps)
        self.driver_output = self._drawing.driver_output
        rejections = [line for line in self.driver_output.splitlines() if line.startswith(_REJECTIONS)]
        self.problem = self._drawing.problem or (Problem('failed', rejections[0]) if rejections else None)

    @property
    def is_blank(self) -> bool:
        """Captured vertices do not make up for a fragment shader that never ran to its end."""
        roles: Sequence[str] = ('pixels', 'memory', *['vertices'] * ('fragment' not in self._drawing.workloads()))
        return not any(map(self._drawing.wrote, roles))

    def compare(self, other: Run) -> comparing.Comparison:
        assert isinstance(other, ShaderRun)
        return comparing.compare(self._drawing.outputs, other._drawing.outputs)

    def _time(self, workload: str, repeats: int) -> float | None:
        seconds = self._drawing.time(workload, self._options.timed_size, repeats)
        self.problem = self._drawing.problem
        return seconds

    def time_against(self, ours: Run, announce: Callable[[str], None]) -> list[Timing]:
        assert isinstance(ours, ShaderRun)
        timings = []
        for workload, pass_name in self._drawing.workloads().items():
            announce(f'timing its {workload} work on both sides')
            once = self._time(workload, 1)
            if once is None or ours._time(workload, 1) is None:
                break
            repeats = math.ceil(_BATCH_SECONDS / max(once, _BATCH_SECONDS / _MOST_REPEATS))
            if found := timing.alternate(workload, self._drawing.text('drawn'), partial(self._time, workload, repeats),
                                         partial(ours._time, workload, repeats), self._options.samples):
                found.static_ratio = timing.static_ratio(workload, self._drawing.messages(pass_name),
                                                         ours._drawing.messages(pass_name))
                timings.append(found)
            if self.problem or ours.problem:
                break
        return timings

    def close(self) -> None:
        self._drawing.close()
