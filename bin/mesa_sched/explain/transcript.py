# SPDX-License-Identifier: MIT
"""Sorts what one compile printed into variants, each with its statistics, code and scheduler runs.

A driver prints the runs, then the code, then the statistics. Adreno and Intel may print several
programs before their statistics, which then follow in the same order. V3D prints a program for
every strategy that allocates, and keeps one.
"""

import dataclasses
import json
import re
from dataclasses import dataclass, field

from ..measure import log
from ..measure.dumps import without_logger
from ..measure.worker import DRIVER_OUTPUT, Event
from .listings import FORMATS

_EXPLAIN = 'sched explain: '


@dataclass(frozen=True)
class Step:
    """The fields are described in include/sched/run.h."""
    node: int
    text: str
    cycle: int
    cycles: int
    stall: int
    pressure: int
    critical: bool
    reason: str
    ready: list[int]
    held_by: int | None


@dataclass(frozen=True)
class Block:
    block: int
    winner: str
    cost: int
    bound: int
    limit: int
    entry_pressure: int
    steps: list[Step]

    @property
    def length(self) -> int:
        return max((step.cycle + max(step.cycles, 1) for step in self.steps), default=0)

    @property
    def peak(self) -> int:
        return max([self.entry_pressure, *(step.pressure for step in self.steps)])

    @property
    def idle(self) -> int:
        return sum(step.stall for step in self.steps)


@dataclass
class Run:
    name: str
    blocks: list[Block] = field(default_factory=list)


@dataclass
class Program:
    runs: list[Run] = field(default_factory=list)
    code: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Variant:
    stage: str
    number: int  # among those of its stage
    statistics: log.Statistics
    program: Program


def _add_block(runs: list[Run], text: str) -> None:
    fields = json.loads(text)
    name = fields.pop('pass')
    fields['steps'] = [Step(**step) for step in fields['steps']]
    block = Block(**{each.name: fields[each.name] for each in dataclasses.fields(Block)})
    if not runs or runs[-1].name != name or block.block == 0:
        runs.append(Run(name))
    runs[-1].blocks.append(block)


def _take_program(family: str, programs: list[Program], statistics: log.Statistics) -> Program:
    if family != 'v3d':
        first = programs.pop(0) if programs else Program()
        while family == 'adreno' and first.code[-1:] == ['nop']:  # padding, never executed
            first.code.pop()
        return first
    kept = next((program for program in programs if len(program.code) == statistics['inst'] and statistics['nops']
                 == sum(line.split() == ['nop', ';', 'nop'] for line in program.code)), Program())
    programs.clear()
    return kept


def variants(family: str, events: list[Event]) -> list[Variant]:
    form = FORMATS[family]
    found: list[Variant] = []
    programs: list[Program] = []
    runs: list[Run] = []
    in_code = False
    for kind, text in events:
        text = without_logger(text)
        if kind == 'message' and (shader := log.parse_shader(text)):
            stage, statistics = shader
            in_code = False
            if family != 'mali' or stage == 'MESA_SHADER_VERTEX':  # the pixel processor has no scheduler of ours
                found.append(Variant(stage, sum(variant.stage == stage for variant in found), statistics,
                                     _take_program(family, programs, statistics)))
        elif kind == DRIVER_OUTPUT and _EXPLAIN in text:
            _add_block(runs, text.partition(_EXPLAIN)[2])
        elif kind == DRIVER_OUTPUT:
            if re.match(form.start, text):
                if in_code := not re.match(form.internal, text):
                    programs.append(Program(runs))
                runs = []
            elif re.match(form.end, text):
                in_code = False
            if in_code and (line := re.match(form.code, text)):
                programs[-1].code.append(line[1].rstrip())
    return found
