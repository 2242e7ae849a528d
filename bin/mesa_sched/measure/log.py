# SPDX-License-Identifier: MIT
"""shader-db's log format, and the lines that we add to it and shader-db's report.py passes over."""

import functools
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterable, Iterator, Mapping, NamedTuple, Optional

from ..base.errors import UserError, harmless
from ..base.paths import printable as printable
from ..inputs.corpus import SUFFIX
from ..inputs.stages import BY_SUFFIX
from ..inputs.translation import Failed, Refused, Skipped
from .shader_table import Block, Row, ShaderKey, Statistics as Statistics

# What the driver cannot do with a file...
SKIPPED = Skipped.kind
FAILED = Failed.kind
REJECTED = 'rejected'
# ...and what should never happen.
REFUSED = Refused.kind
CRASHED = 'crashed'
TIMED_OUT = 'timed out'
OUT_OF_MEMORY = 'out of memory'
CHECK_FAILED = 'sched check failed'
FELL_BACK = 'fell back'
UNSTABLE = 'unstable'
FAULTS = (REFUSED, CRASHED, TIMED_OUT, OUT_OF_MEMORY, CHECK_FAILED, FELL_BACK, UNSTABLE)
PROBLEMS = (SKIPPED, FAILED, REJECTED, *FAULTS)

REMARK = 'remark'  # on how a file that compiled was taken
WEIGHT = 'weight'  # how often a program used the file's shaders
FIGURES = 'figures'
SCHED_STATS = 'sched stats'
VULKAN = {'api': 'vulkan'}  # in a header

_HEADER = '# mesa-sched log:'
_OUR_KINDS = '|'.join((*PROBLEMS, REMARK, WEIGHT, FIGURES, SCHED_STATS))
_SHADER_MESSAGE = re.compile(r'(\w[\w ]*) shader: (\d.*)')
# How the name of a program ends: in a suffix, a list of suffixes or a list of entry points.
_NAME_END = rf'(?:\.(?:{"|".join((SUFFIX[1:], *BY_SUFFIX, "glsl", "spv", "spirv"))})|[\]}}])'
# A path may hold anything, so the last of these ends it, and format_problem() keeps them out of reasons.
_AFTER_NAME = re.compile(rf'(.*{_NAME_END}) - ')
_AFTER_ANY_PATH = re.compile(rf'(.+) - (?=(?:{_OUR_KINDS}): |\w[\w ]* shader: \d)')
_TRAILER = re.compile(r'Thread \d+ took (\d+(?:\.\d+)?) seconds(?:.* peak of (\d+) kB)?')
_ITEM = re.compile(r'(-?\d+(?::\d+)*) (\S.*)')
_FIELD = re.compile(r'(\w+)=(\S*)')
_MOST_DIGITS = 18  # so that a count fits 64 bits
# A shader's hash may be all digits, and is no count.
_LONG_COUNT = re.compile(rf'(?<!shader)[=:](\d{{{_MOST_DIGITS + 1},}})')
_MOST_SHAPES = 8
_COLOUR = re.compile(r'\x1b\[[\d;]*[mK]')  # as a CI job's page saves a log
_CUT_OFF_ADVICE = 'Run it again, or pass --allow-partial to `report`'
_ALIASES = {'instructions': 'inst', 'preamble inst': 'preamble-inst'}


class Problem(NamedTuple):
    path: str
    kind: str
    reason: str


class SchedulerCall(NamedTuple):
    """Kept as text, which is a third of the size."""
    path: str
    text: str

    def fields(self) -> dict[str, str]:
        return dict(_FIELD.findall(self.text))

    @property
    def name(self) -> str:
        return self.fields().get('pass', '?')

    @property
    def counts(self) -> Statistics:
        return {name: int(value) for name, value in self.fields().items() if value.isdecimal() and name != 'shader'}


@dataclass
class Log:
    name: str
    header: dict[str, str] = field(default_factory=dict)
    shaders: dict[ShaderKey, Row] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    remarks: list[Problem] = field(default_factory=list)
    calls: list[SchedulerCall] = field(default_factory=list)
    weights: dict[str, int] = field(default_factory=dict)  # by path; 1 where there is none
    cpu_seconds: Optional[float] = None
    peak_kb: Optional[int] = None

    def paths(self) -> set[str]:
        return {key.path for key in self.shaders} | {problem.path for problem in self.problems}

    def statistic_names(self) -> set[str]:
        return {name for block in {row.block for row in self.shaders.values()} for name in block.names}

    def remarks_in_brief(self) -> list[str]:
        return [f'In {files} {"files" if files > 1 else "file"}, {text}.'
                for text, files in Counter(remark.reason for remark in self.remarks).most_common()]


