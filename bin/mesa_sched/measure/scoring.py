# SPDX-License-Identifier: MIT
"""What counts as cost on each family of GPU, and what must not be traded for it."""

from typing import Callable, Iterable, Mapping, NamedTuple, Optional

from . import estimate


class Measure(NamedTuple):
    """A sum of statistics, or the ratio of two totals if it has a divisor."""
    name: str
    parts: tuple[str, ...]
    higher_is_better: bool = False
    guarded: bool = False  # must not get worse in total
    divisor: Optional[str] = None
    at_equal_occupancy: bool = False  # leaves out the shaders whose occupancy changed

    def applies_to(self, statistics: Mapping[str, int]) -> bool:
        return all(part in statistics for part in self.parts)

    def of(self, statistics: Mapping[str, int]) -> int:
        return sum(statistics[part] for part in self.parts)


SPILLS = Measure('spills + fills', ('spills', 'fills'), guarded=True)
_PRIVATE_MEMORY = Measure('stp + ldp', ('stp', 'ldp'), guarded=True)


class Family(NamedTuple):
    name: str
    cost: Measure
    others: tuple[Measure, ...]
    occupancy: Optional[str] = None  # a gain in this excuses a higher cost
    only_stage: Optional[str] = None
    spills: Measure = SPILLS
    # From a stage, its statistics and whether to use their figures. Without it, the estimate is the cost.
    time: Optional[Callable[[str, Mapping[str, int], bool], estimate.Time]] = None


def _plain(name: str, higher_is_better: bool = False, guarded: bool = False) -> Measure:
    return Measure(name, (name,), higher_is_better, guarded)


V3D = Family('v3d', _plain('inst-and-stalls'), (
    _plain('nops'),
    _plain('sfu-stalls'),
    _plain('threads', higher_is_better=True, guarded=True),
    SPILLS,
    _plain('uniforms'),
    _plain('loops'),
    _plain(estimate.GUESSED),
    _plain('thread-switches'),
    Measure('lookups a batch', ('lookups',), higher_is_better=True, divisor='batches'),
    Measure('cover a lookup', ('lookup-cover',), higher_is_better=True, divisor='lookups'),
    # More threads share one lookup queue, so they need smaller batches and more switches.
    Measure('switches, equal threads', ('thread-switches',), guarded=True, at_equal_occupancy=True),
    Measure('batch, equal threads', ('lookups',), higher_is_better=True, guarded=True, divisor='batches',
            at_equal_occupancy=True),
    _plain('after-lock', guarded=True),
    _plain('lookups-before-discard', guarded=True),
    _plain('loop-cycles'),
    _plain('recounted-stalls'),
    _plain('early-vpm-reads'),
    Measure('cost, if those stall', ('inst-and-stalls', 'early-vpm-reads')),
    _plain('fallbacks', guarded=True),
), occupancy='threads', time=estimate.of_v3d)

ADRENO = Family('adreno', Measure('inst + sstall + systall', ('inst', 'sstall', 'systall')), (
    _plain('inst'),
    _plain('nops'),
    _plain('sstall'),
    _plain('systall'),
    _plain('(ss)'),
    _plain('(sy)'),
    _plain('full'),
    _plain('waves', higher_is_better=True, guarded=True),
    _PRIVATE_MEMORY,
    _plain('double-threadsize', higher_is_better=True, guarded=True),
    _plain('last-baryf', guarded=True),
    _plain('before-discard', guarded=True),
    _plain('prefetch-stall', guarded=True),
    _plain('last-helper'),
    _plain('preamble-inst'),
    _plain(estimate.GUESSED),
), occupancy='waves', spills=_PRIVATE_MEMORY, time=estimate.of_adreno)

# Stock prints zero for the vertex processor's spills whatever happens, so they cannot be compared.
MALI = Family('mali', Measure('vertex inst', ('inst',)), (), only_stage='MESA_SHADER_VERTEX')

INTEL = Family('intel', _plain('cycles'), (_plain('inst'), SPILLS, _plain('sends'), _plain('loops')))

OTHER = Family('other', _plain('inst'), (SPILLS, _plain('loops')))

_LIMA_STATISTICS = {'inst', 'loops', 'spills', 'fills'}


def family_of(shaders: Iterable[Iterable[str]]) -> Optional[Family]:
    """Told from the names of the statistics, since shader-db's logs name no GPU."""
    names = {name for statistics in shaders for name in statistics}
    for family in (V3D, ADRENO, INTEL):
        if names.issuperset(family.cost.parts):
            return family
    if names == _LIMA_STATISTICS:
        return MALI
    return OTHER if names else None
