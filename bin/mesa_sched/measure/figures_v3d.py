# SPDX-License-Identifier: MIT
"""V3D's false-win figures, from the disassembly that V3D_DEBUG=qpu prints.

All are static counts over the final code in address order; docs/measuring.md defines them.
"""

import bisect
from collections.abc import Sequence

from ..isa import listings, qpu
from .log import Statistics

# The usual guess at a trip count, and the one in Mesa's Intel cycle estimate.
LOOP_WEIGHT = 10

_LOOKUPS = {'tmu lookup write', 'tmu address write'}  # the writes that send a request off
_TLB_ACCESSES = {'tlb write', 'ldtlb', 'ldtlbu'}

_Code = Sequence[qpu.Instruction]


def _thread_switches(code: _Code) -> list[int]:
    """The first instruction after each switch.

    The last signal ends the program, and a signal straight after another only marks that one as the last switch.
    """
    signals = [ip for ip, instruction in enumerate(code) if 'thrsw' in instruction.traits][:-1]
    return [ip + 1 + qpu.SWITCH_SLOTS for ip in signals if ip == 0 or 'thrsw' not in code[ip - 1].traits]


def _after_lock(code: _Code, switches: Sequence[int]) -> int:
    """The last switch takes the scoreboard lock, or the first if the tile buffer is needed sooner."""
    if not switches:
        return 0
    needed_sooner = any(_TLB_ACCESSES & instruction.traits for instruction in code[:switches[-1]])
    return len(code) - switches[0 if needed_sooner else -1]


def _lookup_cover(lookups: Sequence[int], switches: Sequence[int]) -> int:
    """For each lookup, the instructions that its thread runs before it next switches."""
    return sum(switches[bisect.bisect_right(switches, ip)] - ip - 1
               for ip in lookups if switches and ip < switches[-1])


def _loops(code: _Code, count: int) -> list[range]:
    ends: dict[int, int] = {}
    for ip, instruction in enumerate(code):
        if instruction.offset is not None:
            after_slots = ip + 1 + qpu.BRANCH_SLOTS
            target = after_slots + instruction.offset
            if target <= ip:
                ends[target] = after_slots

    # A branch that copies the loop's first instructions into its delay slots lands past them, so
    # one loop can show several heads.
    loops = [range(start, end) for start, end in sorted(ends.items())]
    while len(loops) > max(count, 1):
        i = min(range(len(loops) - 1), key=lambda i: loops[i + 1].start - loops[i].start)
        loops[i:i + 2] = [range(loops[i].start, max(loops[i].stop, loops[i + 1].stop))]
    return loops


def measure(target: str, stage: str, statistics: Statistics, lines: Sequence[str]) -> Statistics:
    """`lines` is what Mesa printed while it compiled this shader."""
    kept = [printed.code for printed in listings.split('v3d', lines) if qpu.has_counts(printed.code, statistics)]
    if not kept:
        return {}

    code = qpu.read(kept[0], target)
    switches = _thread_switches(code)
    lookups = [ip for ip, instruction in enumerate(code) if _LOOKUPS & instruction.traits]
    discards = [ip for ip, instruction in enumerate(code) if 'setmsf' in instruction.traits]
    stalls = qpu.early_reads(code)

    weights = [1] * len(code)
    for loop in _loops(code, statistics['loops']):
        weights[loop.start:loop.stop] = [LOOP_WEIGHT * weight for weight in weights[loop.start:loop.stop]]

    return {
        'thread-switches': len(switches),
        'lookups': len(lookups),
        'batches': len({bisect.bisect_right(switches, ip) for ip in lookups}),
        'lookup-cover': _lookup_cover(lookups, switches),
        'after-lock': _after_lock(code, switches) if stage == 'MESA_SHADER_FRAGMENT' else 0,
        'lookups-before-discard': sum(bisect.bisect_right(lookups, ip) for ip in discards),
        'loop-cycles': sum(weights) + sum(weights[ip] for ip in stalls),
        'recounted-stalls': len(stalls),
        'early-vpm-reads': len(qpu.early_reads(code, ['ldvpm'])),
        # v3dv passes on no such message, and gives the strategy that it kept.
        **({} if 'strategy' in statistics else
           {'fallbacks': sum(line.startswith('Falling back to strategy') for line in lines)}),
    }
