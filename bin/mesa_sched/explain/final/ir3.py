# SPDX-License-Identifier: MIT
"""Adreno: repeats, nops and Mesa's estimate of each wait, so that the cycles add up to the cost.

The preamble runs once a draw and is no part of the cost, so it is left out.
"""

import re

from ...isa import ir3
from ...isa.listings import Printed
from .timeline import Code, Instruction, Nops

_OUTPUT = re.compile(r' (h?r(?!63)\d+\.[xyzw]) \(')  # r63.x stands for none
_INPUT = re.compile(r'@(?:in|tex)\((h?r\d+\.[xyzw])\)(?:.*wrmask=0x(\w+))?')
_ALU = ('alu', 'move', 'swap', 'varying')
_READS_VECTORS = ('texture', 'derivative', 'load', 'atomic', 'local atomic', 'store', 'local store', 'constant store')
_LONGEST_VECTOR = 12
_ALU_DELAY, _OTHER_DELAY = 3, 6

_Cells = tuple[str, ...]


def _add_nops(code: Code, lines: list[ir3.Line]) -> None:
    """Nops are put down to the operand of the next instruction that arrives last."""
    writers: dict[str, tuple[float, str]] = {}
    cycle, nops = 0.0, 0
    for position, (line, instruction) in enumerate(zip(lines, code.instructions)):
        each = line.decoded
        cycle += instruction.cycles
        if each.kind == 'nop':
            nops += int(instruction.cycles)
            continue
        if nops:
            operands = [(writers[cell][0] + (_ALU_DELAY if each.kind in _ALU and register.kind in ('full', 'half')
                                             else _OTHER_DELAY), writers[cell][1])
                        for step in each.cycles for register in step.reads for cell in register.cells
                        if cell in writers]
            operands += [(writers[cell][0] + _OTHER_DELAY, writers[cell][1])
                         for cell in instruction.reads if each.kind in _READS_VECTORS and cell in writers]
            arrives, producer = max(operands, default=(-1, ''))
            explained = arrives > cycle - instruction.cycles - nops
            code.nops.append(Nops(position, nops, f'nops waiting for {producer}' if explained else 'other nops'))
        nops = 0 if each.kind == 'swap' else each.nops
        for register in (register for step in each.cycles for register in step.writes):
            writers |= dict.fromkeys(register.cells, (cycle - nops, 'arithmetic' if register.kind in ('full', 'half')
                                                      else each.opcode))


def _following(cells: _Cells, count: int) -> list[_Cells]:
    """The next registers of the same size."""
    file = cells[0].rstrip('0123456789')
    return [tuple(f'{file}{int(cell[len(file):]) + step * len(cells)}' for cell in cells)
            for step in range(1, count + 1)]


def _named(name: str, merged: bool) -> list[_Cells]:
    """Nothing for a shared register."""
    decoded = ir3.decode(f'end {name}', merged)
    assert decoded
    return [register.cells for register in decoded.cycles[0].reads if register.kind in ('full', 'half')]


def _add_registers(code: Code, lines: list[ir3.Line], remarks: str, merged: bool) -> None:
    """The text names only a vector's first register. An operand is taken to go on over results that nothing else has
    named, and an output over the rest of four that hold a value.
    """
    outputs = [cells for name in _OUTPUT.findall(remarks) for cells in _named(name, merged)]
    written = {cell for name, mask in _INPUT.findall(remarks) for first in _named(name, merged)
               for cells in (first, *_following(first, int(mask or '1', 16).bit_length() - 1)) for cell in cells}
    unnamed = set(written)
    aliases: dict[_Cells, list[_Cells]] = {}
    for line, instruction in zip(lines, code.instructions):
        each = line.decoded
        reads, writes = ([register.cells for step in each.cycles for register in getattr(step, access)
                          if register.kind in ('full', 'half')] for access in ('reads', 'writes'))
        if each.kind == 'alias':  # the next lookup reads its source in place of its destination
            aliases |= dict.fromkeys(writes, reads)
            continue
        unnamed -= {cell for cells in reads for cell in cells if each.kind not in _READS_VECTORS}
        for first in list(reads) if each.kind in _READS_VECTORS else ():
            for cells in _following(first, _LONGEST_VECTOR - 1):
                if cells not in aliases and not unnamed.issuperset(cells):
                    break
                reads.append(cells)
        if each.kind == 'texture':
            reads = [cells for cells in reads if cells not in aliases] + sum(aliases.values(), [])
            aliases.clear()
        if each.opcode in ('end', 'chmask'):
            reads += [cells for first in outputs for cells in (first, *_following(first, 3))
                      if cells == first or written.issuperset(cells)]

        instruction.reads, instruction.writes = ({cell for cells in group for cell in cells}
                                                 for group in (reads, writes))
        written |= instruction.writes
        unnamed |= instruction.writes
        for group in () if merged else (instruction.reads, instruction.writes):
            group |= {f'{cell} upper half' for cell in group if cell[0] == 'r'}


def read(printed: Printed, target: str, mesa: str) -> Code:
    merged = ir3.has_merged_registers(target)
    lines = ir3.main_program(printed.code, target)
    code = Code(cells_per_register=2)
    for position, line in enumerate(lines):
        each = line.decoded
        names = [] if each.kind == 'nop' else [each.opcode + each.modifiers * (each.kind in _ALU)]
        code.instructions.append(Instruction(line.number, names * len(each.cycles), set(), set(),
                                             ir3.successors(lines, position), each.duration))

    _add_registers(code, lines, '\n'.join(printed.remarks), merged)
    _add_nops(code, lines)
    double = bool(re.search(r' (FRAG|CL) shader', printed.heading))
    for instruction, waits in zip(code.instructions, ir3.stalls(lines, double, not mesa.startswith('25.0'))):
        instruction.stalls = [(wait.left, f'({flag}) stalls for {wait.producer}') for flag, wait in waits.items()]
    return code
