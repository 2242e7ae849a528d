# SPDX-License-Identifier: MIT
"""Decides what the times say, and finds the ratio that the compiler's statistics predict.

Where a process's memory happens to lie moves its times by several per cent for as long as it lives. So a sample is
three new processes, for stock, for stock again as a control, and for ours, and an interval is taken over the samples.
"""
import functools
import math
import re
import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..measure import log, scoring
from . import results
from .results import Timing

STOCK, CONTROL, OURS = SIDES = range(3)
# That no interval of a whole report misses its true value.
CONFIDENCE = 0.99
# A coarse timer can give every sample the same value, and so an interval of no width.
_LEAST_CHANGE = 0.01
_LEAST_SAMPLES, _MOST_SAMPLES = 7, 70
# A change of a tenth lies clear of two intervals of this half width, ours and the control's.
_RESOLUTION = 0.04
# How the drivers name these stages. The rest come before the rasteriser.
_STAGES = {'fragment': r'MESA_SHADER_FRAGMENT|FRAG|FS', 'compute': r'MESA_SHADER_COMPUTE|CL|CS'}


class Sample(NamedTuple):
    """Of one workload."""
    clock: str
    seconds: Sequence[float]  # of each side
    static_ratio: float | None = None


def turns(number: int) -> list[int]:
    """Each side goes first in turn, so that a GPU that is warming up or changing its clock favours none."""
    return [(number + side) % len(SIDES) for side in SIDES]


def _timing(workload: str, clock: str, seconds: Sequence[list[float]], static: float | None) -> Timing:
    ratios = [new / old for old, new in zip(seconds[STOCK], seconds[OURS])]
    return Timing(workload, clock, seconds[STOCK], seconds[OURS], statistics.geometric_mean(ratios), min(ratios),
                  max(ratios), static, seconds[CONTROL])


def from_samples(workload: str, samples: Sequence[Sample]) -> Timing:
    return _timing(workload, samples[0].clock, [[one.seconds[side] for one in samples] for side in SIDES],
                   samples[0].static_ratio)


def mean_of(timings: Sequence[Timing]) -> Timing:
    """Each of its samples is the geometric mean of the files' samples of that number."""
    sides = zip(*((one.stock_seconds, one.control_seconds, one.our_seconds) for one in timings))
    static = [one.static_ratio for one in timings if one.static_ratio]
    mean = _timing(timings[0].workload, timings[0].clock,
                   [list(map(statistics.geometric_mean, zip(*files))) for files in sides],
                   statistics.geometric_mean(static) if static else None)
    mean.estimate = list(map(statistics.geometric_mean, zip(*filter(None, (one.estimate for one in timings))))) or None
    return mean


def _integral_of_cosine(power: int, angle: float) -> float:
    """Of cos(x) ** power from 0, by parts."""
    total = math.sin(angle) if power % 2 else angle
    for step in range(2 + power % 2, power + 1, 2):
        total = (math.cos(angle) ** (step - 1) * math.sin(angle) + (step - 1) * total) / step
    return total


@functools.cache
def student_bound(freedom: int, confidence: float) -> float:
    """What the size of Student's t stays below. SciPy has this, but on Debian 12 brings a compiler to the board.

    With t = sqrt(freedom) * tan(x), the density of x is in proportion to cos(x) ** (freedom - 1).
    """
    low, high = 0.0, math.pi / 2
    wanted = confidence * _integral_of_cosine(freedom - 1, high)
    while low < (middle := (low + high) / 2) < high:
        low, high = (middle, high) if _integral_of_cosine(freedom - 1, middle) < wanted else (low, middle)
    return math.sqrt(freedom) * math.tan(low)


def _interval(stock: Sequence[float], other: Sequence[float], confidence: float) -> list[float] | None:
    """Student's, on the logarithms of the ratios."""
    logarithms = [math.log(new / old) for old, new in zip(stock, other)]
    if (count := len(logarithms)) < 2:
        return None
    half = student_bound(count - 1, confidence) * statistics.stdev(logarithms) / math.sqrt(count)
    # Two or three samples bound almost nothing, and JSON has no infinity.
    return [math.exp(statistics.fmean(logarithms) + sign * min(half, math.log(1000))) for sign in (-1, 1)]


def _needs_more(one: Timing) -> bool:
    """It looks like a change, but is too blurred to tell. Stopping once a verdict is in reach would breed flukes."""
    intervals = [_interval(one.stock_seconds, side, CONFIDENCE) for side in (one.our_seconds, one.control_seconds)]
    return abs(math.log(one.ratio)) > _RESOLUTION and any(
        math.log(bounds[1] / bounds[0]) > 2 * _RESOLUTION for bounds in intervals if bounds)


def measure(sample: Callable[[int], dict[str, Sample]], count: int | None) -> list[Timing]:
    """Each workload's times. Without a count, a noisy machine gets more samples than a quiet one."""
    samples: dict[str, list[Sample]] = {}
    timings: list[Timing] = []
    for number in range(_MOST_SAMPLES if count is None else count):
        if count is None and number >= _LEAST_SAMPLES and not any(map(_needs_more, timings)):
            break
        for workload, one in sample(number).items():
            if all(one.seconds):
                samples.setdefault(workload, []).append(one)
        timings = [from_samples(workload, taken) for workload, taken in samples.items()]
    return timings


def judge(timings: Sequence[Timing]) -> None:
    """Fills in the intervals and verdicts. They share the risk, by Bonferroni's rule, so many files add no flukes."""
    for one in timings:
        one.interval, one.control_interval = ours, control = [
            _interval(one.stock_seconds, seconds, 1 - (1 - CONFIDENCE) / len(timings))
            for seconds in (one.our_seconds, one.control_seconds)]
        one.verdict = results.UNCLEAR
        if ours and control and ours[1] < 1 and one.ratio < min(control[0], 1 - _LEAST_CHANGE):
            one.verdict = results.FASTER
        if ours and control and ours[0] > 1 and one.ratio > max(control[1], 1 + _LEAST_CHANGE):
            one.verdict = results.SLOWER


def workload_of(stage: str) -> str:
    return next((name for name, pattern in _STAGES.items() if re.match(pattern, stage)), 'vertex')


def _costs(workload: str, messages: Sequence[str]) -> dict[str, int]:
    """The cost of the last variant of each of the workload's stages."""
    shaders = dict(filter(None, map(log.parse_shader, messages)))
    family = scoring.family_of(shaders.values())
    return {stage: family.cost.of(figures) for stage, figures in shaders.items()
            if family and family.cost.applies_to(figures) and workload == workload_of(stage)}


def static_ratio(workload: str, stock: Sequence[str], ours: Sequence[str]) -> float | None:
    old, new = _costs(workload, stock), _costs(workload, ours)
    shared = old.keys() & new.keys()
    total = sum(old[stage] for stage in shared)
    return sum(new[stage] for stage in shared) / total if total else None
