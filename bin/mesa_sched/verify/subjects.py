# SPDX-License-Identifier: MIT
"""What shaders and traces have in common, so that one examination serves both."""
import abc
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import results
from .bisection import FELL_BACK, Settings
from .comparing import Array, Comparison, Excuses
from .drawing import Problem
from .timing import Sample

# A back end that gives up on a shader only says so, and skips the draw.
_REJECTIONS = ('gpir: ', 'ppir: ', 'Failed to compile')


@dataclass(frozen=True)
class Options:
    seed: int
    seconds: float
    samples: int | None  # None for as many as the noise calls for
    timed_size: int


class Untimed(Exception):
    def __init__(self, side: int, problem: Problem) -> None:
        self.side, self.problem = side, problem


def complaint_in(driver_output: str) -> Problem | None:
    """A fault after which the driver went on."""
    for line in driver_output.splitlines():
        if FELL_BACK in line:
            return Problem(results.FALLBACK, line[line.index(FELL_BACK):])
        if line.startswith(_REJECTIONS):
            return Problem('failed', line)
    return None


class Run(abc.ABC):
    """One side's finished run of a subject."""
    problem: Problem | None
    driver_output: str

    @property
    @abc.abstractmethod
    def is_blank(self) -> bool: ...

    @abc.abstractmethod
    def compare(self, other: 'Run', excuses: Excuses = Excuses()) -> Comparison: ...


class Subject(abc.ABC):
    """A program or a trace."""

    def __init__(self, path: Path, options: Options) -> None:
        self.path, self.options = path, options

    def _files(self) -> Sequence[Path]:
        """All that its result depends on."""
        return [self.path]

    def digest(self) -> str:
        digest = hashlib.sha256()
        for file in self._files():
            if not file.is_file():
                raise OSError(0, 'not a regular file')
            with file.open('rb') as stream:
                while chunk := stream.read(1 << 20):
                    digest.update(chunk)
        return digest.hexdigest()

    def source(self) -> str:
        return ''

    @abc.abstractmethod
    def run(self, variables: Settings, flat: bool = False) -> Run:
        """If `flat`, no texture has mipmaps."""

    def undefined_pixels(self, variables: Settings, flat: bool) -> Mapping[str, Array]:
        return {}

    def estimates(self, renderer: str, stock: Settings, ours: Settings) -> dict[str, list[float]]:
        """Timing.estimate, by workload."""
        return {}

    @abc.abstractmethod
    def sample(self, sides: Sequence[Settings], number: int) -> dict[str, Sample]:
        """Times each workload on each of timing.SIDES, or raises Untimed."""
