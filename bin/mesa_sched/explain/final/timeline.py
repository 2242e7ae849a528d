# SPDX-License-Identifier: MIT
"""What each family's reader makes of a listing, and the liveness that follows from it."""

import itertools
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass
class Instruction:
    line: int  # in the listing
    counts: list[str]  # what it adds to the comparison, such as its mnemonics
    reads: set[str]  # cells: the smallest parts of a register that the reader tells apart
    writes: set[str]
    successors: list[int]  # by position among the instructions
    cycles: float = 1
    stalls: list[tuple[int, str]] = field(default_factory=list)  # before it issues: the cycles and their cause
    partial: set[str] = field(default_factory=set)  # those of `writes` whose old value may survive

    @property
    def stall(self) -> int:
        return sum(cycles for cycles, _ in self.stalls)


class Nops(NamedTuple):
    position: int  # of the instruction that follows them
    cycles: int
    cause: str


@dataclass
class Code:
    instructions: list[Instruction] = field(default_factory=list)
    nops: list[Nops] = field(default_factory=list)
    cells_per_register: int = 1
    block_cycles: dict[str, int] = field(default_factory=dict)  # where the listing states them


class Point(NamedTuple):
    cycle: float  # at which the instruction issues
    stall: int
    live: float  # registers, just after it


def _live_cells(code: list[Instruction]) -> list[int]:
    """How many cells are live on entry, and then after each instruction. Sets of cells are bit masks."""
    bits: dict[str, int] = {}

    def mask(cells: set[str]) -> int:
        return sum(bits.setdefault(cell, 1 << len(bits)) for cell in cells)

    reads, writes, written = [], [], 0
    for instruction in code:
        writes.append(mask(instruction.writes))
        # A conditional write that is a register's first has nothing to keep.
        reads.append(mask(instruction.reads) | (mask(instruction.partial) & written))
        written |= writes[-1]

    before, after = [0] * (len(code) + 1), [0] * len(code)
    changed = True
    while changed:
        changed = False
        for position in reversed(range(len(code))):
            for successor in code[position].successors:
                after[position] |= before[min(successor, len(code))]
            live = reads[position] | (after[position] & ~writes[position])
            changed |= live != before[position]
            before[position] = live
    return [live.bit_count() for live in (before[0], *after)]


class Timeline:
    """Each instruction counts once, in the order of the listing."""

    def __init__(self, code: Code):
        live = [cells / code.cells_per_register for cells in _live_cells(code.instructions)]
        starts = [0, *itertools.accumulate(each.stall + each.cycles for each in code.instructions)]
        self.cycles = round(starts[-1])
        self.entry, self.peak = live[0], max(live)  # in live registers
        self.points = {each.line: Point(start + each.stall, each.stall, registers)
                       for each, start, registers in zip(code.instructions, starts, live[1:])}
        self.counts = Counter(name for each in code.instructions for name in each.counts)
        self.block_cycles = Counter(code.block_cycles)

        idle = [(starts[position] - cycles, cycles, cause) for position, cycles, cause in code.nops]
        idle += [(start, *stall) for start, each in zip(starts, code.instructions) for stall in each.stalls]
        self.idle = [(start, cycles) for start, cycles, _ in idle]
        self.causes = Counter(cause for _, cycles, cause in idle for _ in range(cycles))
