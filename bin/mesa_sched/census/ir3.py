# SPDX-License-Identifier: MIT
"""The patterns of Adreno code, from the text that IR3_SHADER_DEBUG prints.

An ALU result arrives after a fixed number of cycles. Any other is in flight until an (ss) or an (sy).
"""

import copy
import functools
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..measure.figures_adreno import cycles_of
from . import patterns

# The longest that any reader waits for an ALU result, and one more to see the first read that is in time.
_ALU_LATENCY = 7
# From this distance on, a result in flight is described alike.
_FAR = 3
# How many instructions of a branch's target are read with what the branch left in flight.
_TARGET_REACH = 16
_FIRST_SHARED, _FIRST_SPECIAL = 48, 56

_CLASSES = {opcode: name for name, opcodes in {
    'branch': 'br brao braa brac bany ball brax getone getlast shps',
    'kill': 'kill demote',
    'end': 'end chmask chsh',
    'predication': 'predt predf prede',
    'move': 'mov cov mova mova1',
    'swap': 'swz gat sct',
    'varying': 'bary flat',
    'sfu': 'rcp rsq log2 exp2 sin cos sqrt hrsq hlog2 hexp2',
    'derivative': 'dsx dsy dsxpp dsypp',
    'texture': 'isam isaml isamm sam samb saml samgq samgp0 samgp1 samgp2 samgp3 getlod conv convm getsize getbuf '
               'getpos getinfo gather4r gather4g gather4b gather4a rgetpos rgetinfo',
    'lane exchange': 'brcst quad_shuffle shfl',
    'local load': 'ldl ldlw ldlv',
    'local store': 'stl stlw',
    'load': 'ldg ldp ldib ldgb ldc',
    'resource query': 'resinfo resbase',
    'store': 'stg stp stib stgb',
    'constant store': 'stc stsc',
    'barrier': 'bar fence ccinv',
    'lock': 'lock unlock',
    'wave id': 'getspid getwid getfiberid',
}.items() for opcode in opcodes.split()}
_OWN_CLASS = ('nop', 'jump', 'shpe', 'atomic', 'alias', 'movmsk', 'movs', 'raw')
_ALU = ('alu', 'move', 'swap', 'varying', 'movmsk', 'movs')
_NO_RESULT = ('nop', 'jump', 'branch', 'kill', 'end', 'predication', 'shpe', 'barrier', 'lock', 'local store',
              'store', 'constant store', 'raw')
_WAIT_FOR = {**dict.fromkeys(('sfu', 'local load', 'local atomic', 'resource query', 'wave id'), '(ss)'),
             **dict.fromkeys(('derivative', 'texture', 'load', 'atomic', 'lane exchange'), '(sy)')}
# Once a result has arrived, the sources that it came from have been read.
_WAITS = {'(ss)': {'ss'}, '(sy)': {'sy'}, 'either wait': {'ss', 'sy'}}
# The hardware reads their sources some time after they issue.
_READS_LATE = (*_WAIT_FOR, 'local store', 'store', 'constant store')
_FILLS_A_CYCLE = (*_ALU, 'nop', 'kill', 'predication', 'branch')
# Mesa may yet delete these when it counts delays, so they count for nothing.
_FILLS_NO_CYCLE = ('br', 'braa', 'brao')
_EXTRA_CYCLES = {'swz': 1, 'gat': 3, 'sct': 3}
# Branches are not among these: they have no delay slots.
_AFFECTS_NEXT = ('start', 'kill', 'predication', 'shpe')

# Mesa prints this operand as a full register whatever the type.
_SIZED_BY_TYPE = {'ldl': 0, 'ldlw': 0, 'ldlv': 0, 'stl': 1, 'stlw': 1, 'stp': 1}

_INSTRUCTION = re.compile(r'((?:\([\w.]+\) ?)*)([a-z]\w*)(\S*)\s*(.*)')
_LABEL = re.compile(r'(\w+):')
_TARGET = re.compile(r'(?<!\w)#([a-z]\w*|-?\d+)$')
# r63 stands for no register. (r) is the last of a source's modifiers.
_OPERAND = re.compile(r'(\(r\))?\b(h?)r(?!63\.)(\d+)\.([xyzw])|\bh?u?([ap][01]\.[xyzw])')
_CONDITION = re.compile(r'\bbr (!?)(p0\.[xyzw])')
_WRITE_MASK = re.compile(r'\(([xyzw]+)\)')
_COUNT = re.compile(r'\.([1-4])\b')


class _Register(NamedTuple):
    kind: str  # full, half, shared, predicate or address
    cells: tuple[str, ...]  # the storage that it covers


