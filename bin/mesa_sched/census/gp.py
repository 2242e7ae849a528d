# SPDX-License-Identifier: MIT
"""The patterns of Mali GP code."""

from collections.abc import Sequence

from ..isa.gp import Instruction, read
from . import patterns

# A store reaches the register file this many instructions later.
_STORE_LATENCY = 3


def _traits(instruction: Instruction) -> list[str]:
    """The ports belong to the instruction, whichever operations use them."""
    operations = instruction.operations
    return [*(op.kind for op in operations), *{trait for op in operations for trait in op.traits}]


def _register_uses(code: Sequence[Instruction], start: int, register: str) -> patterns.Found:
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
    code = read(lines)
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
