# SPDX-License-Identifier: MIT
"""GLSL as people save it, and its #version line."""

import re
from dataclasses import dataclass
from pathlib import Path

from ..base.paths import printable
from .stages import Stage
from .translation import Refused

_COMMENT = r'//[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/'
_VERSION = re.compile(rf'(?:\s|{_COMMENT})*(#[ \t]*version[ \t]+(\d{{3}})\b[ \t]*([a-z]*))')
_PRECISION = re.compile(r'\b(?:lowp|mediump|highp)\b')
_RESOURCE_ARRAY = re.compile(r'(?:sampler|image)\w*\s*\[[^]]*\]\s*(\w+)|'
                             r'(?:(?:sampler|image)\w*\s|\b(?:uniform|buffer)\s+\w+\s*\{[^}]*\})\s*(\w+)\s*\[[^]]*\]')


def decode(data: bytes, path: Path) -> str:
    if b'\0' in data:
        raise Refused(f'{printable(path)} holds NUL bytes; if it is UTF-16, save it as UTF-8')
    # The last line may be a comment, or lack its end.
    return re.sub(r'\r\n?', '\n', data.decode('utf-8-sig', errors='replace')) + '\n'


def without_comments(text: str) -> str:
    return re.sub(_COMMENT, lambda comment: ' ' + '\n' * comment[0].count('\n'), text)


def may_index_resources(text: str) -> bool:
    """Whether an array of samplers, images or blocks has a subscript that is no number."""
    code = without_comments(f'{text}\n')
    uses = _RESOURCE_ARRAY.sub('', code)
    return any(re.search(rf'\b{"".join(names)}\s*\[(?!\s*\d+u?\s*\])', uses) for names in _RESOURCE_ARRAY.findall(code))


@dataclass(frozen=True)
class Language:
    version: int
    profile: str = ''

    @property
    def is_es(self) -> bool:
        return self.version == 100 or self.profile == 'es'

    @property
    def directive(self) -> str:
        return f'#version {self.version} {self.profile}'.rstrip()

    def line(self, number: int) -> str:
        """The directive that gives the next line this number. Before GLSL 3.30, it numbers its own line."""
        return f'#line {number - (not self.is_es and self.version < 330)}'


@dataclass(frozen=True)
class Source:
    path: Path
    stage: Stage
    language: Language
    body: str  # without its #version, and with every line where it was
    first_line: int = 1


def parse(path: Path, stage: Stage, text: str, unstated: Language, first_line: int = 1) -> Source:
    match = _VERSION.match(text)
    if not match:
        return Source(path, stage, unstated, text, first_line)
    body = text[:match.start(1)] + text[match.end(1):]
    return Source(path, stage, Language(int(match[2]), match[3]), body, first_line)


def unstated_language(texts: list[str]) -> Language:
    """Without a #version line, a precision qualifier in any stage tells GLSL ES 1.00 from GLSL 1.10."""
    return Language(100 if any(_PRECISION.search(without_comments(text)) for text in texts) else 110)