def is_vulkan(header: Mapping[str, str]) -> bool:
    return VULKAN.items() <= header.items()


def format_header(fields: Mapping[str, str]) -> str:
    return ' '.join([_HEADER, *(f'{name}={value}' for name, value in fields.items())])


def format_problem(kind: str, reason: str) -> str:
    # shader-db's report.py would take a line with " shader: " in it for statistics.
    reason = re.sub(rf' - (?=(?:{_OUR_KINDS}): )|({_NAME_END}) - ', r'\1, ', ' '.join(reason.splitlines()))
    return f'{kind}: {reason}'.replace(' shader: ', ' shader, ')


def _format_statistics(statistics: Statistics) -> str:
    return ', '.join(f'{value} {name}' for name, value in statistics.items())


def format_shader(stage: str, statistics: Statistics) -> str:
    return f'{stage} shader: {_format_statistics(statistics)}'


def format_figures(figures: Statistics) -> str:
    return f'{FIGURES}: {_format_statistics(figures)}'


def format_trailer(cpu_seconds: float, shaders: int, peak_kb: int) -> str:
    return f'Thread 0 took {cpu_seconds:.3f} seconds and compiled {shaders} shaders with a peak of {peak_kb} kB'


def _count(digits: str) -> int:
    if len(digits) > _MOST_DIGITS:
        raise UserError(f'a number of {len(digits)} digits is no count that a compiler gives; is the log damaged?')
    return int(digits)


def parse_statistics(text: str) -> Statistics:
    """Reads "12 inst, 0:3 spills:fills", passing over prose such as "scheduled with mode none"."""
    return {_ALIASES.get(name, name): _count(value)
            for item in text.split(', ') if (match := _ITEM.fullmatch(item.strip()))
            for value, name in zip(match[1].split(':'), match[2].split(':'))}


def _pattern_for(text: str) -> re.Pattern[str]:
    """Matches the statistics that have the same names as these, with a group for each number."""
    items = (_ITEM.fullmatch(item) for item in text.split(', '))
    return re.compile(', '.join(':'.join([f'([0-9]{{1,{_MOST_DIGITS}}})'] * len(item[1].split(':')))
                                + re.escape(f' {item[2]}') if item else r'[^-\d\s,][^,]*' for item in items))


class _Counts(dict[str, int]):
    """Most counts recur, and looking one up takes a third of the time of int()."""

    def __missing__(self, digits: str) -> int:
        self[digits] = int(digits)
        return self[digits]


def parse_shader(message: str) -> Optional[tuple[str, Statistics]]:
    """The stage and statistics in a compiler's message, if it is of that kind."""
    match = _SHADER_MESSAGE.fullmatch(message)
    return (match[1], parse_statistics(match[2])) if match else None


