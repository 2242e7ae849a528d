# SPDX-License-Identifier: MIT
"""V3D's figures, from what V3D_DEBUG=nir,qpu prints. docs/measuring.md defines them."""

import bisect
from collections.abc import Iterator, Sequence

from ..isa import listings, qpu
from . import estimate
from .log import Statistics

_LOOKUPS = {'tmu lookup write', 'tmu address write'}  # the writes that send a request off
_WAITS = {'ldtmu', 'tmuwt'}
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


def _work(code: _Code, stalls: Sequence[int]) -> Iterator[estimate.Work]:
    """The first read of a batch's results waits for the batch's last lookup."""
    ready, stalled = 0, set(stalls)
    for ip, instruction in enumerate(code):
        waits = not _WAITS.isdisjoint(instruction.traits)
        yield estimate.Work(1 + (ip in stalled), memory=max(ready - ip, 0) * waits)
        ready = ip + estimate.V3D_LOOKUP_LATENCY if _LOOKUPS & instruction.traits else ready * (not waits)


def measure(target: str, stage: str, statistics: Statistics, printed: listings.Printed) -> Statistics:
    code = qpu.read(printed.code, target)
    switches = _thread_switches(code)
    lookups = [ip for ip, instruction in enumerate(code) if _LOOKUPS & instruction.traits]
    discards = [ip for ip, instruction in enumerate(code) if 'setmsf' in instruction.traits]
    stalls = qpu.early_reads(code)
    back_edges = [range(there, ip + 1) for ip in range(len(code)) for there, taken in qpu.ways_after(code, ip)
                  if taken and there <= ip]
    # A branch that copies the loop's first instructions into its delay slots lands past them.
    work, guessed = list(_work(code, stalls)), estimate.loops(back_edges, statistics['loops'], qpu.BRANCH_SLOTS)
    weights = estimate.runs(len(code), [(loop, estimate.DEFAULT_TRIPS) for loop in guessed])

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
        **estimate.figures(work, back_edges, printed.context, qpu.BRANCH_SLOTS),
    }
