# SPDX-License-Identifier: MIT
"""shader-db's log format, and the lines that we add to it and shader-db's report.py passes over."""

import os
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterable, Iterator, Mapping, NamedTuple, Optional

from ..errors import UserError

Statistics = dict[str, int]

# What the driver cannot do with a file...
SKIPPED = 'skipped'
FAILED = 'failed'
REJECTED = 'rejected'
# ...and what should never happen.
REFUSED = 'refused'
CRASHED = 'crashed'
TIMED_OUT = 'timed out'
OUT_OF_MEMORY = 'out of memory'
CHECK_FAILED = 'sched check failed'
UNSTABLE = 'unstable'
FAULTS = (REFUSED, CRASHED, TIMED_OUT, OUT_OF_MEMORY, CHECK_FAILED, UNSTABLE)

FIGURES = 'figures'
SCHED_STATS = 'sched stats'

_HEADER = '# mesa-sched log:'
_OUR_KINDS = (SKIPPED, FAILED, REJECTED, *FAULTS, FIGURES, SCHED_STATS)
_OUR_LINE = re.compile(rf'(.+?) - ({"|".join(_OUR_KINDS)}): (.*)')
_SHADER_LINE = re.compile(r'(.+) - (\w[\w ]* shader: .*)')
_SHADER_MESSAGE = re.compile(r'(\w[\w ]*) shader: (\d.*)')
_TRAILER = re.compile(r'Thread \d+ took (\d+(?:\.\d+)?) seconds(?:.* peak of (\d+) kB)?')
_CUT_OFF_ADVICE = 'Run it again, or pass --allow-partial to `report`'
_ALIASES = {'instructions': 'inst', 'preamble inst': 'preamble-inst'}


class ShaderKey(NamedTuple):
    path: str
    stage: str
    variant: int  # counts from 0 among the file's shaders of that stage


class Problem(NamedTuple):
    path: str
    kind: str
    reason: str


class SchedulerCall(NamedTuple):
    path: str
    name: str
    counts: Statistics
    policies: Statistics


@dataclass
class Log:
    name: str
    header: dict[str, str] = field(default_factory=dict)
    shaders: dict[ShaderKey, Statistics] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    calls: list[SchedulerCall] = field(default_factory=list)
    cpu_seconds: Optional[float] = None
    peak_kb: Optional[int] = None

    def paths(self) -> set[str]:
        return {key.path for key in self.shaders} | {problem.path for problem in self.problems}


def printable(path: Path) -> str:
    """A path as one line of UTF-8."""
    return os.fsencode(path).decode(errors='backslashreplace').replace('\n', r'\n').replace('\r', r'\r')


def format_header(fields: Mapping[str, str]) -> str:
    return ' '.join([_HEADER, *(f'{name}={value}' for name, value in fields.items())])


def format_problem(kind: str, reason: str) -> str:
    # shader-db's report.py would take a line with " shader: " in it for statistics.
    return f'{kind}: {reason}'.replace(' shader: ', ' shader, ')


def format_figures(figures: Statistics) -> str:
    return f'{FIGURES}: ' + ', '.join(f'{value} {name}' for name, value in figures.items())


def format_trailer(cpu_seconds: float, shaders: int, peak_kb: int) -> str:
    return f'Thread 0 took {cpu_seconds:.3f} seconds and compiled {shaders} shaders with a peak of {peak_kb} kB'


def parse_statistics(text: str) -> Statistics:
    """Reads "12 inst, 0:3 spills:fills", passing over prose such as "scheduled with mode none"."""
    statistics = {}
    for item in text.split(', '):
        match = re.fullmatch(r'(-?\d+(?::\d+)*) (\S.*)', item.strip())
        if match:
            for value, name in zip(match[1].split(':'), match[2].split(':')):
                statistics[_ALIASES.get(name, name)] = int(value)
    return statistics


def parse_shader(message: str) -> Optional[tuple[str, Statistics]]:
    """The stage and statistics in a compiler's message, if it is of that kind."""
    match = _SHADER_MESSAGE.fullmatch(message)
    return (match[1], parse_statistics(match[2])) if match else None


def parse_call(path: str, text: str) -> SchedulerCall:
    fields = dict(re.findall(r'(\w+)=(\S*)', text))
    fields.pop('shader', None)  # A hash may be all digits, and is no count.
    return SchedulerCall(path, fields.get('pass', '?'),
                         {name: int(value) for name, value in fields.items() if value.isdecimal()},
                         {name: int(count) for name, count in re.findall(r'([^,:]+):(\d+)', fields.get('policy', ''))})


def parse(name: str, lines: Iterable[str], allow_partial: bool = False) -> Log:
    log = Log(name)
    variants: Counter[tuple[str, str]] = Counter()
    latest: dict[str, Statistics] = {}
    trailers = 0

    for number, line in enumerate((line.rstrip() for line in lines), 1):
        if line.startswith(_HEADER):
            if log.header:
                raise UserError(f'{name}:{number}: a second log starts here; give each log as a file of its own')
            log.header = dict(re.findall(r'(\w+)=(\S+)', line))
        elif match := _OUR_LINE.fullmatch(line):
            path, kind, text = match.groups()
            if kind == FIGURES:
                latest.get(path, {}).update(parse_statistics(text))
            elif kind == SCHED_STATS:
                log.calls.append(parse_call(path, text))
            else:
                log.problems.append(Problem(path, kind, text))
        elif (match := _SHADER_LINE.fullmatch(line)) and (shader := parse_shader(match[2])):
            path, (stage, statistics) = match[1], shader
            log.shaders[ShaderKey(path, stage, variants[path, stage])] = latest[path] = statistics
            variants[path, stage] += 1
        elif match := _TRAILER.match(line):
            trailers += 1
            if log.header.get('timed') != 'no':
                log.cpu_seconds = (log.cpu_seconds or 0) + float(match[1])
                log.peak_kb = int(match[2]) if match[2] else None

    if not log.shaders and not log.problems and not log.header:
        raise UserError(f'{name} holds no shader statistics: expected lines like "PATH - STAGE shader: 12 inst, ..."')
    if not trailers and not allow_partial:
        raise UserError(f'{name} is cut off: it lacks the closing "Thread 0 took ..." line. {_CUT_OFF_ADVICE}')
    return log


def _whole_lines(name: str, lines: Iterable[str], allow_partial: bool) -> Iterator[str]:
    """A log from several threads may be cut off after one of them has signed off."""
    for line in lines:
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
