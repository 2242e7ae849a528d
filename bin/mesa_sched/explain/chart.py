# SPDX-License-Identifier: MIT
"""The geometry of the charts, each along an axis of cycles. A run's blocks lie end to end."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass, field

from .final.timeline import Timeline
from .transcript import Block, Run

WIDTH = 1100
HEIGHT = 110
# A limit far above the curve would flatten it, and says nothing about the schedule.
_LIMIT_SHOWN_WITHIN = 2
_MOST_TICKS = 10


def unpaired_cycles(run: Run, block: Block) -> list[int]:
    """The bundles that hold one instruction. Only the QPU pass makes bundles."""
    if run.name != 'qpu':
        return []
    return [cycle for cycle, count in Counter(step.cycle for step in block.steps).items() if count == 1]


@dataclass
class Chart:
    """Each shape is the `d` of an SVG path, with y growing upwards from 0 to HEIGHT."""
    cycles: int
    top: int
    pressure: str = 'M0 0'
    stock_pressure: str = ''
    limit: str = ''
    lanes: dict[str, str] = field(default_factory=dict)
    blocks: list[tuple[Block, float, float]] = field(default_factory=list)  # with its x and width

    @property
    def ticks(self) -> range:
        steps = (digit * 10 ** power for power in itertools.count() for digit in (1, 2, 5))
        return range(0, self.cycles + 1, next(step for step in steps if self.cycles <= step * _MOST_TICKS))


def compare(stock: Timeline | None, ours: Timeline | None) -> Chart:
    """The live registers and the idle cycles of both final programs, on one scale."""
    sides = {name: timeline for name, timeline in (('stock', stock), ('ours', ours)) if timeline}
    chart = Chart(cycles=max(timeline.cycles for timeline in sides.values()),
                  top=max(1, *(math.ceil(timeline.peak) for timeline in sides.values())))
    across, up = WIDTH / max(chart.cycles, 1), HEIGHT / chart.top

    def curve(timeline: Timeline | None) -> str:
        if not timeline:
            return ''
        steps = ''.join(f'H{point.cycle * across:.2f}V{point.live * up:.1f}' for point in timeline.points.values())
        return f'M0 0V{timeline.entry * up:.1f}{steps}H{timeline.cycles * across:.2f}V0'

    chart.stock_pressure, chart.pressure = curve(stock), curve(ours)
    chart.lanes = {f'{name} idle': ''.join(f'M{start * across:.2f} 0h{cycles * across:.2f}'
                                           for start, cycles in timeline.idle)
                   for name, timeline in sides.items() if any(each.idle for each in sides.values())}
    return chart


def draw(run: Run) -> Chart:
    peak = max(block.peak for block in run.blocks)
    limits = {block.limit for block in run.blocks if 0 < block.limit <= _LIMIT_SHOWN_WITHIN * peak}
    chart = Chart(cycles=sum(block.length for block in run.blocks), top=max([1, peak, *limits]))
    chart.lanes = dict.fromkeys(['critical', 'idle', *['unpaired'] * (run.name == 'qpu')], '')
    across, up = WIDTH / max(chart.cycles, 1), HEIGHT / chart.top

    def span(cycle: int, cycles: int, y: float = 0) -> str:
        return f'M{(start + cycle) * across:.2f} {y:.1f}h{cycles * across:.2f}'

    start = 0
    for block in run.blocks:
        chart.blocks.append((block, round(start * across, 2), round(block.length * across, 2)))
        chart.pressure += f'H{start * across:.2f}V{block.entry_pressure * up:.1f}'
        if block.limit in limits:
            chart.limit += span(0, block.length, block.limit * up)
        for step in block.steps:
            chart.pressure += f'H{(start + step.cycle) * across:.2f}V{step.pressure * up:.1f}'
            if step.critical:
                chart.lanes['critical'] += span(step.cycle, max(step.cycles, 1))
            if step.stall:
                chart.lanes['idle'] += span(step.cycle - step.stall, step.stall)
        for cycle in unpaired_cycles(run, block):
            chart.lanes['unpaired'] += span(cycle, 1)
        start += block.length
    chart.pressure += f'H{WIDTH}V0'
    return chart
