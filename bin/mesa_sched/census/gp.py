# SPDX-License-Identifier: MIT
"""The patterns of Mali GP code, from the text that LIMA_DEBUG=gp prints.

A result has no register. The text names it ^N, and later instructions read it off the unit that made it.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from . import patterns

# A store reaches the register file this many instructions later.
_STORE_LATENCY = 3

_UNITS = {'a': 'adder', 'm': 'multiplier', 'p': 'pass unit', 'c': 'complex unit'}
# These occupy both multipliers, take two cycles, or must stand a fixed distance from their partner.
_SPECIAL_OPCODES = ('sel', 'complex1', 'complex2', 'preexp2', 'postlog2', 'clamp')
_PORTS = {'a': 'attribute load', '$': 'register load', 't': 'uniform load'}

_OPERATION = re.compile(r'(\w+)\.([ampc])\d* \^(\d+)(\S*) (.*)')
_BRANCH = re.compile(r'branch \^(\d+) (\d+)')
_STORE = re.compile(r'/([v$])(\d+)\.([xyzw]+)')


class _Operation(NamedTuple):
    kind: str
    result: str  # as its readers name it
    sources: list[str]
    registers: list[str]  # the components that it stores
    traits: set[str]


class _Instruction(NamedTuple):
    operations: list[_Operation]
    targets: list[int]


def _operation(match: re.Match[str]) -> _Operation:
    opcode, unit, result, stores, operands = match.groups()
    kind = opcode if opcode in _SPECIAL_OPCODES else _UNITS[unit] + ' move' * (opcode == 'mov')
    sources = [operand.lstrip('-') for operand in operands.split()]
    stored = _STORE.findall(stores)
    return _Operation(kind, f'^{result}', sources,
                      [f'${index}.{letter}' for space, index, letters in stored if space == '$' for letter in letters],
                      {*(_PORTS[source[0]] for source in sources if source[0] in _PORTS),
                       *('varying store' if space == 'v' else 'register store' for space, _, _ in stored)})


def decode(lines: Sequence[str]) -> list[_Instruction]:
    code: list[_Instruction] = []
    for line in lines:
        address, _, text = line.partition('\t')
        if address:
            code.append(_Instruction([], []))
        if operation := _OPERATION.match(text):
            code[-1].operations.append(_operation(operation))
        elif branch := _BRANCH.match(text):
            code[-1].operations.append(_Operation('branch', '', [f'^{branch[1]}'], [], set()))
            code[-1].targets.append(int(branch[2]))
    return code


def _traits(instruction: _Instruction) -> list[str]:
    """The ports belong to the instruction, whichever operations use them."""
    operations = instruction.operations
    return [*(op.kind for op in operations), *{trait for op in operations for trait in op.traits}]


def _register_uses(code: Sequence[_Instruction], start: int, register: str) -> patterns.Found:
    ways = [(start, False)]
    for distance in range(1, _STORE_LATENCY + 1):
        ways = [(ip, crossed or ip != last + 1) for last, crossed in ways
                for ip in (last + 1, *code[last].targets) if ip < len(code)]
        for ip, crossed in ways:
            for op in code[ip].operations:
                if register in op.sources:
                    yield patterns.timing('register store', 'register load', 'reads', distance, crossed), ip
                if register in op.registers:
                    yield patterns.timing('register store', 'register store', 'overwrites', distance, crossed), ip


def find(lines: Sequence[str], target: str) -> patterns.Found:
    code = decode(lines)
    producers = {op.result: (ip, op.kind) for ip, instruction in enumerate(code) for op in instruction.operations}
    # Each place, by the address that fills it.
    places = [(len(code) - 1, 'last instruction')]

    for ip, instruction in enumerate(code):
        yield from ((pattern, ip) for pattern in patterns.shared([trait] for trait in _traits(instruction)))
        places += [(address, 'branch target') for address in instruction.targets]
        for op in instruction.operations:
            if op.kind in ('branch', 'complex1'):
                places.append((ip + 1, f'{op.kind} +1'))
            for trait in op.traits:
                yield patterns.does(f'{op.kind} with a {trait}'), ip
            for made, kind in (producers[source] for source in op.sources if source in producers):
                yield patterns.timing(kind, op.kind, 'reads', ip - made, False), ip
            for register in op.registers:
                yield from _register_uses(code, ip, register)

    for ip, place in places:
        if ip < len(code):
            yield from ((patterns.slot(place, trait), ip) for trait in _traits(code[ip]))
