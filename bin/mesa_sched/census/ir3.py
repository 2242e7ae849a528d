# SPDX-License-Identifier: MIT
"""The patterns of Adreno code.

An ALU result arrives after a fixed number of cycles. Any other is in flight until an (ss) or an (sy).
"""

import copy
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..isa.ir3 import ALU, Cycle, Instruction, read
from . import patterns

# The longest that any reader waits for an ALU result, and one more to see the first read that is in time.
_ALU_LATENCY = 7
# Theirs is a cycle less. The a702 is an a6xx.
_A7XX = range(710, 800)
# From this distance on, a result in flight is described alike.
_FAR = 3
# How many instructions of a branch's target are read with what the branch left in flight.
_TARGET_REACH = 16

_WAIT_FOR = {**dict.fromkeys(('sfu', 'local load', 'local atomic', 'resource query', 'wave id'), '(ss)'),
             **dict.fromkeys(('derivative', 'texture', 'load', 'atomic', 'lane exchange'), '(sy)')}
# Once a result has arrived, the sources that it came from have been read.
_WAITS = {'(ss)': {'ss'}, '(sy)': {'sy'}, 'either wait': {'ss', 'sy'}}
# The hardware reads their sources some time after they issue.
_READS_LATE = (*_WAIT_FOR, 'local store', 'store', 'constant store')
_FILLS_A_CYCLE = (*ALU, 'nop', 'kill', 'predication', 'branch')
# Mesa may yet delete these when it counts delays, so they count for nothing.
_FILLS_NO_CYCLE = ('br', 'braa', 'brao')
# Branches are not among these: they have no delay slots.
_AFFECTS_NEXT = ('start', 'kill', 'predication', 'shpe')

# These take one operand, and give one result, in each cycle.
_ONE_A_CYCLE = ('swz', 'gat', 'sct')
_THIRD_SOURCE_LATE = ('mad', 'madsh')

_CONDITION = re.compile(r'\bbr (!?)(p0\.[xyzw])')


class _Result(NamedTuple):
    producer: str
    size: str  # its register's kind
    issued: int
    cycle: int
    wait: str | None


@dataclass
class _Pipeline:
    """What is on its way at one point of the program."""
    latency: int  # from an ALU instruction until any other can read its result
    cycle: int = 0  # counts only what fills a delay slot
    issued: int = 0
    results: dict[str, _Result] = field(default_factory=dict)
    late_reads: dict[str, _Result] = field(default_factory=dict)
    last_wait: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_WAITS, -1))
    special_writes: dict[str, int] = field(default_factory=dict)
    aliases: set[tuple[str, ...]] = field(default_factory=set)
    previous: str = 'start'
    regions: dict[str, int] = field(default_factory=dict)  # where each began
    other_arm: range = range(0)  # of a predicated if, while its else runs


def _distance(pipeline: _Pipeline, result: _Result, flags: frozenset[str], lag: int,
              verb: str) -> tuple[str, int | str] | None:
    """How a use, `lag` cycles from now, stands to `result`; or None if that has arrived, or is for other threads."""
    if result.issued in pipeline.other_arm:
        return None
    if not result.wait:
        distance = pipeline.cycle + lag - result.cycle
        # The first read that is in time shows the latency. By then there is nothing for a write to overtake.
        return ('', distance) if distance <= pipeline.latency - (verb != 'reads') else None
    if pipeline.last_wait[result.wait] > result.issued:
        return None
    distance = pipeline.issued - result.issued
    return (f' with {result.wait}' if flags & _WAITS[result.wait] else ' without a wait',
            distance if distance < _FAR else f'{_FAR} or more')


def _uses(pipeline: _Pipeline, instruction: Instruction, cycle: Cycle, lag: int, crossed: bool) -> set[str]:
    found = set()
    kind = instruction.kind + ' into nothing' * (instruction.kind == 'varying' and not cycle.writes)
    for verb, registers, earlier in (('reads', cycle.reads, pipeline.results),
                                     ('overwrites', cycle.writes, pipeline.results),
                                     ('overwrites', cycle.writes, pipeline.late_reads)):
        for register in registers:
            later = lag + register.position * (instruction.opcode in _ONE_A_CYCLE)
            for result in filter(None, map(earlier.get, register.cells)):
                if stands := _distance(pipeline, result, instruction.flags, later, verb):
                    is_late = (instruction.opcode in _THIRD_SOURCE_LATE and verb == 'reads' and register.position == 2
                               and not result.wait)
                    consumer = ('late source of mad' if is_late else kind) + stands[0]
                    consumer += ' at another size' * (register.kind != result.size)
                    found.add(patterns.timing(result.producer, consumer, verb, stands[1], crossed))
    return found


