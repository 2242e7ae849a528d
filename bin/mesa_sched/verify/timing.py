# SPDX-License-Identifier: MIT
"""Times the two sides in turns, and finds the ratio that the compiler's statistics predict."""
import re
import statistics
from collections.abc import Callable, Sequence

from ..measure import log, scoring
from .results import Timing

# How the drivers name these stages. The rest come before the rasteriser.
_STAGES = {'fragment': r'MESA_SHADER_FRAGMENT|FRAG|FS', 'compute': r'MESA_SHADER_COMPUTE|CL|CS'}

# Runs a batch and gives its seconds, or None if it failed.
Batch = Callable[[], float | None]


def alternate(workload: str, clock: str, stock: Batch, ours: Batch, samples: int) -> Timing | None:
    """Each side goes first in turn, so that a GPU that is warming up or changing its clock favours neither."""
    seconds: tuple[list[float], list[float]] = ([], [])
    for sample in range(samples):
        for side in (1, 0) if sample % 2 else (0, 1):
            if not (taken := (stock, ours)[side]()):
                return None
            seconds[side].append(taken)
    ratios = [new / old for old, new in zip(*seconds)]
    return Timing(workload, clock, *seconds, statistics.median(ratios), min(ratios), max(ratios))


def _costs(workload: str, messages: Sequence[str]) -> dict[str, int]:
    """The cost of the last variant of each of the workload's stages."""
    shaders = dict(filter(None, map(log.parse_shader, messages)))
    family = scoring.family_of(shaders.values())
    return {stage: family.cost.of(figures) for stage, figures in shaders.items()
            if family and family.cost.applies_to(figures)
            and workload == next((name for name, pattern in _STAGES.items() if re.match(pattern, stage)), 'vertex')}


def static_ratio(workload: str, stock: Sequence[str], ours: Sequence[str]) -> float | None:
    old, new = _costs(workload, stock), _costs(workload, ours)
    shared = old.keys() & new.keys()
    total = sum(old[stage] for stage in shared)
    return sum(new[stage] for stage in shared) / total if total else None
