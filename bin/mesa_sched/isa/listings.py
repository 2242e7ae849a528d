# SPDX-License-Identifier: MIT
"""How to ask each driver for its final code, and how to find that code in what it prints."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..build.environment import with_flag
from . import qpu

_LOGGER_PREFIX = re.compile('^MESA: info: ?')


class Format(NamedTuple):
    variable: str
    flags: str
    start: str  # a line that begins a program
    code: str  # a line of it; the group is what to show
    end: str = '(?!)'
    internal: str = '(?!)'  # the start of one of the driver's own programs, such as a blit
    empty: str = r'\bnop\b'  # an empty slot
    wait: str = '(?!)'  # a place where the GPU may wait for a result
    padding: str = '(?!)'  # between two columns


FORMATS = {
    'v3d': Format('V3D_DEBUG', 'qpu', r'\w+ prog \d+/\d+ QPU:', r'0x[0-9a-f]{16} (.*)',
                  end=r'\w+ prog [\d/]+ NIR:', wait=r'\bthrsw\b', padding=r' +(?=; )'),
    'adreno': Format('IR3_SHADER_DEBUG', 'vs,tcs,tes,gs,fs,cs', 'Native code', r'(?!Native|SIMD0|@|;)(.+)',
                     end=r'; \w+: outputs', internal=r'(?!.* shader (?:(?:GLSL|ARB)\d|SPIR-V))',
                     empty=r'(?:\(rpt\d\))?\bnop\b|\(nop\d\)', wait=r'\(s[sy]\)'),
    'mali': Format('LIMA_DEBUG', 'gp', r'000:\t', r'((?:\d{3}:)?\t.*)', padding=r'\t'),
    'intel': Format('INTEL_DEBUG', 'vs,tcs,tes,gs,fs,cs', 'Native code', r'(?!Native|.* shader: )(.+)',
                    padding=r' {2,}| (?=\{)'),
}


def dumping(family: str, environment: Mapping[str, str], flags: str = '') -> dict[str, str]:
    """The environment in which a driver prints its code to stderr: all of it, unless `flags` say which."""
    form = FORMATS[family]
    return {name: value for name, value in with_flag(environment, form.variable, flags or form.flags).items()
            if name not in ('MESA_LOG', 'MESA_LOG_FILE')} | {'MESA_LOG_LEVEL': 'info'}


def without_logger(line: str) -> str:
    return _LOGGER_PREFIX.sub('', line)


@dataclass
class Printed:
    heading: str
    code: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # its other lines, such as Adreno's inputs and outputs
    context: list[str] = field(default_factory=list)  # the lines before it, with its NIR, and the comments after it


@dataclass
class Splitter:
    """Gathers the programs in a driver's output."""
    form: Format
    printed: list[Printed] = field(default_factory=list)
    in_code: bool = False
    context: list[str] = field(default_factory=list)  # of the next program

    def feed(self, line: str) -> bool:
        """Whether the line begins a program."""
        if begins := bool(re.match(self.form.start, line)):
            self.printed.append(Printed(line, context=self.context))
            self.in_code, self.context = True, []
        if self.in_code and (code := re.match(self.form.code, line)):
            self.printed[-1].code.append(code[1].rstrip())
        elif self.in_code:
            self.printed[-1].remarks.append(line)
            self.in_code = not re.match(self.form.end, line)
        else:
            (self.printed[-1].context if self.printed and line.startswith(';') else self.context).append(line)
        return begins


def split(family: str, output: Iterable[str]) -> list[Printed]:
    splitter = Splitter(FORMATS[family])
    for line in output:
        splitter.feed(without_logger(line))
    return splitter.printed


def take(family: str, waiting: list[Printed], stage: str, statistics: Mapping[str, int]) -> Printed | None:
    """Removes the program that these statistics are about from those that a driver printed before them.

    Adreno and Intel may print several, whose statistics follow in the same order. V3D prints one for every strategy
    that allocates, and keeps one.
    """
    if family == 'v3d':
        kept = next((one for one in waiting if qpu.has_counts(one.code, statistics)), None)
        waiting.clear()
        return kept
    waiting[:] = [one for one in waiting if not re.match(FORMATS[family].internal, one.heading)]
    first = next((one for one in waiting if family != 'adreno' or f' {stage} shader' in one.heading), None)
    if first:
        waiting.remove(first)
        while family == 'adreno' and first.code[-1:] == ['nop']:  # padding, never executed
            first.code.pop()
    return first


def compacted(lines: list[str], form: Format) -> list[str]:
    """With each column only as wide as most of its entries need, since Mesa pads for the worst case."""
    rows = [re.split(form.padding, line) for line in lines]
    widths = []
    for column in range(max(map(len, rows), default=0)):
        lengths = sorted(len(row[column]) for row in rows if row[column + 1:] and row[column])
        widths.append(lengths[len(lengths) * 9 // 10] if lengths else 0)
    return [' '.join(map(str.ljust, row, widths)).rstrip() for row in rows]


def marked(line: str, form: Format) -> list[tuple[str, str]]:
    """The line in pieces, each with its kind: '', 'empty' or 'wait'."""
    pieces = re.split(f'({form.empty})|({form.wait})', line)
    return [(('', 'empty', 'wait')[number % 3], piece) for number, piece in enumerate(pieces) if piece]