class _Cycle(NamedTuple):
    """One issue of an instruction, which a repeat has several of."""
    reads: list[_Register]
    writes: list[_Register]


class Instruction(NamedTuple):
    kind: str
    flags: frozenset[str]
    cycles: list[_Cycle]
    nops: int
    target: str | None
    opcode: str


class _Result(NamedTuple):
    producer: str
    size: str  # its register's kind
    issued: int
    cycle: int
    wait: str | None


@dataclass
class _Pipeline:
    """What is on its way at one point of the program."""
    cycle: int = 0  # counts only what fills a delay slot
    issued: int = 0
    results: dict[str, _Result] = field(default_factory=dict)
    late_reads: dict[str, _Result] = field(default_factory=dict)
    last_wait: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_WAITS, -1))
    special_writes: dict[str, int] = field(default_factory=dict)
    aliases: set[_Register] = field(default_factory=set)
    previous: str = 'start'
    regions: dict[str, int] = field(default_factory=dict)  # where each began
    other_arm: range = range(0)  # of a predicated if, while its else runs


def _register(match: re.Match[str], step: int, merged: bool) -> _Register:
    if name := match[5]:
        if name[0] == 'a':
            return _Register('address', (name,))
        return _Register('predicate', (f'p{"xyzw".index(name[-1]) + step}',))
    number = 4 * int(match[3]) + 'xyzw'.index(match[4]) + step
    shared = _FIRST_SHARED <= int(match[3]) < _FIRST_SPECIAL
    kind = 'shared' if shared else 'half' if match[2] else 'full'
    if not merged:
        return _Register(kind, (f'{match[2]}r{number}',))
    # Two half registers make a full one, counted from the start of their file.
    file, number = ('s', number - 4 * _FIRST_SHARED) if shared else ('r', number)
    return _Register(kind, (f'{file}{number}',) if match[2] else (f'{file}{2 * number}', f'{file}{2 * number + 1}'))


def _components(kind: str, modifiers: str, operands: list[str]) -> list[int]:
    """Which registers, from the one that it names, an instruction writes."""
    if mask := _WRITE_MASK.search(operands[0]):
        return ['xyzw'.index(letter) for letter in mask[1]]
    if kind not in ('load', 'local load'):
        return [0]
    count = _COUNT.search(modifiers)
    return list(range(int(count[1]) if count else int(operands[-1]) if operands[-1].strip().isdigit() else 1))


@functools.lru_cache(maxsize=1 << 16)
def decode(text: str, merged: bool) -> Instruction | None:
    if not (match := _INSTRUCTION.fullmatch(text)):
        return None
    prefix, opcode, modifiers, rest = match.groups()
    flags = {*re.findall(r'\w+', prefix), *['ei'] * ('(ei)' in rest)}
    nops = _EXTRA_CYCLES.get(opcode, cycles_of(prefix, rest) - 1)
    counts = {flag[:3]: int(flag[3]) for flag in flags if flag[:3] in ('rpt', 'nop')}
    kind = _CLASSES.get(opcode, opcode if opcode in _OWN_CLASS else 'alu')
    operands = rest.split(',')
    if opcode in _SIZED_BY_TYPE and re.match(r'\.[fsu](8|16)\b', modifiers):
        operands[_SIZED_BY_TYPE[opcode]] = re.sub(r'\br', 'hr', operands[_SIZED_BY_TYPE[opcode]])
    if kind == 'load' and '.k' in modifiers:
        kind = 'constant store'
    elif kind == 'atomic' and modifiers.endswith('.l'):
        kind = 'local atomic'

    written = 0 if kind in _NO_RESULT else {'swz': 2, 'sct': 4}.get(opcode, 1)
    sources = [found for operand in operands[written:] for found in _OPERAND.finditer(operand)]
    destinations = [found for operand in operands[:written] if (found := _OPERAND.search(operand))]
    # An indexed destination reads the address, and writes a register that the text does not tell.
    if written and '<' in operands[0]:
        sources, destinations = sources + destinations, []

    # Four instructions make one lookup with gradients, and two one fine derivative.
    if opcode in ('samgp0', 'samgp1', 'samgp2'):
        destinations = []
    elif opcode in ('dsxpp', 'dsypp') and modifiers.endswith('.p'):
        sources = destinations = []

    cycles = [_Cycle([_register(source, step * bool(source[1]), merged) for source in sources],
                     [_register(destination, step + component, merged) for destination in destinations
                      for component in _components(kind, modifiers, operands)])
              for step in range(1 + counts.get('rpt', 0))]
    if kind in _ALU and ('up0.' in operands[0] or any(register.kind == 'shared' for register in cycles[0].writes)):
        kind = f'scalar {kind}' if all(register.kind == 'shared' for register in cycles[0].reads) else kind
    target = _TARGET.search(rest)
    return Instruction(kind, frozenset(flag[:3] if flag[:3] in counts else flag for flag in flags), cycles,
                       0 if 'rpt' in counts else nops,
                       target[1] if target else None, opcode)