def _issue(pipeline: _Pipeline, instruction: Instruction, cycle: Cycle) -> None:
    kind = instruction.kind
    wait, scalar = _WAIT_FOR.get(kind), kind.startswith('scalar')
    for register in cycle.writes:
        special = register.kind not in ('full', 'half')
        result = _Result(f'{kind} into {register.kind} registers' if special else kind, register.kind, pipeline.issued,
                         pipeline.cycle + register.position,
                         wait or ('(ss)' if scalar or register.kind == 'shared' else None))
        for cell in register.cells:
            pipeline.results[cell] = result
            pipeline.late_reads.pop(cell, None)
        if register.kind in ('address', 'predicate'):
            pipeline.special_writes[register.kind] = pipeline.cycle
    if kind in _READS_LATE:
        for register in cycle.reads:
            source = _Result(f'source of {kind}', register.kind, pipeline.issued, pipeline.cycle,
                             'either wait' if wait == '(sy)' or kind == 'local atomic' else '(ss)')
            pipeline.late_reads |= dict.fromkeys(register.cells, source)


def _without_aliases(pipeline: _Pipeline, kind: str, cycle: Cycle) -> Cycle:
    """An alias writes no register. It gives the next lookup something to read in place of one."""
    if kind == 'alias':
        pipeline.aliases.update(register.cells for register in cycle.writes)
        return Cycle(cycle.reads, [])
    if pipeline.aliases:
        cycle = Cycle([register for register in cycle.reads if register.cells not in pipeline.aliases], cycle.writes)
        pipeline.aliases.clear()
    return cycle


def _places(pipeline: _Pipeline, instruction: Instruction) -> set[str]:
    kind = instruction.kind
    found = {patterns.slot(region, kind) for region in pipeline.regions}
    found |= {patterns.slot(f'{register} delay', kind) for register, written in pipeline.special_writes.items()
              if pipeline.cycle - written < _ALU_LATENCY}
    if pipeline.previous == 'barrier':
        waits = ''.join(f'({flag})' for flag in ('ss', 'sy') if flag in instruction.flags)
        found.add(patterns.slot('barrier +1', f'{kind} with {waits or "no wait"}'))
    elif pipeline.previous in _AFFECTS_NEXT:
        found.add(patterns.slot(f'{pipeline.previous} +1', kind))
    if kind == 'end':
        found.add(patterns.slot('end -1', pipeline.previous))
    return found


def _step(pipeline: _Pipeline, instruction: Instruction, crossed: bool) -> set[str]:
    kind = instruction.kind
    found = _places(pipeline, instruction)
    found |= patterns.shared([[kind], [f'({flag})' for flag in instruction.flags]])

    pipeline.issued += 1
    fills = kind in _FILLS_A_CYCLE and instruction.opcode not in _FILLS_NO_CYCLE
    for step, cycle in enumerate(instruction.cycles):
        cycle = _without_aliases(pipeline, kind, cycle)
        # A repeat that fills no delay slot of another instruction still takes its own operands a cycle apart.
        found |= _uses(pipeline, instruction, cycle, 0 if fills else step, crossed)
        _issue(pipeline, instruction, cycle)
        pipeline.cycle += fills
    pipeline.cycle += instruction.nops
    pipeline.last_wait |= {wait: pipeline.issued for wait, flags in _WAITS.items() if flags & instruction.flags}
    pipeline.previous = kind

    if instruction.opcode in ('predt', 'predf'):
        first_arm = pipeline.regions.setdefault('predicated code', pipeline.issued)
        pipeline.other_arm = range(first_arm, pipeline.issued)
    elif instruction.opcode == 'prede':
        pipeline.regions.pop('predicated code', None)
        pipeline.other_arm = range(0)
    elif instruction.opcode == 'shps':
        pipeline.regions['preamble'] = pipeline.issued
    elif instruction.opcode == 'shpe':
        pipeline.regions.pop('preamble', None)
    return found


def _takes_the_rest(first: str, second: str) -> bool:
    """Whether `second` is a branch that every thread takes which `first` did not."""
    one, other = _CONDITION.search(first), _CONDITION.search(second)
    return bool(one and other and one[1] != other[1] and one[2] == other[2])


def find(lines: Sequence[str], target: str) -> patterns.Found:
    listed = read(lines, target)
    code = [line.decoded for line in listed]
    always_taken = {ip for ip, line in enumerate(listed)
                    if ip and not line.labelled and _takes_the_rest(listed[ip - 1].text, line.text)}
    while code and code[-1].kind == 'nop':  # padding, never executed
        code.pop()

    pipeline = _Pipeline(_ALU_LATENCY - (int(target[1:]) in _A7XX))
    for ip, instruction in enumerate(code):
        yield from ((pattern, ip) for pattern in _step(pipeline, instruction, False))
        if (destination := listed[ip].target) is not None:
            taken = _Pipeline(**{name: copy.copy(value) for name, value in vars(pipeline).items()})
            taken.regions.clear()
            for there in range(destination, len(code))[:_TARGET_REACH]:
                yield from ((pattern, there) for pattern in _step(taken, code[there], True))
                if code[there].target or code[there].kind == 'raw':
                    break
        # Mesa prints as `raw` what it cannot disassemble, which may hold any wait and any number of nops.
        if instruction.kind in ('jump', 'raw') or ip in always_taken:
            pipeline = _Pipeline(pipeline.latency, previous=instruction.kind, regions=pipeline.regions)
