# SPDX-License-Identifier: MIT
"""How to ask each driver for its final code, and how to find that code in what it prints."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ..measure import dumps


class Format(NamedTuple):
    variable: str
    flags: str
    start: str  # a line that begins a program
    code: str  # a line of it; the group is what to show
    end: str = '(?!)'
    internal: str = '(?!)'  # the start of one of the driver's own programs, such as a blit
    empty: str = r'\bnop\b'  # an empty slot
    wait: str = '(?!)'  # a place where the GPU may wait for a result


FORMATS = {
    'v3d': Format('V3D_DEBUG', 'qpu', r'\w+ prog \d+/\d+ QPU:', r'0x[0-9a-f]{16} (.*)', wait=r'\bthrsw\b'),
    'adreno': Format('IR3_SHADER_DEBUG', 'vs,tcs,tes,gs,fs,cs', 'Native code', r'(?!Native|SIMD0|@|;)(.+)',
                     end=r'; \w+: outputs', internal=r'(?!.* shader (?:(?:GLSL|ARB)\d|SPIR-V))',
                     empty=r'(?:\(rpt\d\))?\bnop\b|\(nop\d\)', wait=r'\(s[sy]\)'),
    'mali': Format('LIMA_DEBUG', 'gp', r'000:\t', r'((?:\d{3}:)?\t.*)'),
    'intel': Format('INTEL_DEBUG', 'vs,tcs,tes,gs,fs,cs', 'Native code', r'(?!Native|.* shader: )(.+)'),
}


def dumping(family: str, environment: Mapping[str, str]) -> dict[str, str]:
    """The environment in which a driver prints all its code."""
    return dumps.dumping(environment, FORMATS[family].variable, FORMATS[family].flags)


def marked(line: str, form: Format) -> list[tuple[str, str]]:
    """The line in pieces, each with its kind: '', 'empty' or 'wait'."""
    pieces = re.split(f'({form.empty})|({form.wait})', line)
    return [(('', 'empty', 'wait')[number % 3], piece) for number, piece in enumerate(pieces) if piece]
