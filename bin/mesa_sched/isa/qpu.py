# SPDX-License-Identifier: MIT
"""V3D code, from the text that V3D_DEBUG=qpu prints."""

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

SWITCH_SLOTS = 2
BRANCH_SLOTS = 3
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

REGISTER = re.compile(r'rf?\d+')
_BRANCH = re.compile(r'(bu?)(\.[a-z0-9]+)?([pq]?)\s+(-?\d+)')
_FLAG_WRITE = re.compile(r'\.(push|and|nor)')


class Operation(NamedTuple):
    unit: str  # add, mul, signal or branch
    opcode: str
    destination: str = '-'  # a register, a port or nothing
    sources: Sequence[str] = ()
    conditional: bool = False
    sets_flags: bool = False

    @property
    def kind(self) -> str:
        return _CLASSES.get(self.opcode, self.opcode)

    @property
    def role(self) -> str:
        return 'arithmetic' if self.kind in _ARITHMETIC else self.kind

    @property
    def port(self) -> str | None:
        return _PORTS.get(self.destination)

    @property
    def traits(self) -> set[str]:
        optional = {'uniform word': self.unit != 'signal' and self.destination in _PORTS_WITH_UNIFORM,
                    'immediate': not all(map(REGISTER.fullmatch, self.sources)),
                    'flag read': self.conditional or self.kind == 'flag copy', 'flag write': self.sets_flags}
        return {self.role, self.port or self.role, *(trait for trait, held in optional.items() if held)}


@dataclass(frozen=True, eq=False)
class Instruction:
    operations: list[Operation]  # without nops
    traits: set[str]
    reads: dict[str, set[str]]  # each register, or state such as the flags, and what reads it
    writes: dict[str, set[str]]
    offset: int | None = None  # of a branch's target, in instructions
    always: bool = False


def file_of(register: str) -> str:
    return 'register' if register.startswith('rf') else 'accumulator'


def _alu(unit: str, text: str) -> Operation:
    mnemonic, _, rest = text.partition(' ')
    operands = [operand.strip().partition('.')[0] for operand in rest.split(',') if operand.strip()]
    destination = operands.pop(0) if operands and not mnemonic.startswith('stvpm') else '-'
    return Operation(unit, mnemonic.partition('.')[0], destination, operands, '.if' in mnemonic,
                     bool(_FLAG_WRITE.search(mnemonic)))


def _reads(op: Operation) -> Iterator[tuple[str, str]]:
    reader = op.port or op.role
    yield from ((source, reader) for source in op.sources if REGISTER.fullmatch(source))
    if op.unit == 'signal':
        if op.opcode.startswith('ldunifa'):
            yield 'unifa', 'ldunifa'
        return
    if 'flag read' in op.traits:
        yield 'flags', reader
    if op.kind == 'umul24':
        yield 'rtop', op.kind
    if op.kind in ('msf', 'subgroup', 'derivative') or op.port in ('tlb write', 'tmu lookup write',
                                                                   'tmu address write'):
        yield 'sample mask', reader


def _writes(op: Operation, implicit: str) -> Iterator[tuple[str, str]]:
    if op.destination == 'unifa':
        yield 'unifa', 'unifa write'
    elif op.destination != '-' and not op.port:
        yield op.destination, 'conditional ' * op.conditional + op.role
    if op.sets_flags:
        yield 'flags', 'flag write'
    unnamed = {'multop': 'rtop', 'setmsf': 'sample mask', 'ldunif': implicit, 'ldunifa': implicit, 'ldvary': implicit}
    if op.kind in unnamed:
        yield unnamed[op.kind], 'ldvary coefficient' if op.kind == 'ldvary' else op.kind


def _by_place(accesses: Iterator[tuple[str, str]]) -> dict[str, set[str]]:
    places: dict[str, set[str]] = {}
    for place, by in accesses:
        places.setdefault(place, set()).add(by)
    return places


@functools.lru_cache(maxsize=1 << 16)
def _decode(text: str, implicit: str) -> Instruction:
    if branch := _BRANCH.match(text):
        reads = {'flags': {'branch'}} if branch[2] else {}
        reads |= {'sample mask': {'branch'}} if branch[3] or (branch[2] or '').endswith(('p', 'q')) else {}
        return Instruction([Operation('branch', branch[1])], {'branch'}, reads, {},
                           int(branch[4]) // _INSTRUCTION_BYTES, not branch[2])

    add, mul, *signals = (part.strip() for part in text.split(';'))
    ops = [_alu(unit, part) for unit, part in (('add', add), ('mul', mul)) if not part.startswith('nop')]
    ops += [Operation('signal', part.partition('.')[0], part.partition('.')[2] or '-') for part in signals]
    writes = _by_place(access for op in ops for access in _writes(op, implicit))
    files = {f'{file_of(place)} write' for place in writes if REGISTER.fullmatch(place)}
    return Instruction(ops, files.union(*(op.traits for op in ops)),
                       _by_place(access for op in ops for access in _reads(op)), writes)


def read(lines: Sequence[str], target: str) -> list[Instruction]:
    # A uniform's description follows in brackets.
    return [_decode(line.partition('(')[0], 'r5' if target == 'v3d42' else 'rf0') for line in lines]


def has_counts(lines: Sequence[str], statistics: Mapping[str, int]) -> bool:
    """Every strategy that allocates registers is dumped, and the one kept need not be the last."""
    return (len(lines) == statistics['inst']
            and sum(line.split() == ['nop', ';', 'nop'] for line in lines) == statistics['nops'])


def early_reads(code: Sequence[Instruction], kinds: Sequence[str] = ('sfu', 'subgroup')) -> list[int]:
    """The instructions that read such a result from the one just before them. By default, the SFU's, which stall."""
    return [ip for ip in range(1, len(code))
            if any(op.kind in kinds and op.destination in code[ip].reads for op in code[ip - 1].operations)]


def ways_after(code: Sequence[Instruction], ip: int) -> list[tuple[int, bool]]:
    """Where the QPU may go after `ip`, and whether by a taken branch."""
    branch = code[ip - BRANCH_SLOTS] if ip >= BRANCH_SLOTS else None
    ways = [] if ip + 1 == len(code) or (branch and branch.always) else [(ip + 1, False)]
    return ways + [(ip + 1 + branch.offset, True)] if branch and branch.offset is not None else ways
