# SPDX-License-Identifier: MIT
"""Turns one program into the file that its runner reads."""

import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..base.paths import printable, writing
from . import constants, foreign, glslang, pipeline, shader_test, source, tools
from .limits import Limits
from .programs import Form, Part, Program
from .source import Source
from .spirv import MAGIC, Module, Shader
from .stages import Stage
from .translation import Failed, Refused, Skipped, Translation

_VULKAN_ONLY = re.compile(r'\blayout\s*\([^()]*?\b(set|push_constant|constant_id|local_size_[xyz]_id|'
                          r'input_attachment_index|buffer_reference)\b|\b(gl_VertexIndex|gl_InstanceIndex)\b|'
                          r'\buniform\s+(?:\w+p\s+)?(sampler|[iu]?texture(?:[123]D|Cube)\w*)\s')


@dataclass
class Translator:
    vulkan: bool
    options: glslang.Options
    spec: Mapping[str, str]
    state: pipeline.State
    limits: Limits
    constants_seen: set[str] = field(default_factory=set)

    def translate(self, program: Program, output: Path) -> Translation:
        with writing(output.parent), tempfile.TemporaryDirectory(dir=output.parent) as name:
            scratch = Path(name)
            if not self.vulkan:
                return self._for_opengl(self._sources(program), output, scratch)

            shaders = self._shaders(program, scratch)
            for shader in shaders:
                self.constants_seen |= constants.specialize(shader.module, program.files, self.spec)
            given = {shader.entry.stage: shader for shader in shaders if shader.entry.stage}
            pipeline.write(output, given, self.state, scratch, self.limits)
            return Translation(output, frozenset(given), remarks=[
                'the workgroup has its default size of {}x{}x{}; --spec sets it'.format(*module.workgroup_size(entry))
                for module, entry in shaders if entry.stage is Stage.COMPUTE and module.leaves_workgroup_unset(entry)])

    def _sources(self, program: Program) -> list[Source]:
        texts = [source.decode(tools.read(part.file, self.limits), part.file) for part in program.parts]
        for part, code in zip(program.parts, map(source.without_comments, texts)):
            if re.search(r'\bvoid\s+mainImage\b', code) and not re.search(r'\bvoid\s+main\b|#\s*include', code):
                raise Failed(f'{printable(part.file)} is a Shadertoy shader. Declare the '
                             'uniforms that it uses, and add a main() that calls mainImage()')
        unstated = source.unstated_language(texts)
        return [source.parse(part.file, part.stage, text, unstated)
                for part, text in zip(program.parts, texts) if part.stage]

    def _for_opengl(self, sources: list[Source], output: Path, scratch: Path) -> Translation:
        """glslang sees only what needs it, since its macros tell of its own extensions and not the driver's."""
        preprocessor = glslang.Glslang(scratch, self.options, self.limits)
        numbers = {printable(one.path): number for number, one in enumerate(sources, 1)}
        texts = [preprocessor.preprocess(one, numbers) if self.options.defines or glslang.has_include(one) else
                 f'{one.language.directive}\n{one.language.line(1)} {number}\n{one.body}'
                 for number, one in enumerate(sources, 1)]
        shader_test.write(output, sources, texts)
        found = _VULKAN_ONLY.search(source.without_comments('\n'.join(texts)))
        return Translation(output, source_names={number: name for name, number in numbers.items()},
                           hint=f'"{found[found.lastindex or 0]}" is Vulkan\'s GLSL: add --vulkan' if found else '')

    def _shaders(self, program: Program, scratch: Path) -> list[Shader]:
        if program.form is Form.SPIRV:
            return [self._load(part, scratch) for part in program.parts]
        if program.form is Form.SHADER_TEST:
            sources = shader_test.read(program.name, self.limits)
            if len({one.stage is Stage.COMPUTE for one in sources}) > 1:
                raise Failed('a compute shader cannot be linked with other stages')
            return glslang.Glslang(scratch, glslang.Options(), self.limits).compile_as_opengl(sources)

        sources, compiler = self._sources(program), glslang.Glslang(scratch, self.options, self.limits)
        try:
            return compiler.compile_for_vulkan(sources)
        except Failed:
            return compiler.compile_as_opengl(sources)

    def _load(self, part: Part, scratch: Path) -> Shader:
        """A driver trusts its SPIR-V, so a damaged module would pass for a crash of the compiler."""
        data = tools.read(part.file, self.limits)
        if data[:4] not in MAGIC and (kind := foreign.by_content(data)):
            raise Refused(f'it is {kind}')
        module = Module(data)
        if not part.stage:
            raise Skipped('needs mesh or ray tracing shaders')
        (scratch / 'given.spv').write_bytes(module.without_debug_information())
        result = tools.run(['spirv-val', '--target-env', 'vulkan1.3', '--skip-block-layout', 'given.spv'], scratch,
                           self.limits)
        if result.returncode:
            error = result.stderr.strip().partition('\n')[0].removeprefix('error: ')
            raise Refused(f'{printable(part.file)} is not valid SPIR-V for Vulkan, '
                          f'says spirv-val: {error}')
        return Shader(module, module.entry_points[part.entry_point])
