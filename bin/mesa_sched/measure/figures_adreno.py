# SPDX-License-Identifier: MIT
"""Adreno's figures, from what IR3_SHADER_DEBUG prints. See docs/measuring.md."""

import math
import re
from collections.abc import Callable, Iterator, Sequence

from ..isa import ir3, listings
from . import estimate
from .log import Statistics

_WORKGROUP_SIZE = re.compile(r'workgroup[_-]size: (\d+), (\d+), (\d+)')
_PREFETCH = re.compile(r'@tex.* wrmask=0x(\w)')
_LOOKUP = re.compile(r'i?sam|gather|get(size|buf|lod|info)|ds[xy]|ld(g|ib|c|p)|atomic')
_STATED_THREADSIZE = re.compile(r';.* (\d) double_threadsize')

# The register file, in vec4s for each fibre of a single-size wave.
_REGISTERS_BY_GENERATION = {3: 96, 4: 48, 5: 48, 6: 96, 7: 96}
_REGISTERS_BY_GPU = {650: 64, 660: 64, 690: 64}
_WITHOUT_DOUBLE_SIZE = (610, 702)
_WITH_ONE_PORT = ('a610', 'a702')
_A6XX_WAVE_SIZE = 64
_A5XX_SINGLE_SIZE_WORKGROUP = 512


def cycles_until(lines: Sequence[ir3.Line], is_wanted: Callable[[ir3.Instruction], object]) -> int:
    """Counted as Mesa counts `inst`. 0 if there is no such instruction."""
    position = next((position for position, line in enumerate(lines) if is_wanted(line.decoded)), 0)
    return sum(line.decoded.duration for line in lines[:position])


def _prefetch_stall(lines: Sequence[ir3.Line], remarks: Sequence[str]) -> int:
    """What the first (sy) would wait, were a prefetch a lookup in cycle 0. After another lookup, `systall` has that."""
    masks = [int(match[1], 16) for line in remarks if (match := _PREFETCH.match(line))]
    first = next((line for line in lines if 'sy' in line.decoded.flags or _LOOKUP.match(line.decoded.opcode)), None)
    if not (masks and first and 'sy' in first.decoded.flags):
        return 0
    latency = ir3.TEXTURE_CYCLES[True][max(masks).bit_length() - 1]
    return max(latency - cycles_until(lines, lambda each: 'sy' in each.flags), 0)


def _has_double_threadsize(gpu: int, stage: str, statistics: Statistics, lines: Sequence[str]) -> bool:
    """Mesa 25.0 does not print its choice, but does print all that the choice depends on."""
    generation = gpu // 100
    if gpu in _WITHOUT_DOUBLE_SIZE:
        return False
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


def _is_double(target: str, stage: str, statistics: Statistics, context: Sequence[str]) -> bool:
    if 'double-threadsize' in statistics or stage not in estimate.WIDE_STAGES:  # Turnip gives it
        return bool(statistics.get('double-threadsize'))
    stated = [match[1] == '1' for line in context if (match := _STATED_THREADSIZE.match(line))]
    return stated[-1] if stated else _has_double_threadsize(int(target[1:]), stage, statistics, context)


def _work(lines: Sequence[ir3.Line], double: bool) -> Iterator[estimate.Work]:
    """Unlike Mesa's counts, a wait goes on into the next block, and is that of the wave's real size."""
    for line, stalls in zip(lines, ir3.stalls(lines, double, across_blocks=True)):
        each, first = line.decoded, line.decoded.cycles[0]
        issue = 0 if each.kind == 'nop' else each.duration if each.kind == 'swap' else len(each.cycles)
        is_half = (each.kind == 'alu' and each.modifiers.startswith('.f')
                   and all(register.kind == 'half' for register in (*first.reads, *first.writes)))
        short, long = (stalls[flag].left if flag in stalls else 0 for flag in ('ss', 'sy'))
        yield estimate.Work(issue, issue * is_half, each.duration - issue + short, long * (1 + double))


def measure(target: str, stage: str, statistics: Statistics, printed: listings.Printed) -> Statistics:
    lines = ir3.main_program(printed.code, target)
    double = _is_double(target, stage, statistics, printed.context)
    back_edges = [range(line.target, position + 1) for position, line in enumerate(lines)
                  if line.target is not None and line.target <= position]
    return {**({} if 'double-threadsize' in statistics else {'double-threadsize': int(double)}),
            'ports': 1 if target in _WITH_ONE_PORT else estimate.PORTS,
            'before-discard': cycles_until(lines, lambda each: each.kind == 'kill'),
            'prefetch-stall': _prefetch_stall(lines, printed.remarks),
            **estimate.figures(list(_work(lines, double)), back_edges, printed.context)}
