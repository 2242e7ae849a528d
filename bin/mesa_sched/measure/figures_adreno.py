# SPDX-License-Identifier: MIT
"""Adreno's false-win figures, from what IR3_SHADER_DEBUG=fs,cs prints. See docs/measuring.md."""

import math
import re
from typing import Container, Iterator, Sequence

from .log import Statistics

_PROGRAM_START = 'Native code'
_WIDE_STAGES = ('FRAG', 'CL')  # the only ones that can run double-size waves
_DISCARDS = ('kill', 'demote')
_INSTRUCTION = re.compile(r'\s*((?:\([\w.]+\) ?)*)([a-z][\w.]*)(\s.*)?')
_EXTRA_CYCLES = re.compile(r'\((?:rpt|nop)(\d)\)')
_WORKGROUP_SIZE = re.compile(r'workgroup[_-]size: (\d+), (\d+), (\d+)')
_PREFETCH = re.compile(r'@tex.* wrmask=0x(\w)')
_LOOKUP = re.compile(r'i?sam|gather|get(size|buf|lod|info)|ds[xy]|ld(g|ib|c|p)|atomic')
# Mesa's estimate for a fragment shader's lookup, by its components.
_LOOKUP_CYCLES = {1: 29, 2: 30, 3: 38, 4: 39}
_STATED_THREADSIZE = re.compile(r';.* (\d) double_threadsize')

# The register file, in vec4s for each fibre of a single-size wave.
_REGISTERS_BY_GENERATION = {3: 96, 4: 48, 5: 48, 6: 96, 7: 96}
_REGISTERS_BY_GPU = {650: 64, 660: 64, 690: 64}
_A6XX_WAVE_SIZE = 64
_A5XX_SINGLE_SIZE_WORKGROUP = 512


def cycles_of(flags: str, operands: str) -> int:
    if extra := _EXTRA_CYCLES.search(flags):
        return 1 + int(extra[1])
    # Without a repeat, the first two sources' (r) bits hold the nop count. Varying fetches print them raw.
    return 1 + sum(weight for weight, source in zip((1, 2), operands.split(',')[1:]) if '(r)' in source)


def _main_program(lines: Sequence[str]) -> Iterator[tuple[int, str, str]]:
    """The cycle, flags and opcode of each instruction in the last program dumped.

    Counted as Mesa counts `inst`: with repeats and nops, without the preamble.
    """
    start = max(i for i, line in enumerate(lines) if line.startswith(_PROGRAM_START))
    cycles, in_preamble = 0, False
    for flags, opcode, operands in (match.groups('') for match in map(_INSTRUCTION.fullmatch, lines[start:]) if match):
        in_preamble |= opcode == 'shps'
        if not in_preamble:
            yield cycles, flags, opcode
            cycles += cycles_of(flags, operands)
        in_preamble &= opcode != 'shpe'


def count_cycles(lines: Sequence[str], until: Container[str]) -> int:
    """Cycles before the first of some opcodes, or 0 if there is none of them."""
    return next((cycle for cycle, _, opcode in _main_program(lines) if opcode in until), 0)


def _prefetch_stall(lines: Sequence[str]) -> int:
    """What the first (sy) would wait, were a prefetch a lookup in cycle 0. After another lookup, `systall` has that."""
    masks = [int(match[1], 16) for line in lines if (match := _PREFETCH.match(line))]
    for cycle, flags, opcode in _main_program(lines) if masks else ():
        if '(sy)' in flags:
            return max(_LOOKUP_CYCLES[max(masks).bit_length()] - cycle, 0)
        if _LOOKUP.match(opcode):
            break
    return 0


def _has_double_threadsize(gpu: int, stage: str, statistics: Statistics, lines: Sequence[str]) -> bool:
    """Mesa 25.0 does not print its choice, but does print all that the choice depends on."""
    generation = gpu // 100
    if stage == 'CL':
        sizes = [match for line in lines if (match := _WORKGROUP_SIZE.search(line))]
        invocations = (math.prod(map(int, sizes[-1].groups())) if sizes else 0) or math.inf
        if generation < 6:
            return invocations > _A5XX_SINGLE_SIZE_WORKGROUP
        if invocations <= _A6XX_WAVE_SIZE:
            return False

    registers = statistics['full']
    if generation >= 6:
        registers += (statistics['half'] + 1) // 2
        if statistics['waves'] == 0:  # the branch stack overflows
            return False
    return 2 * registers <= _REGISTERS_BY_GPU.get(gpu, _REGISTERS_BY_GENERATION[generation])


def _double_threadsize(target: str, stage: str, statistics: Statistics, lines: Sequence[str]) -> Statistics:
    if 'double-threadsize' in statistics:  # Turnip gives it
        return {}
    if stage not in _WIDE_STAGES:
        return {'double-threadsize': 0}
    stated = [match[1] == '1' for line in lines if (match := _STATED_THREADSIZE.match(line))]
    double = stated[-1] if stated else _has_double_threadsize(int(target[1:]), stage, statistics, lines)
    return {'double-threadsize': int(double)}


def measure(target: str, stage: str, statistics: Statistics, lines: Sequence[str]) -> Statistics:
    """`lines` is what Mesa printed while it compiled this shader."""
    if stage in _WIDE_STAGES and not any(line.startswith(_PROGRAM_START) for line in lines):
        return {}
    return {**_double_threadsize(target, stage, statistics, lines),
            'before-discard': count_cycles(lines, until=_DISCARDS) if stage in _WIDE_STAGES else 0,
            'prefetch-stall': _prefetch_stall(lines) if stage in _WIDE_STAGES else 0}
