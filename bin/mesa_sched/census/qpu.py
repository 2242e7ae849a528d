# SPDX-License-Identifier: MIT
"""The patterns of V3D code, from the text that V3D_DEBUG=qpu prints."""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

from . import patterns

_SWITCH_SLOTS = 2
_BRANCH_SLOTS = 3
_INSTRUCTION_BYTES = 8

# Opcodes that use the same part of the QPU in the same way. Any other is a class of its own.
_CLASSES = {opcode: name for name, opcodes in {
    'move': 'mov',
    'float move': 'fmov',
    'float arithmetic': 'fadd faddnf fsub fmin fmax fcmp fmul vfmin vfmax vfmul fround ftrunc ffloor fceil '
                        'ftoin ftoiz ftouz ftoc itof utof',
    'integer arithmetic': 'add sub vadd vsub min max umin umax shl shr asr ror and or xor not neg clz smul24',
    'packing': 'vfpack vpack v8pack v10pack v11fpack ftounorm16 ftosnorm16 vftounorm8 vftosnorm8 vftounorm10lo '
               'vftounorm10hi funpackunormlo funpackunormhi funpacksnormlo funpacksnormhi',
    'derivative': 'fdx fdy',
    'thread id': 'tidx eidx iid vdwwt sampid xcd ycd fxcd fycd revf',  # Mesa prints 4.2's iid as vdwwt
    'flag copy': 'vfla vflna vflb vflnb flafirst flnafirst',
    'sfu': 'recip rsqrt rsqrt2 exp log sin',
    'subgroup': 'ballot bcastf alleq allfeq rotq rot shuffle',
    'umul24': 'umul24 umul24_rtop0',
    'ldvpm': 'ldvpmv_in ldvpmv_out ldvpmd_in ldvpmd_out ldvpmp ldvpmg_in ldvpmg_out',
    'stvpm': 'stvpmv stvpmd stvpmp',
}.items() for opcode in opcodes.split()}
# These differ only in what they compute, so their neighbours in time see one class.
_ARITHMETIC = ('move', 'float move', 'float arithmetic', 'integer arithmetic', 'packing')

_PORTS = {port: f'{name} write' for name, ports in {
    'tmu parameter': 'tmut tmur tmui tmub tmudref tmuoff',
    'tmu data': 'tmud',
    'tmu lookup': 'tmus tmuscm tmusf tmuslod',
    'tmu address': 'tmua tmuau',
    'tmu config': 'tmuc',
    'tlb': 'tlb tlbu',
    'sync': 'sync syncb syncu',
    'unifa': 'unifa',
}.items() for port in ports.split()}
_PORTS_WITH_UNIFORM = ('tmuau', 'tlbu', 'syncu')

# For how many instructions a result may be on its way. Mesa gives ldvpm no latency, which is unproven.
_LATENCIES = {'sfu': 2, 'subgroup': 2, 'ldvpm': 2, 'ldvary coefficient': 2, 'setmsf': 2, 'unifa write': 4}

_BRANCH = re.compile(r'bu?(\.[a-z0-9]+)?([pq]?)\s+(-?\d+)')
_REGISTER = re.compile(r'rf?\d+')
_CONDITION = re.compile(r'\.if')
_FLAG_WRITE = re.compile(r'\.(push|and|nor)')


class _Access(NamedTuple):
    place: str  # a register, or state such as the flags
    by: str


class _Operation(NamedTuple):
    traits: list[str]
    reads: list[_Access]
    writes: list[_Access]
    patterns: list[str]


class _Instruction(NamedTuple):
    patterns: set[str]  # those that need no neighbour
    traits: set[str]
    reads: dict[str, set[str]]
    writes: dict[str, set[str]]
    offset: int | None = None  # of a branch's target, in instructions
    always: bool = False


def _file(register: str) -> str:
    return 'register' if register.startswith('rf') else 'accumulator'


def _alu(unit: str, text: str) -> _Operation:
    mnemonic, _, rest = text.partition(' ')
    opcode = mnemonic.partition('.')[0]
    operands = [operand.strip().partition('.')[0] for operand in rest.split(',') if operand.strip()]
    kind = _CLASSES.get(opcode, opcode)
    destination = operands.pop(0) if operands and kind != 'stvpm' else '-'
    role = 'arithmetic' if kind in _ARITHMETIC else kind
    port = _PORTS.get(destination)
    conditional, sets_flags = _CONDITION.search(mnemonic), _FLAG_WRITE.search(mnemonic)
    immediate = not all(map(_REGISTER.fullmatch, operands))

    reader = port or role
    op = _Operation([role], [_Access(operand, reader) for operand in operands if _REGISTER.fullmatch(operand)], [], [])
    if port:
        op.traits.append(port)
        op.traits.extend(['uniform word'] * (destination in _PORTS_WITH_UNIFORM))
        op.patterns.append(patterns.does(f'{kind} on the {unit} ALU as a {port}'))
        op.patterns.extend([patterns.does(f'conditional {port}')] * bool(conditional))
        op.patterns.extend([patterns.does(f'{port} that sets flags')] * bool(sets_flags))
        op.writes.extend([_Access('unifa', port)] * (destination == 'unifa'))
    elif destination != '-':
        op.writes.append(_Access(destination, f'conditional {role}' if conditional else role))
        op.patterns.append(patterns.does(f'{kind} on the {unit} ALU into {_file(destination)}s'))
    elif not sets_flags and kind not in ('stvpm', 'setmsf'):
        op.patterns.append(patterns.does(f'{kind} on the {unit} ALU into nothing'))
    if immediate:
        op.traits.append('immediate')
        op.patterns.append(patterns.does(f'{reader} with an immediate'))
    if conditional or kind == 'flag copy':
        op.traits.append('flag read')
        op.reads.append(_Access('flags', reader))
        op.patterns.append(patterns.does(f'conditional {kind} on the {unit} ALU'))
    if sets_flags:
        op.traits.append('flag write')
        op.writes.append(_Access('flags', 'flag write'))
        op.patterns.append(patterns.does(f'{kind} on the {unit} ALU that sets flags'))

    if kind in ('multop', 'umul24'):
        (op.writes if kind == 'multop' else op.reads).append(_Access('rtop', kind))
    if kind == 'setmsf':
        op.writes.append(_Access('sample mask', kind))
    elif kind in ('msf', 'subgroup', 'derivative') or port in ('tlb write', 'tmu lookup write', 'tmu address write'):
        op.reads.append(_Access('sample mask', reader))
    return op


