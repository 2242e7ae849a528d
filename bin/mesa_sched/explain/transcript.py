# SPDX-License-Identifier: MIT
"""Sorts what one compile printed into variants, each with its statistics, code and scheduler runs.

A driver prints the runs, then the code, then the statistics.
"""

import json
import re
from dataclasses import dataclass, field

from ..isa import listings
from ..measure import log
from ..measure.worker import DRIVER_OUTPUT, Event

_EXPLAIN = 'sched explain: '
_NOTE = re.compile(r'sched note: pass=(\S+) kind=(\S+) .*?ir_block=(\d+): (.*)')
_CLONE = ' (clone)'
# Notes that are about a whole run, and come before its first block.
_OPENING_KINDS = ('tier', 'width')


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
    held_for: str | None = None
    held_until: int | None = None

    @property
    def is_clone(self) -> bool:
        return self.text.endswith(_CLONE)

    @property
    def instruction(self) -> str:
        return self.text.removesuffix(_CLONE)


@dataclass(frozen=True)
class Note:
    kind: str
    ir_block: int
    text: str


@dataclass(frozen=True)
class Block:
    block: int
    winner: str
    cost: int
    bound: int
    limit: int
    entry_pressure: int
    steps: list[Step]
    ir_block: int = 0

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
    notes: list[Note] = field(default_factory=list)
    kept: bool = True  # it led to the final code

    @property
    def peak(self) -> int:
        return max((block.peak for block in self.blocks), default=0)

    @property
    def job(self) -> tuple[str, bool]:
        """Calls with one job are tries, of which the driver keeps one. elk has a second, after allocation."""
        return self.name, any(text.endswith('after-allocation') for text in self.texts('width'))

    def texts(self, kind: str) -> list[str]:
        return [note.text for note in self.notes if note.kind == kind]

    def notes_of(self, block: Block | None) -> list[Note]:
        """With None, those that have no block to go with."""
        numbers = {block.ir_block} if block else {note.ir_block for note in self.notes} - {
            each.ir_block for each in self.blocks}
        return [note for note in self.notes if note.kind not in _OPENING_KINDS and note.ir_block in numbers]


@dataclass
class Variant:
    printed: listings.Printed
    runs: list[Run]
    stage: str
    number: int  # among those of its stage
    statistics: log.Statistics


def _current_run(runs: list[Run], name: str, opens: bool) -> Run:
    if not runs or runs[-1].name != name or (opens and runs[-1].blocks):
        runs.append(Run(name))
    return runs[-1]


def _add_block(runs: list[Run], text: str) -> None:
    fields = json.loads(text)
    fields['steps'] = [Step(**step) for step in fields['steps']]
    block = Block(**{name: value for name, value in fields.items() if name in Block.__annotations__})
    _current_run(runs, fields['pass'], block.block == 0).blocks.append(block)


def _add_note(runs: list[Run], name: str, kind: str, ir_block: str, text: str) -> None:
    run = _current_run(runs, name, kind in _OPENING_KINDS)
    run.notes.append(Note(kind, int(ir_block), text))


def _mark_kept(runs: list[Run]) -> None:
    """The last try at each job."""
    done = set()
    for run in reversed(runs):
        run.kept = run.job not in done
        done.add(run.job)


def _of_width(runs: list[Run], stage: str) -> list[Run]:
    return [run for run in runs if all(text.partition(',')[0] in stage.split() for text in run.texts('width'))]


def _runs_in(lines: list[str]) -> list[Run]:
    runs: list[Run] = []
    for text in lines:
        if _EXPLAIN in text:
            _add_block(runs, text.partition(_EXPLAIN)[2])
        elif note := _NOTE.search(text):
            _add_note(runs, *note.groups())
    return runs


def variants(family: str, events: list[Event]) -> list[Variant]:
    splitter = listings.Splitter(listings.FORMATS[family])
    found: list[Variant] = []
    all_widths: list[Run] = []
    for kind, text in events:
        text = listings.without_logger(text)
        if kind == 'message' and (shader := log.parse_shader(text)):
            stage, statistics = shader
            splitter.in_code = False
            if family != 'mali' or stage == 'MESA_SHADER_VERTEX':  # the pixel processor has no scheduler of ours
                printed = listings.take(family, splitter.printed, *shader) or listings.Printed('')
                runs = _runs_in(printed.context)
                if family == 'intel':  # every width of a shader is scheduled before the narrowest is printed
                    all_widths = runs or [run for run in all_widths if run.texts('width')]
                    runs = _of_width(all_widths, stage)
                _mark_kept(runs)
                found.append(Variant(printed, runs, stage, sum(other.stage == stage for other in found), statistics))
        elif kind == DRIVER_OUTPUT and (_EXPLAIN in text or _NOTE.search(text)):
            splitter.context.append(text)
        elif kind == DRIVER_OUTPUT:
            splitter.feed(text)
    return found