class _Reader:
    def __init__(self, log: Log):
        self._log = log
        self._count = _Counts().__getitem__
        self._block_for = functools.cache(Block)
        self._repeats: Counter[ShaderKey] = Counter()
        # A driver starts few kinds of message with statistics, and each kind has few lists of names.
        self._shapes: dict[str, list[tuple[re.Pattern[str], Block]]] = defaultdict(list)
        self._stages: dict[str, str] = {}
        self._common_kinds = {FIGURES, SCHED_STATS}
        self._latest: Optional[tuple[str, str, Block, list[int]]] = None  # its figures may follow
        self.trailers = 0

    def read(self, line: str) -> None:
        # Nearly every line is of a kind already seen, which holds no " - " of its own.
        path, _, message = line.rpartition(' - ')
        kind, found, text = message.partition(': ')
        if not path or kind not in self._common_kinds:
            if not (match := _AFTER_NAME.match(line) or _AFTER_ANY_PATH.match(line)):
                return self._read_frame(line)
            path, message = match[1], line[match.end():]
            kind, found, text = message.partition(': ')

        stage = self._stages.get(kind) or self._new_stage(kind, message)
        if stage and text[:1].isdecimal():
            self.add_latest()
            block, values = self._statistics(kind, text)
            self._latest = sys.intern(path), stage, block, values
        elif kind == SCHED_STATS:
            if too_long := _LONG_COUNT.search(text):
                _count(too_long[1])
            self._log.calls.append(SchedulerCall(sys.intern(path), text))
        elif kind == FIGURES and self._latest and self._latest[0] == path:
            (path, stage, block, values), (more, figures) = self._latest, self._statistics(kind, text)
            self._latest = path, stage, self._block_for(block.names + more.names), values + figures
        elif kind == WEIGHT:
            if not (text.isascii() and text.isdecimal()):
                raise UserError(f'a weight is a whole number, not "{text}"')
            self._log.weights[path] = _count(text)
        elif found and (kind in PROBLEMS or kind == REMARK):
            listed = self._log.remarks if kind == REMARK else self._log.problems
            listed.append(Problem(*map(sys.intern, (path, kind, text))))

    def add_latest(self) -> None:
        """As the next variant of its file and stage."""
        if self._latest:
            path, stage, block, values = self._latest
            key, row = ShaderKey(path, stage, 0), Row(block, values)
            if self._log.shaders.setdefault(key, row) is not row:
                self._repeats[key] += 1
                self._log.shaders[ShaderKey(path, stage, self._repeats[key])] = row

    def _new_stage(self, kind: str, message: str) -> str:
        match = _SHADER_MESSAGE.match(message)
        if not match:
            return ''
        self._common_kinds.add(kind)
        return self._stages.setdefault(kind, match[1])

    def _statistics(self, kind: str, text: str) -> tuple[Block, list[int]]:
        shapes = self._shapes[kind]
        for pattern, block in shapes:
            if match := pattern.fullmatch(text):
                return block, list(map(self._count, match.groups()))
        statistics = parse_statistics(text)
        block = self._block_for(tuple(statistics))
        if len(shapes) < _MOST_SHAPES and (pattern := _pattern_for(text)).groups == len(statistics):
            shapes.append((pattern, block))
        return block, list(statistics.values())

    def _read_frame(self, line: str) -> None:
        log = self._log
        if line.startswith(_HEADER):
            if log.header:
                raise UserError('a second log starts here; give each log as a file of its own')
            log.header = dict(re.findall(r'(\w+)=(\S+)', line))
        elif match := _TRAILER.match(line):
            self.trailers += 1
            _count(match[1].partition('.')[0])
            if log.header.get('timed') != 'no':
                log.cpu_seconds = (log.cpu_seconds or 0) + float(match[1])
                log.peak_kb = _count(match[2]) if match[2] else None


def parse(name: str, lines: Iterable[str], allow_partial: bool = False) -> Log:
    log = Log(name)
    reader = _Reader(log)
    for number, line in enumerate(lines, 1):
        try:
            if line := line.rstrip():
                reader.read(line)
        except UserError as error:
            raise UserError(f'{name}:{number}: {error}') from error
    reader.add_latest()

    if not log.shaders and not log.problems and not log.header:
        raise UserError(f'{name} holds no shader statistics: expected lines like "PATH - STAGE shader: 12 inst, ..."')
    if not reader.trailers and not allow_partial:
        raise UserError(f'{name} is cut off: it lacks the closing "Thread 0 took ..." line. {_CUT_OFF_ADVICE}')
    return log


def _whole_lines(name: str, lines: Iterable[str], allow_partial: bool) -> Iterator[str]:
    """A log from several threads may be cut off after one of them has signed off."""
    for line in lines:
        if '\x1b' in line:
            line = _COLOUR.sub('', line)
        if not line[:-1].isprintable():
            line = harmless(line)
        if line.endswith('\n') or _TRAILER.match(line) or ' - ' not in line:
            yield line
        elif not allow_partial:
            raise UserError(f'{name} is cut off in the middle of a line. {_CUT_OFF_ADVICE}')


def read(path: Path, allow_partial: bool = False) -> Log:
    try:
        with path.open(encoding='utf-8-sig', errors='backslashreplace') as lines:
            return parse(printable(path), _whole_lines(printable(path), lines, allow_partial), allow_partial)
    except OSError as error:
        raise UserError(f'cannot read {path}: {error.strerror}') from error
