# SPDX-License-Identifier: MIT
"""Mali GP code, from the text that LIMA_DEBUG=gp prints.

A result has no register. The text names it ^N, and later instructions read it off the unit that made it.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

_UNITS = {'a': 'adder', 'm': 'multiplier', 'p': 'pass unit', 'c': 'complex unit'}
# These occupy both multipliers, take two cycles, or must stand a fixed distance from their partner.
_SPECIAL_OPCODES = ('sel', 'complex1', 'complex2', 'preexp2', 'postlog2', 'clamp')
_PORTS = {'a': 'attribute load', '$': 'register load', 't': 'uniform load'}

_OPERATION = re.compile(r'(\w+)\.([ampc])\d* \^(\d+)(\S*) (.*)')
_BRANCH = re.compile(r'branch \^(\d+) (\d+)')
_STORE = re.compile(r'/([v$])(\d+)\.([xyzw]+)')


class Operation(NamedTuple):
    opcode: str
    kind: str
    result: str  # as its readers name it
    sources: list[str]
    registers: list[str]  # the components that it stores
    traits: set[str]


class Instruction(NamedTuple):
    operations: list[Operation]
    targets: list[int]
    line: int  # its first, in the listing


def _operation(match: re.Match[str]) -> Operation:
    opcode, unit, result, stores, operands = match.groups()
    kind = opcode if opcode in _SPECIAL_OPCODES else _UNITS[unit] + ' move' * (opcode == 'mov')
    sources = [operand.lstrip('-') for operand in operands.split()]
    stored = _STORE.findall(stores)
    return Operation(opcode, kind, f'^{result}', sources,
                     [f'${index}.{letter}' for space, index, letters in stored if space == '$' for letter in letters],
                     {*(_PORTS[source[0]] for source in sources if source[0] in _PORTS),
                      *('varying store' if space == 'v' else 'register store' for space, _, _ in stored)})


def read(lines: Sequence[str]) -> list[Instruction]:
    code: list[Instruction] = []
    for number, line in enumerate(lines):
        address, _, text = line.partition('\t')
        if address:
            code.append(Instruction([], [], number))
        if operation := _OPERATION.match(text):
            code[-1].operations.append(_operation(operation))
        elif branch := _BRANCH.match(text):
            code[-1].operations.append(Operation('branch', 'branch', '', [f'^{branch[1]}'], [], set()))
            code[-1].targets.append(int(branch[2]))
    return code