def _signal(text: str, implicit: str) -> _Operation:
    name, _, destination = text.partition('.')
    op = _Operation([name], [], [], [])
    if name in ('ldunif', 'ldunifa'):
        op.writes.append(_Access(implicit, name))
    elif name == 'ldvary':
        op.writes.append(_Access(implicit, 'ldvary coefficient'))
    if name.startswith('ldunifa'):
        op.reads.append(_Access('unifa', 'ldunifa'))

    if _REGISTER.fullmatch(destination):
        op.writes.append(_Access(destination, name))
        op.patterns.append(patterns.does(f'{name} into {_file(destination)}s'))
    elif destination in _PORTS:
        op.traits.append(_PORTS[destination])
        op.patterns.append(patterns.does(f'{name} as a {_PORTS[destination]}'))
        op.writes.extend([_Access('unifa', 'unifa write')] * (destination == 'unifa'))
    return op


def _by_place(accesses: list[_Access]) -> dict[str, set[str]]:
    places: dict[str, set[str]] = {}
    for place, by in accesses:
        places.setdefault(place, set()).add(by)
    return places


@functools.lru_cache(maxsize=1 << 16)
def decode(text: str, implicit: str) -> _Instruction:
    if branch := _BRANCH.match(text):
        reads = {'flags': {'branch'}} if branch[1] else {}
        reads |= {'sample mask': {'branch'}} if branch[2] or (branch[1] or '').endswith(('p', 'q')) else {}
        return _Instruction(set(), {'branch'}, reads, {}, int(branch[3]) // _INSTRUCTION_BYTES, not branch[1])

    add, mul, *signals = (part.strip() for part in text.split(';'))
    ops = [_alu(unit, part) for unit, part in (('add', add), ('mul', mul)) if not part.startswith('nop')]
    ops += [_signal(part, implicit) for part in signals]
    writes = _by_place([access for op in ops for access in op.writes])
    return _Instruction(
        patterns.shared(op.traits for op in ops).union(*(op.patterns for op in ops)),
        {f'{_file(place)} write' for place in writes if _REGISTER.fullmatch(place)}.union(*(op.traits for op in ops)),
        _by_place([access for op in ops for access in op.reads]), writes)


def _slots(code: Sequence[_Instruction]) -> patterns.Found:
    """The last signal ends the thread. One straight after another marks that one as the last switch."""
    signals = [ip for ip, instruction in enumerate(code) if 'thrsw' in instruction.traits]
    places = [(signals[-1], 'thread end', range(_SWITCH_SLOTS + 1))] if signals else []
    places += [(ip, 'last switch' if ip + 1 in signals else 'switch', range(1, _SWITCH_SLOTS + 1))
               for ip in signals[:-1] if ip - 1 not in signals]
    places += [(ip, 'jump' if instruction.always else 'branch', range(1, _BRANCH_SLOTS + 1))
               for ip, instruction in enumerate(code) if instruction.offset is not None]

    for ip, name, distances in places:
        for distance in distances:
            for trait in code[ip + distance].traits:
                yield patterns.slot(f'{name} +{distance}', trait), ip + distance


def ways_after(code: Sequence[_Instruction], ip: int) -> list[tuple[int, bool]]:
    """Where the QPU may go after `ip`, and whether by a taken branch."""
    branch = code[ip - _BRANCH_SLOTS] if ip >= _BRANCH_SLOTS else None
    ways = [] if ip + 1 == len(code) or (branch and branch.always) else [(ip + 1, False)]
    return ways + [(ip + 1 + branch.offset, True)] if branch and branch.offset is not None else ways


def _uses(code: Sequence[_Instruction], start: int, place: str, producer: str) -> patterns.Found:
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
    implicit = 'r5' if target == 'v3d42' else 'rf0'
    # A uniform's description follows in brackets.
    code = [decode(line.partition('(')[0], implicit) for line in lines]
    yield from _slots(code)
    for ip, instruction in enumerate(code):
        for pattern in instruction.patterns:
            yield pattern, ip
        for place, producers in instruction.writes.items():
            for producer in producers:
                yield from _uses(code, ip, place, producer)
