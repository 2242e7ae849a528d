# SPDX-License-Identifier: MIT
"""Takes the GLSL out of a .shader_test file for Vulkan, and puts GLSL into one for OpenGL."""

import re
from collections.abc import Sequence
from pathlib import Path

from .. import build
from . import source, tools
from .limits import Limits
from .source import Language, Source
from .stages import Stage
from .translation import Refused, Skipped


def read(path: Path, limits: Limits) -> list[Source]:
    """By the runners' own parser. piglit's passthrough shader is left out, like any other that we would supply."""
    tools.read(path, limits)
    result = tools.run([build.ensure_tool('mesa-sched-sections'), path.absolute()], path.parent, limits)
    if result.returncode:
        raise Refused(result.stderr)
    language, *fields = result.stdout.split('\0')
    if language == 'arb':
        raise Skipped("needs OpenGL's ARB programs")
    sources = [source.parse(path, Stage(stage), f'{text}\n', Language(100 if language == 'es' else 110), int(line))
               for stage, line, text in zip(fields[::3], fields[1::3], fields[2::3]) if int(line)]
    if not sources:
        raise Refused('no shader section')
    return sources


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
