# SPDX-License-Identifier: MIT
"""Makes the files that mesa-sched-vulkan-draw reads from the request that `compare --vulkan` would measure.

The pass `plain` is that very pipeline. In `steered`, the vertex shader is wrapped so that its triangles cover the
viewport. A shader that is to be changed goes through spirv-cross to GLSL, and back through glslang.
"""
import contextlib
import math
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from ..base import paths
from ..inputs import layout, partners, source, tools
from ..inputs.glslang import Glslang, Options
from ..inputs.limits import Limits
from ..inputs.spirv import Direction, Module, Shader, Slot
from ..inputs.stages import Stage
from ..inputs.translation import Translation, Untranslatable
from .vulkan_inputs import Inputs

# A bit for each of records.h's workloads.
_VERTEX, _FRAGMENT, _COMPUTE = 1, 2, 4
# As in src/tools/draw/partners.c, the position that the shader computes still moves the vertex and sets its depth.
_STEERING = '''
void main() {
   mesa_sched_main();
   int cell = gl_VertexIndex / 6 % 9, corner = gl_VertexIndex % 6;
   vec2 place = vec2(cell % 3 + (0x32 >> corner & 1), cell / 3 + (0x2c >> corner & 1)) / 1.5 - 1.0;
   vec4 own = gl_Position / (1.0 + abs(gl_Position));
   own = mix(vec4(0.5), own, lessThan(abs(own), vec4(1.0)));
   gl_Position = vec4(place + 0.1 * own.xy, 0.5 + 0.2 * (own.z + own.w), 1.0);
}
'''


def _feeder(slots: list[Slot]) -> source.Source:
    """For a lone fragment shader. The partner that `compare` supplies makes every varying a multiple of one vector."""
    lines = ['#extension GL_EXT_shader_explicit_arithmetic_types : require', 'layout(location = 0) in vec4 seed;',
             *(partners.declaration(slot, 'out', f'out{number}', False) for number, slot in enumerate(slots)),
             'void main() {', 'gl_Position = seed;']
    for number, slot in enumerate(slots):
        spread = '* 2.5 - 1.0' if slot.scalar.kind == 'float' else '* 4.0'
        lines.append(f'out{number} = {partners.type_name(slot)}(fract(seed * {number + 1}.7) {spread});')
    return source.Source(Path('the vertex shader that we supply'), Stage.VERTEX, partners.LANGUAGE,
                         '\n'.join([*lines, '}']))


class Plan:
    def __init__(self, translation: Translation, directory: Path, limits: Limits) -> None:
        self._directory, self._limits = directory, limits
        self._request = translation.file.read_text(encoding='utf-8')
        self._shaders: dict[Stage, Shader] = {}
        self.glsl: dict[Stage, str] = {}
        inputs = Inputs()
        for bit, name in re.findall(r'^stage (\d+) (.*)', self._request, re.M):
            stage = list(Stage)[int(bit).bit_length() - 1]
            self._read(stage, name, Path(f'{translation.file}.{bit}'), inputs if stage in translation.stages else None)
        self._inputs = list(inputs.lines())
        self._passes: dict[str, Mapping[Stage, Shader]] = {'plain': {}}
        if self._shaders.keys() == {Stage.VERTEX, Stage.FRAGMENT}:
            self._steer()
        self.file = self._write('plan', {})

    def _read(self, stage: Stage, name: str, code: Path, inputs: Inputs | None) -> None:
        module = Module(code.read_bytes())
        self._shaders[stage] = Shader(module, next(entry for entry in module.entry_points
                                                   if (entry.stage, entry.name) == (stage, name)))
        if inputs:
            paths.write_atomically(plain := self._directory / 'plain.spv', module.without_debug_information())
            self.glsl[stage] = tools.run(['spirv-cross', plain, '--vulkan-semantics', '--entry', name, '--stage',
                                          stage.suffix], self._directory, self._limits).stdout
            inputs.add(layout.reflect(plain, self._limits), module, self.glsl[stage])

    def _source(self, stage: Stage) -> source.Source:
        return source.parse(Path(f'our copy of the {stage.value} shader'), stage, self.glsl[stage], partners.LANGUAGE)

    def _compile(self, original: source.Source, body: str) -> Shader:
        changed = source.Source(original.path, original.stage, original.language, body)
        with paths.writing(self._directory):
            return Glslang(self._directory, Options(), self._limits).compile_for_vulkan([changed])[0]

    def _steer(self) -> None:
        """A shader that does not survive the way through GLSL has only its plain pass."""
        vertex = (self._source(Stage.VERTEX) if Stage.VERTEX in self.glsl else
                  _feeder(self._shaders[Stage.FRAGMENT].slots(Direction.IN)))
        with contextlib.suppress(Untranslatable):
            body = re.sub(r'\bmain\b', 'mesa_sched_main', vertex.body) + _STEERING
            self._passes['steered'] = {Stage.VERTEX: self._compile(vertex, body)}

    def _workloads(self, name: str) -> int:
        if Stage.COMPUTE in self._shaders:
            return _COMPUTE
        return (_VERTEX * (name == 'plain' and self.glsl.keys() != {Stage.FRAGMENT}) |
                _FRAGMENT * (name == list(self._passes)[-1] and Stage.FRAGMENT in self.glsl))

    def _write(self, stem: str, changed: Mapping[Stage, Shader]) -> Path:
        plan = self._directory / stem
        for name, own in self._passes.items():
            request = self._request
            for stage, shader in {**self._shaders, **own, **changed}.items():
                bit = 1 << stage.number
                paths.write_atomically(Path(f'{plan}.{name}.{bit}'), shader.module.to_bytes())
                request = request.replace(f'stage {bit} {self._shaders[stage].entry.name}\n',
                                          f'stage {bit} {shader.entry.name}\n')
            paths.write_atomically(Path(f'{plan}.{name}'), request.encode())

        lines = [f'pass {self._workloads(name)} {name}' for name in self._passes]
        if compute := self._shaders.get(Stage.COMPUTE):
            lines.append(f'group {math.prod(compute.module.workgroup_size(compute.entry))}')
        paths.write_atomically(plan, ''.join(f'{line}\n' for line in (*lines, *self._inputs)).encode())
        return plan

    def with_fragment_shader(self, change: Callable[[str], str | None]) -> Path | None:
        """Another plan, in which the fragment shader's GLSL is changed, unless `change` gives None."""
        if Stage.FRAGMENT not in self.glsl or not (body := change(self._source(Stage.FRAGMENT).body)):
            return None
        return self._write('changed', {Stage.FRAGMENT: self._compile(self._source(Stage.FRAGMENT), body)})
