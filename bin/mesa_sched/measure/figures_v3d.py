# SPDX-License-Identifier: MIT
"""V3D's false-win figures, from the disassembly that V3D_DEBUG=qpu prints.

All are static counts over the final code in address order; docs/measuring.md defines them.
"""

import bisect
import re
from typing import Sequence

from .log import Statistics

# The usual guess at a trip count, and the one in Mesa's Intel cycle estimate.
LOOP_WEIGHT = 10

_THRSW_DELAY_SLOTS = 2
_BRANCH_DELAY_SLOTS = 3
_INSTRUCTION_BYTES = 8

_PROGRAM_START = re.compile(r'\w+ prog \d+/\d+ QPU:')
_INSTRUCTION = re.compile(r'0x[0-9a-f]{16} ([^(]*)')  # a uniform's description follows in brackets
_LOOKUP = re.compile(r'\btmu(?:au?|h?s(?:cm|f|lod)?)\b')  # the writes that send a request off
_TLB_ACCESS = re.compile(r'\b(?:ld)?tlbu?\b')
_RELATIVE_BRANCH = re.compile(r'bu?(?:\.\w+)*[pq]?\s+(-?\d+)')
# The SFU also does the subgroup operations.
_SFU_RESULT = re.compile(r'(?:recip|rsqrt2?|exp|log|sin|ballot|bcastf|allf?eq|rotq?|shuffle)\b\S*\s+(rf\d+)')
_VPM_RESULT = re.compile(r'ldvpm\S*\s+(rf\d+)')


def _programs(lines: Sequence[str]) -> list[list[str]]:
    programs: list[list[str]] = []
    for line in lines:
        if _PROGRAM_START.match(line):
            programs.append([])
        elif programs and (match := _INSTRUCTION.match(line)):
            programs[-1].append(match[1].strip())
    return programs


def _is_nop(instruction: str) -> bool:
    return instruction.split() == ['nop', ';', 'nop']


def _thread_switches(code: Sequence[str]) -> list[int]:
    """The first instruction after each switch.

    The last signal ends the program, and a signal straight after another only marks that one as the last switch.
    """
    signals = [ip for ip, instruction in enumerate(code) if 'thrsw' in instruction][:-1]
    return [ip + 1 + _THRSW_DELAY_SLOTS for ip in signals if ip == 0 or 'thrsw' not in code[ip - 1]]


def _after_lock(code: Sequence[str], switches: Sequence[int]) -> int:
    """The last switch takes the scoreboard lock, or the first if the tile buffer is needed sooner."""
    if not switches:
        return 0
    needed_sooner = any(_TLB_ACCESS.search(instruction) for instruction in code[:switches[-1]])
    return len(code) - switches[0 if needed_sooner else -1]


def _sources(operation: str) -> str:
    """A VPM store has no destination."""
    return operation if 'stvpm' in operation else operation.partition(',')[2]


def _early_reads(code: Sequence[str], producer: re.Pattern[str]) -> list[int]:
    """The instructions that read such a result from the instruction just before them."""
    reads = []
    for ip in range(1, len(code)):
        if result := producer.match(code[ip - 1]):
            sources = ' '.join(map(_sources, code[ip].split(';')))
            if re.search(rf'\b{result[1]}\b', sources):
                reads.append(ip)
    return reads


def _lookup_cover(lookups: Sequence[int], switches: Sequence[int]) -> int:
    """For each lookup, the instructions that its thread runs before it next switches."""
    return sum(switches[bisect.bisect_right(switches, ip)] - ip - 1
               for ip in lookups if switches and ip < switches[-1])


def _loops(code: Sequence[str], count: int) -> list[range]:
    ends: dict[int, int] = {}
    for ip, instruction in enumerate(code):
        if branch := _RELATIVE_BRANCH.match(instruction):
            after_slots = ip + 1 + _BRANCH_DELAY_SLOTS
            target = after_slots + int(branch[1]) // _INSTRUCTION_BYTES
            if target <= ip:
                ends[target] = after_slots

    # A branch that copies the loop's first instructions into its delay slots lands past them, so
    # one loop can show several heads.
    loops = [range(start, end) for start, end in sorted(ends.items())]
    while len(loops) > max(count, 1):
        i = min(range(len(loops) - 1), key=lambda i: loops[i + 1].start - loops[i].start)
        loops[i:i + 2] = [range(loops[i].start, max(loops[i].stop, loops[i + 1].stop))]
    return loops


def measure(stage: str, statistics: Statistics, lines: Sequence[str]) -> Statistics:
    """`lines` is what Mesa printed while it compiled this shader."""
    # Every strategy that allocates registers is dumped, and the one kept need not be the last.
    code = next((code for code in _programs(lines)
                 if (len(code), sum(map(_is_nop, code))) == (statistics['inst'], statistics['nops'])), None)
    if code is None:
        return {}

    switches = _thread_switches(code)
    lookups = [ip for ip, instruction in enumerate(code) if _LOOKUP.search(instruction)]
    discards = [ip for ip, instruction in enumerate(code) if instruction.startswith('setmsf')]
    stalls = _early_reads(code, _SFU_RESULT)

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
        'early-vpm-reads': len(_early_reads(code, _VPM_RESULT)),
        # v3dv passes on no such message, and gives the strategy that it kept.
        **({} if 'strategy' in statistics else
           {'fallbacks': sum(line.startswith('Falling back to strategy') for line in lines)}),
    }
