# SPDX-License-Identifier: MIT
"""Adreno code, from the text that IR3_SHADER_DEBUG prints."""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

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
ALU = ('alu', 'move', 'swap', 'varying', 'movmsk', 'movs')
_NO_RESULT = ('nop', 'jump', 'branch', 'kill', 'end', 'predication', 'shpe', 'barrier', 'lock', 'local store',
              'store', 'constant store', 'raw')
_EXTRA_CYCLES = {'swz': 1, 'gat': 3, 'sct': 3}
# Mesa's estimates, from soft_sy_delay(): by whether the wave is double-size, then by the result's components.
TEXTURE_CYCLES = {False: (51, 53, 62, 64), True: (29, 30, 38, 39)}
_SFU_CYCLES, _SHARED_CYCLES = 10, 6  # from soft_ss_delay()

# Mesa prints this operand as a full register whatever the type.
_SIZED_BY_TYPE = {'ldl': 0, 'ldlw': 0, 'ldlv': 0, 'stl': 1, 'stlw': 1, 'stp': 1}

_INSTRUCTION = re.compile(r'((?:\([\w.]+\) ?)*)([a-z]\w*)(\S*)\s*(.*)')
_LABEL = re.compile(r'(\w+):')
_TARGET = re.compile(r'(?<!\w)#([a-z]\w*|-?\d+)$')
# r63 stands for no register. Of a source's modifiers, only (last) may follow (r).
_OPERAND = re.compile(r'(\(r\)(?:\(last\))?)?\b(h?)r(?!63\.)(\d+)\.([xyzw])|\bh?u?([ap][01]\.[xyzw])')
_WRITE_MASK = re.compile(r'\(([xyzw]+)\)')
_COUNT = re.compile(r'\.([1-4])\b')


class Register(NamedTuple):
    kind: str  # full, half, shared, predicate or address
    cells: tuple[str, ...]  # the storage that it covers
    position: int = 0  # among the instruction's sources, or among its destinations


class Cycle(NamedTuple):
    """One issue of an instruction, which a repeat has several of."""
    reads: list[Register]
    writes: list[Register]


class Instruction(NamedTuple):
    kind: str
    flags: frozenset[str]
    cycles: list[Cycle]
    nops: int
    target: str | None
    opcode: str
    modifiers: str  # what follows the opcode, from its dot

    @property
    def duration(self) -> int:
        """In cycles, as Mesa counts `inst`."""
        return len(self.cycles) + self.nops


class Line(NamedTuple):
    number: int  # in the listing
    text: str
    decoded: Instruction
    labelled: bool
    target: int | None = None  # of a branch, by position among the instructions


class Wait(NamedTuple):
    left: int = 0  # in slots
    producer: str = ''


def has_merged_registers(target: str) -> bool:
    return int(target[1:]) >= 600


def _register(match: re.Match[str], position: int, step: int, merged: bool) -> Register:
    if name := match[5]:
        if name[0] == 'a':
            return Register('address', (name,), position)
        return Register('predicate', (f'p{"xyzw".index(name[-1]) + step}',), position)
    number = 4 * int(match[3]) + 'xyzw'.index(match[4]) + step
    shared = _FIRST_SHARED <= int(match[3]) < _FIRST_SPECIAL
    kind = 'shared' if shared else 'half' if match[2] else 'full'
    if not merged:
        return Register(kind, (f'{match[2]}r{number}',), position)
    # Two half registers make a full one, counted from the start of their file.
    file, number = ('s', number - 4 * _FIRST_SHARED) if shared else ('r', number)
    halves = (number,) if match[2] else (2 * number, 2 * number + 1)
    return Register(kind, tuple(f'{file}{half}' for half in halves), position)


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
    flags = {*re.findall(r'\w+', prefix), *(flag for flag in ('ei', 'sat') if f'({flag})' in rest)}
    counts = {flag[:3]: int(flag[3]) for flag in flags if flag[:3] in ('rpt', 'nop')}
    kind = _CLASSES.get(opcode, opcode if opcode in _OWN_CLASS else 'alu')
    operands = rest.split(',')
    # Without a repeat, the first two sources' (r) bits hold the nop count. Varying fetches print them raw.
    raw_nops = sum(weight for weight, source in zip((1, 2), operands[1:]) if '(r)' in source)
    nops = 0 if 'rpt' in counts else _EXTRA_CYCLES.get(opcode, counts.get('nop', raw_nops))
    if opcode in _SIZED_BY_TYPE and re.match(r'\.[fsu](8|16)\b', modifiers):
        operands[_SIZED_BY_TYPE[opcode]] = re.sub(r'\br', 'hr', operands[_SIZED_BY_TYPE[opcode]])
    if kind == 'load' and '.k' in modifiers:
        kind = 'constant store'
    elif kind == 'atomic' and modifiers.endswith('.l'):
        kind = 'local atomic'

    written = 0 if kind in _NO_RESULT else {'swz': 2, 'sct': 4}.get(opcode, 1)
    sources = [(found, position) for position, operand in enumerate(operands[written:])
               for found in _OPERAND.finditer(operand)]
    destinations = [(found, position) for position, operand in enumerate(operands[:written])
                    if (found := _OPERAND.search(operand))]
    # An indexed destination reads the address, and writes a register that the text does not tell.
    if written and '<' in operands[0]:
        sources, destinations = sources + destinations, []

    # Four instructions make one lookup with gradients, and two one fine derivative.
    if opcode in ('samgp0', 'samgp1', 'samgp2'):
        destinations = []
    elif opcode in ('dsxpp', 'dsypp') and modifiers.endswith('.p'):
        sources = destinations = []

    cycles = [Cycle([_register(source, position, step * bool(source[1]), merged) for source, position in sources],
                    [_register(destination, position, step + component, merged)
                     for destination, position in destinations
                     for component in _components(kind, modifiers, operands)])
              for step in range(1 + counts.get('rpt', 0))]
    is_uniform = 'up0.' in operands[0] or (opcode.startswith('mova') and modifiers == '.u')
    if kind in ALU and (is_uniform or any(register.kind == 'shared' for register in cycles[0].writes)):
        if all(register.kind in ('shared', 'address') for register in cycles[0].reads):
            kind = f'scalar {kind}'
    target = _TARGET.search(rest)
    return Instruction(kind, frozenset(flag[:3] if flag[:3] in counts else flag for flag in flags), cycles, nops,
                       target[1] if target else None, opcode, modifiers)


