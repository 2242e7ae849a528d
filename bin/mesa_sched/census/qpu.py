# SPDX-License-Identifier: MIT
"""The patterns of V3D code."""

import functools
from collections.abc import Iterator, Sequence

from ..isa.qpu import BRANCH_SLOTS, REGISTER, SWITCH_SLOTS, Instruction, Operation, file_of, read, ways_after
from . import patterns

# For how many instructions a result may be on its way. Mesa gives none to ldvpm, nor to the implicit write
# of rf0, which has a path of its own.
_LATENCIES = {'sfu': 2, 'subgroup': 2, 'ldvpm': 2, 'ldvary coefficient': 2, 'ldunif': 2, 'ldunifa': 2, 'setmsf': 2,
              'unifa write': 4}


def _deeds(op: Operation) -> Iterator[str]:
    doer = op.opcode if op.unit == 'signal' else f'{op.kind} on the {op.unit} ALU'
    if op.port:
        yield f'{doer} as a {op.port}'
        if op.conditional:
            yield f'conditional {op.port}'
        if op.sets_flags:
            yield f'{op.port} that sets flags'
    elif REGISTER.fullmatch(op.destination) or (op.unit != 'signal' and op.destination != '-'):
        yield f'{doer} into {file_of(op.destination)}s'
    elif op.unit in ('add', 'mul') and not op.sets_flags and op.kind not in ('stvpm', 'setmsf'):
        yield f'{doer} into nothing'
    if 'immediate' in op.traits:
        yield f'{op.port or op.role} with an immediate'
    if 'flag read' in op.traits:
        yield f'conditional {doer}'
    if op.sets_flags:
        yield f'{doer} that sets flags'


@functools.lru_cache(maxsize=1 << 16)
def _alone(instruction: Instruction) -> set[str]:
    """The patterns that need no neighbour."""
    return (patterns.shared(op.traits for op in instruction.operations)
            | {patterns.does(deed) for op in instruction.operations for deed in _deeds(op)})


def _slots(code: Sequence[Instruction]) -> patterns.Found:
    """The last signal ends the thread. One straight after another marks that one as the last switch."""
    signals = [ip for ip, instruction in enumerate(code) if 'thrsw' in instruction.traits]
    places = [(signals[-1], 'thread end', range(SWITCH_SLOTS + 1))] if signals else []
    places += [(ip, 'last switch' if ip + 1 in signals else 'switch', range(1, SWITCH_SLOTS + 1))
               for ip in signals[:-1] if ip - 1 not in signals]
    places += [(ip, 'jump' if instruction.always else 'branch', range(1, BRANCH_SLOTS + 1))
               for ip, instruction in enumerate(code) if instruction.offset is not None]

    for ip, name, distances in places:
        for distance in distances:
            for trait in code[ip + distance].traits:
                yield patterns.slot(f'{name} +{distance}', trait), ip + distance


def _uses(code: Sequence[Instruction], start: int, place: str, producer: str) -> patterns.Found:
    """What touches a result before its latency has passed, on each way from `start`."""
    producer = producer.removeprefix('conditional ')
    ways = [(start, False)]
    for distance in range(1, _LATENCIES.get(producer, 1) + 1):
        reached = [(ip, crossed or taken) for last, crossed in ways for ip, taken in ways_after(code, last)]
        ways = []
        for ip, crossed in reached:
            readers, writers = code[ip].reads.get(place, ()), code[ip].writes.get(place, ())
            for consumer in readers:
                yield patterns.timing(producer, consumer, 'reads', distance, crossed), ip
            for consumer in writers:
                verb = 'overwrites, beside a read of' if readers else 'overwrites'
                yield patterns.timing(producer, consumer, verb, distance, crossed), ip
            # A read waits for the result, so nothing after it can be early. The coefficient has no such wait.
            if not (readers or writers) or producer == 'ldvary coefficient':
                ways.append((ip, crossed))


def find(lines: Sequence[str], target: str) -> patterns.Found:
    code = read(lines, target)
    yield from _slots(code)
    for ip, instruction in enumerate(code):
        for pattern in _alone(instruction):
            yield pattern, ip
        for place, producers in instruction.writes.items():
            for producer in producers:
                yield from _uses(code, ip, place, producer)
