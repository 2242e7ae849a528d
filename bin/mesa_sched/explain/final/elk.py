# SPDX-License-Identifier: MIT
"""Intel: the listing gives Mesa's estimate of each block's cycles, which its instructions here share evenly."""

from ...isa import elk
from ...isa.listings import Printed
from .timeline import Code, Instruction


def read(printed: Printed, total_cycles: int) -> Code:
    code = Code(cells_per_register=elk.WORDS)
    decoded, blocks = elk.read(printed.code)
    code.instructions = [Instruction(each.line, [each.opcode], each.reads, each.writes, [position + 1],
                                     partial=each.writes if each.predicated else set())
                         for position, each in enumerate(decoded)]

    # Mesa prints no START for some blocks. They share the cycles that are left.
    unstated = sum(len(block.span) for block in blocks.values() if block.cycles is None)
    left = total_cycles - sum(block.cycles or 0 for block in blocks.values() if block.span)
    for name, (span, exits, stated) in blocks.items():
        if not span:
            continue
        cycles = left * len(span) / unstated if stated is None else stated
        code.block_cycles[f'block {name}'] = round(cycles)
        for position in span:
            code.instructions[position].cycles = cycles / len(span)
        code.instructions[span[-1]].successors = [blocks[each].span.start if each in blocks else span.stop
                                                  for each in exits]
    return code
