# SPDX-License-Identifier: MIT
"""The estimate of run time. docs/measuring.md gives the formula, and include/sched/estimate.h is the schedulers' copy.

The same code reads both sides' work from Mesa's dumps, so stock needs no patch.
"""

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..isa import nir
from .shader_table import Statistics

# Where NIR does not know them. Mesa's estimate of Intel's cycles takes as many.
DEFAULT_TRIPS = 10
# Instructions from a lookup to its result. Nobody has timed V3D's, so it is Mesa's figure for an Adreno's cached texel.
V3D_LOOKUP_LATENCY = 64
PORTS = 2  # among which most Adrenos share the waves of a core: Mesa's wave_granularity
_MOST_RUNS = 1 << 32  # of one instruction, so that a log can hold the sum
WIDE_STAGES = ('FRAG', 'CL')  # the only ones that can run double-size waves


class Work(NamedTuple):
    """What one wave does. A slot is a cycle at single size, and two at double size."""
    issue: int  # slots in which no other wave can issue
    half: int = 0  # of those, fp16 arithmetic, which takes one cycle at either size
    stalls: int = 0  # slots that another wave can fill
    memory: int = 0  # cycles of waiting for lookups and loads, which another wave can fill


_FIGURES = [f'run-{name}' for name in Work._fields]
GUESSED = 'guessed-loops'


class Time(NamedTuple):
    """In cycles, for the invocations of one wave of single size."""
    estimate: float
    hidden: float  # if other waves hide every wait
    exposed: float  # if they hide none


def time_of(work: Work, waves: int, size: int = 1) -> Time:
    busy, waits = work.issue - work.half + work.half / size, work.stalls + work.memory / size
    return Time(busy + waits / waves, busy, busy + waits)


def runs(length: int, repeats: Iterable[tuple[range, int]]) -> list[int]:
    """How often each instruction runs, given each loop's extent and trips."""
    counts = [1] * length
    for loop, trips in repeats:
        counts[loop.start:loop.stop] = [min(count * trips, _MOST_RUNS) for count in counts[loop.start:loop.stop]]
    return counts


def loops(back_edges: Iterable[range], count: int, reach: int) -> list[range]:
    """Outer loops first. A `continue` adds a back edge, whose target may be up to `reach` from the loop's start."""
    found = sorted(back_edges, key=lambda loop: (loop.start, -loop.stop))
    while len(found) > max(count, 1):
        gap, index = min((found[index + 1].start - loop.start, index) for index, loop in enumerate(found[:-1]))
        if gap > reach:
            break
        found[index:index + 2] = [range(found[index].start, max(found[index].stop, found[index + 1].stop))]
    # A break may go straight to the start of the loop outside, whose last back edge then lies within the inner one.
    for index in reversed(range(len(found))):
        loop = found[index]
        found[index] = range(loop.start, max(other.stop for other in found[index:] if other.start in loop))
    return found


def figures(code: Sequence[Work], back_edges: Sequence[range], output: Sequence[str], reach: int = 0) -> Statistics:
    """The work of all trips, given each instruction's. Its loops are in the order of NIR's, which is in `output`."""
    known = nir.trips(output) if back_edges else []
    found = loops(back_edges, len(known), reach)
    # Any more than NIR has are the back end's own, such as Adreno's for a scan, and those are short.
    from_nir = sorted(sorted(range(len(found)), key=lambda index: -len(found[index]))[:len(known)])
    trips = dict(zip(from_nir, known)) if len(from_nir) == len(known) else {}
    counts = runs(len(code), [(loop, trips.get(index) or DEFAULT_TRIPS) for index, loop in enumerate(found)])
    return {**{name: sum(map(operator.mul, column, counts)) for name, column in zip(_FIGURES, zip(*code))},
            GUESSED: len(found) - sum(map(bool, trips.values()))}


def has_figures(shader: Mapping[str, int]) -> bool:
    return _FIGURES[-1] in shader


def of_v3d(stage: str, shader: Mapping[str, int], by_figures: bool) -> Time:
    """Only a thread switch lets another thread in, so nops and stalls cost their whole time."""
    work = Work(*(shader[name] for name in _FIGURES)) if by_figures else Work(shader['inst-and-stalls'])
    return time_of(work, max(shader.get('threads', 1), 1))


def of_adreno(stage: str, shader: Mapping[str, int], by_figures: bool) -> Time:
    waves = max(shader.get('waves', 0) // (by_figures and shader.get('ports') or PORTS), 1)
    if by_figures:
        return time_of(Work(*(shader[name] for name in _FIGURES)), waves, 1 + shader['double-threadsize'])
    # Mesa's systall is in the slots of a double wave for these stages, whatever their size.
    size, nops = 1 + (stage in WIDE_STAGES), shader.get('nops', 0)
    return time_of(Work(shader['inst'] - nops, 0, nops + shader['sstall'], shader['systall'] * size), waves, size)
