# SPDX-License-Identifier: MIT
"""Has glslang preprocess GLSL, or compile it to SPIR-V.

glslang takes no byte-order mark, no comment above an ES #version and no #include without an
extension. So it works on cleaned copies, in a tree that mirrors the user's, and its messages are
put back in terms of the user's files.
"""

import itertools
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.paths import printable
from . import legacy, locations, tools
from .limits import Limits
from .source import Source, decode
from .spirv import Module, Shader
from .stages import Stage
from .translation import Failed

_INCLUDE = re.compile(r'^([ \t]*#[ \t]*include[ \t]*)["<]([^">\n]+)[">]', re.M)
_INCLUDE_EXTENSION = '#extension GL_GOOGLE_include_directive : enable'
# SPIR-V 1.5. In 1.6, glslang makes something else of `discard`.
_VULKAN = ('-V', '--target-env', 'vulkan1.2')
# OpenGL numbers the bindings of each kind of resource apart, and glslang those of each stage. Vulkan does neither.
_RESOURCES = itertools.product(('texture', 'UBO', 'ssbo', 'image'), Stage)
_AS_OPENGL = ('-R', '--auto-map-bindings', '--auto-map-locations',
              *(word for number, (kind, stage) in enumerate(_RESOURCES)
                for word in (f'--shift-{kind}-binding', stage.suffix, str(100 * number))))


class Options(NamedTuple):
    defines: Sequence[str] = ()
    includes: Sequence[Path] = ()


def has_include(source: Source) -> bool:
    return bool(_INCLUDE.search(source.body))


class Glslang:
    """For one program, in a directory of its own."""

    def __init__(self, directory: Path, options: Options, limits: Limits):
        self._directory, self._options, self._limits = directory, options, limits
        self._originals: dict[str, Path] = {}

    def _mirrored(self, path: Path) -> Path:
        return self._directory / 'mirror' / os.path.realpath(path).lstrip('/')

    def _write(self, copy: Path, original: Path, text: str) -> None:
        self._originals[os.path.normpath(copy)] = original
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(_INCLUDE.sub(r'\1"\2"', text), encoding='utf-8')

    def _mirror_includes(self, text: str, directories: Sequence[Path]) -> None:
        """Copies every file that glslang could choose, whether or not its #include is in force."""
        pending = [(text, tuple((directory, self._mirrored(directory)) for directory in directories))]
        while pending:
            text, searched = pending.pop()
            for (_, name), (directory, mirrored) in itertools.product(_INCLUDE.findall(text), searched):
                file, copy = directory / name, mirrored / name
                is_inside = Path(os.path.normpath(copy)).is_relative_to(self._mirrored(Path('/')))
                if os.path.isfile(file) and is_inside and os.path.normpath(copy) not in self._originals:
                    included = decode(tools.read(file, self._limits) if file.stat().st_size else b'', file)
                    self._write(copy, file, included)
                    pending.append((included, tuple(dict.fromkeys(((file.parent, copy.parent), *searched)))))
                elif os.path.isfile(file) and is_inside:
                    copy.parent.mkdir(parents=True, exist_ok=True)  # another way to a file that is there

    def _stage_file(self, source: Source) -> Path:
        copy = self._mirrored(source.path.parent) / f'mesa-sched-{len(self._originals)}.{source.stage.suffix}'
        head = [source.language.directive, *[_INCLUDE_EXTENSION] * has_include(source),
                source.language.line(source.first_line)]
        self._write(copy, source.path, '\n'.join([*head, source.body]))
        self._mirror_includes(source.body, [source.path.parent, *self._options.includes])
        return copy

    def _name(self, copy: str) -> str:
        return printable(self._originals.get(os.path.normpath(copy), Path(copy)))

    def _run(self, *arguments: str | Path) -> str:
        result = tools.run(['glslangValidator', *(f'-D{define}' for define in self._options.defines),
                            *(f'-I{self._mirrored(path)}' for path in self._options.includes), *arguments],
                           self._directory, self._limits)
        if not result.returncode:
            return result.stdout
        lines = [*result.stderr.splitlines(), *result.stdout.splitlines(), 'glslang gave no reason']
        error = next((line for line in lines if line.startswith('ERROR: ')), lines[0]).removeprefix('ERROR: ').strip()
        error = re.sub(r'^(/.*?)(?=:-?\d+: )', lambda match: self._name(match[1]), error)
        raise Failed(f'glslang: {error}'
                     + ' (-I adds a directory to search)' * ('Could not process include' in error))

    def preprocess(self, source: Source, numbers: dict[str, int]) -> str:
        """The whole shader. Its #line directives give each file a number, which is added to `numbers`."""
        def numbered(match: re.Match[str]) -> str:
            name = self._name(match[2]) if match[2] else printable(source.path)
            return f'{match[1]} {numbers.setdefault(name, len(numbers) + 1)}'

        text = re.sub(r'(?m)^[ \t]*#extension GL_GOOGLE_.*', '', self._run('-E', self._stage_file(source)))
        return re.sub(r'(?m)^([ \t]*#line -?\d+)(?: "(.*)")?[ \t]*$', numbered, text)

    def _compile(self, sources: Sequence[Source], *flags: str) -> list[Shader]:
        self._run(*_VULKAN, *flags, *map(self._stage_file, sources))
        modules = [Module((self._directory / f'{stage.suffix}.spv').read_bytes()) for stage in Stage
                   if any(source.stage is stage for source in sources)]
        return [Shader(module, module.entry_points[0]) for module in modules]

    def compile_for_vulkan(self, sources: Sequence[Source]) -> list[Shader]:
        return self._compile(sources)

    def compile_as_opengl(self, sources: Sequence[Source]) -> list[Shader]:
        """Takes loose uniforms, and variables without bindings or locations."""
        shaders = self._compile([legacy.modernise(source) for source in sources], *_AS_OPENGL)
        locations.link(shaders)
        return shaders
