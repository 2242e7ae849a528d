# SPDX-License-Identifier: MIT
"""What a reader should see first: where two programs differ most, and where ours waits longest."""

from collections import Counter
from typing import NamedTuple

from .transcript import Block, Run, Step

_ROWS = 8
_STALLS = 5


class Difference(NamedTuple):
    name: str
    stock: int
    ours: int


class Stall(NamedTuple):
    block: Block
    step: Step
    # The step that held it back, and the one that held that back. Empty if no dependency lasted into the stall.
    chain: list[Step]


def differences(stock: Counter[str], ours: Counter[str]) -> list[Difference]:
    """The largest first. The rest share a last row, so that the changes add up."""
    rows = sorted((Difference(name, stock[name], ours[name]) for name in stock | ours if stock[name] != ours[name]),
                  key=lambda row: (-abs(row.ours - row.stock), row.name))
    if len(rows) <= _ROWS:
        return rows
    rest = rows[_ROWS - 1:]
    return [*rows[:_ROWS - 1],
            Difference(f'{len(rest)} others', sum(row.stock for row in rest), sum(row.ours for row in rest))]


def _counted_blocks(run: Run) -> list[Block]:
    """Those after Adreno's preamble."""
    ends = [position for position, block in enumerate(run.blocks)
            if any(step.text.startswith('shpe') for step in block.steps)]
    return run.blocks[ends[0] + 1 if ends else 0:]


def _chain(block: Block, step: Step) -> list[Step]:
    if step.held_by is None or (step.held_until is not None and step.held_until <= step.cycle - step.stall):
        return []
    by_node = {each.node: each for each in block.steps}
    holder = by_node[step.held_by]
    # A holder that issued later than it could have was placed by choice.
    if holder.held_by is None or holder.held_until is None or holder.held_until + 1 < holder.cycle:
        return [holder]
    return [holder, by_node[holder.held_by]]


def longest_stalls(run: Run) -> list[Stall]:
    stalled = [(block, step) for block in _counted_blocks(run) for step in block.steps if step.stall]
    stalled.sort(key=lambda pair: -pair[1].stall)
    return [Stall(block, step, _chain(block, step)) for block, step in stalled[:_STALLS]]


def clones(runs: list[Run]) -> Counter[str]:
    """By mnemonic."""
    return Counter(step.text.split()[0] for run in runs for block in run.blocks for step in block.steps
                   if step.is_clone)
