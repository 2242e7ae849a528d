# SPDX-License-Identifier: MIT
"""Takes the GLSL out of a .shader_test file for Vulkan, and puts GLSL into one for OpenGL."""

import re
from collections.abc import Sequence
from pathlib import Path

from . import source
from .source import Language, Source
from .stages import Stage
from .translation import Refused, Skipped

_HEADER = re.compile(r'^[ \t]*\[(require|test|[a-z]+ [a-z ]*[a-z])\].*\n', re.M | re.I)
_STAGES = {f'{stage.value} shader': stage for stage in Stage}


def read(path: Path, text: str) -> list[Source]:
    """piglit's passthrough vertex shader is left out, like any other that we would supply."""
    headers = list(_HEADER.finditer(text))
    sections = [(header[1].lower(), text[header.end():end], text.count('\n', 0, header.end()) + 1)
                for header, end in zip(headers, [*(header.start() for header in headers[1:]), len(text)])]
    required = [body for name, body, _ in sections if name == 'require']
    if not required:
        raise Refused('no [require] section')
    if any(name.endswith(' program') for name, _, _ in sections):
        raise Skipped("needs OpenGL's ARB programs")
    shaders = [(_STAGES[name], body, line) for name, body, line in sections if name in _STAGES]
    if not shaders:
        raise Refused('no shader section')

    is_es = re.search(r'(?m)^\s*GL(?:SL)? ES\b', required[0])
    unstated = Language(100) if is_es else source.unstated_language([body for _, body, _ in shaders])
    return [source.parse(path, stage, body, unstated, line) for stage, body, line in shaders]


def write(path: Path, sources: Sequence[Source], texts: Sequence[str]) -> None:
    language = max((one.language for one in sources), key=lambda language: language.version)
    lines = ['[require]', f'GLSL{" ES" * language.is_es} >= {language.version / 100:.2f}']
    # The linker would take the outputs of a program with no fragment shader for dead, and ES refuses it.
    if not {Stage.VERTEX, Stage.FRAGMENT} <= {one.stage for one in sources}:
        lines.append('SSO ENABLED')
    for one, text in zip(sources, texts):
        # A form feed is white space to GLSL, and keeps a line from being read as a section's header.
        lines += [f'[{one.stage.value} shader]', re.sub(r'(?m)^(?=[ \t]*\[)', '\f', text)]
    path.write_text('\n'.join(lines), encoding='utf-8')