def read(listing: Sequence[str], target: str) -> list[Line]:
    code: list[Line] = []
    labels: dict[str, int] = {}
    labelled = -1
    for number, text in enumerate(map(str.strip, listing)):
        if label := _LABEL.fullmatch(text):
            labelled = labels[label[1]] = len(code)
        elif decoded := decode(text, has_merged_registers(target)):
            code.append(Line(number, text, decoded, labelled == len(code)))

    for position, line in enumerate(code):
        if name := line.decoded.target:
            # In a long program some targets are printed as distances.
            code[position] = line._replace(target=labels.get(name) if name[0].isalpha()
                                           else max(position + int(name), 0))
    return code


def main_program(listing: Sequence[str], target: str) -> list[Line]:
    """Without the preamble, which runs once a draw and which Mesa does not count."""
    code = read(listing, target)
    opcodes = [line.decoded.opcode for line in code]
    if 'shpe' not in opcodes:
        return code
    start, end = opcodes.index('shps'), opcodes.index('shpe') + 1
    return [line._replace(target=line.target - (end - start)) if line.target and line.target >= end else line
            for line in code[:start] + code[end:]]


def successors(lines: Sequence[Line], position: int) -> list[int]:
    """A thread runs one arm of a predicated if, as though it had branched."""
    each, target = lines[position].decoded, lines[position].target
    if each.opcode in ('predt', 'predf'):
        marks = [at for at, line in enumerate(lines) if line.decoded.kind == 'predication']
        index = marks.index(position)
        following = marks[index + 1:][:1]
        if index and lines[marks[index - 1]].decoded.opcode != 'prede':
            return following
        return [position + 1, *(at + 1 for at in following)]
    return [position + 1] * (each.kind != 'jump') + ([] if target is None else [target])


def _latencies(line: Line, double: bool) -> dict[str, int]:
    """By the wait that its result needs."""
    each, found = line.decoded, {}
    written = each.cycles[0].writes
    if each.kind in ('sfu', 'local load'):
        found['ss'] = _SFU_CYCLES
    elif each.opcode == 'shfl' or 'up0.' in line.text or any(register.kind == 'shared' for register in written):
        found['ss'] = _SHARED_CYCLES

    mask = re.search(r'\(([xyzw]+)\)', line.text)
    components = 1 + 'xyzw'.index(mask[1][-1]) if mask else max(len(written), 1)
    components += 'atomic.b.' in line.text  # its result shares a vector with its operand
    if each.kind == 'load' and each.opcode == 'ldc':
        found['sy'] = (21 + 8 * components) // 2 if double else 18 + 4 * components
    elif each.kind in ('texture', 'derivative', 'lane exchange') and each.opcode != 'shfl':
        found['sy'] = TEXTURE_CYCLES[double][components - 1]
    elif each.kind in ('load', 'atomic', 'local atomic'):
        found['sy'] = (172 + components) // 2 if double else 109 + components
    return found


def stalls(lines: Sequence[Line], double: bool, across_blocks: bool) -> Iterator[dict[str, Wait]]:
    """Each instruction's, by flag, as ir3_collect_info() counts them: what is left of the latest result of its kind."""
    at_rest = {'ss': Wait(), 'sy': Wait()}
    branches = [at for at, line in enumerate(lines) if line.decoded.target or line.decoded.kind == 'predication']
    labels = [at for at, line in enumerate(lines) if line.labelled]
    block_starts = {*labels, *(at + 1 for at in branches), len(lines) - 1}  # `end` has a block to itself
    arriving = {0: at_rest}
    for position, line in enumerate(lines):
        waits = arriving.pop(position, at_rest) if across_blocks or position not in block_starts else at_rest
        stalled = {flag: wait for flag, wait in waits.items() if wait.left and flag in line.decoded.flags}
        yield stalled
        latencies = _latencies(line, double)
        if latencies or waits != at_rest:
            waits = {flag: Wait(latencies[flag], line.decoded.opcode) if flag in latencies else
                     Wait() if flag in stalled or left <= line.decoded.duration else
                     Wait(left - line.decoded.duration, producer) for flag, (left, producer) in waits.items()}
            for successor in successors(lines, position):
                earlier = arriving.get(successor, at_rest)
                arriving[successor] = {flag: max(wait, earlier[flag]) for flag, wait in waits.items()}