def _distance(pipeline: _Pipeline, result: _Result, flags: frozenset[str]) -> tuple[str, int | str] | None:
    """How a use stands to `result`, or None if that has arrived, or is for other threads."""
    if result.issued in pipeline.other_arm:
        return None
    if not result.wait:
        distance = pipeline.cycle - result.cycle
        return ('', distance) if distance <= _ALU_LATENCY else None
    if pipeline.last_wait[result.wait] > result.issued:
        return None
    distance = pipeline.issued - result.issued
    return (f' with {result.wait}' if flags & _WAITS[result.wait] else ' without a wait',
            distance if distance < _FAR else f'{_FAR} or more')


def _uses(pipeline: _Pipeline, instruction: Instruction, cycle: _Cycle, crossed: bool) -> set[str]:
    found = set()
    kind = instruction.kind + ' into nothing' * (instruction.kind == 'varying' and not cycle.writes)
    for verb, registers, earlier in (('reads', cycle.reads, pipeline.results),
                                     ('overwrites', cycle.writes, pipeline.results),
                                     ('overwrites', cycle.writes, pipeline.late_reads)):
        for register in registers:
            for cell in register.cells:
                if (result := earlier.get(cell)) and (stands := _distance(pipeline, result, instruction.flags)):
                    consumer = kind + stands[0] + ' at another size' * (register.kind != result.size)
                    found.add(patterns.timing(result.producer, consumer, verb, stands[1], crossed))
    return found


def _issue(pipeline: _Pipeline, kind: str, cycle: _Cycle) -> None:
    wait, scalar = _WAIT_FOR.get(kind), kind.startswith('scalar')
    for register in cycle.writes:
        special = register.kind not in ('full', 'half')
        result = _Result(f'{kind} into {register.kind} registers' if special else kind, register.kind, pipeline.issued,
                         pipeline.cycle, wait or ('(ss)' if scalar or register.kind == 'shared' else None))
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


def _without_aliases(pipeline: _Pipeline, kind: str, cycle: _Cycle) -> _Cycle:
    """An alias writes no register. It gives the next lookup something to read in place of one."""
    if kind == 'alias':
        pipeline.aliases.update(cycle.writes)
        return _Cycle(cycle.reads, [])
    if pipeline.aliases:
        cycle = _Cycle([register for register in cycle.reads if register not in pipeline.aliases], cycle.writes)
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
    for cycle in instruction.cycles:
        cycle = _without_aliases(pipeline, kind, cycle)
        found |= _uses(pipeline, instruction, cycle, crossed)
        _issue(pipeline, kind, cycle)
        pipeline.cycle += kind in _FILLS_A_CYCLE and instruction.opcode not in _FILLS_NO_CYCLE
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
    merged = int(target[1:]) >= 600
    code: list[Instruction] = []
    labels = {}
    always_taken = set()
    for before, line in itertools.pairwise(map(str.strip, ['', *lines])):
        if label := _LABEL.fullmatch(line):
            labels[label[1]] = len(code)
        elif instruction := decode(line, merged):
            if instruction.opcode == 'br' and _takes_the_rest(before, line):
                always_taken.add(len(code))
            code.append(instruction)
    while code and code[-1].kind == 'nop':  # padding, never executed
        code.pop()

    pipeline = _Pipeline()
    for ip, instruction in enumerate(code):
        yield from ((pattern, ip) for pattern in _step(pipeline, instruction, False))
        # In a long program some targets are printed as distances.
        if instruction.target and instruction.target.lstrip('-').isdigit():
            labels[instruction.target] = max(ip + int(instruction.target), 0)
        if instruction.target in labels:
            taken = _Pipeline(**{name: copy.copy(value) for name, value in vars(pipeline).items()})
            taken.regions.clear()
            for there in range(labels[instruction.target], len(code))[:_TARGET_REACH]:
                yield from ((pattern, there) for pattern in _step(taken, code[there], True))
                if code[there].target or code[there].kind == 'raw':
                    break
        # Mesa prints as `raw` what it cannot disassemble, which may hold any wait and any number of nops.
        if instruction.kind in ('jump', 'raw') or ip in always_taken:
            pipeline = _Pipeline(previous=instruction.kind, regions=pipeline.regions)
