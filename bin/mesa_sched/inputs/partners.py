# SPDX-License-Identifier: MIT
"""Writes the stages that Vulkan needs in a pipeline and the user did not give.

A driver links the stages, so it would drop an output that nothing reads and fold an input that is
constant or a copy of another. A partner therefore reads all that comes to it, and gives each
component that it passes on a value of its own.
"""

from collections.abc import Collection, Sequence

from .source import Language
from .spirv import Slot
from .stages import Stage

# The first with `component`. For 4.50, glslang takes over twice as long to set up its built-in functions.
LANGUAGE = Language(440)
_LAYOUTS = {Stage.VERTEX: 'layout(location = 0) in vec4 seed;', Stage.CONTROL: 'layout(vertices = 3) out;',
            Stage.EVALUATION: 'layout(triangles) in;', Stage.FRAGMENT: 'layout(location = 0) out vec4 colour;'}
_SEEDS = {Stage.VERTEX: 'seed', Stage.CONTROL: 'gl_in[gl_InvocationID].gl_Position',
          Stage.EVALUATION: 'gl_in[0].gl_Position * gl_TessCoord.xyzx', Stage.FRAGMENT: 'gl_FragCoord'}
_ENDS = {Stage.VERTEX: 'gl_Position = sum;', Stage.EVALUATION: 'gl_Position = sum;', Stage.FRAGMENT: 'colour = sum;',
         Stage.CONTROL: 'gl_out[gl_InvocationID].gl_Position = sum; gl_TessLevelInner = float[](sum.x, sum.y); '
                        'gl_TessLevelOuter = float[](sum.x, sum.y, sum.z, sum.w);'}


def missing(stages: Collection[Stage]) -> set[Stage]:
    if Stage.COMPUTE in stages:
        return set()
    tessellation = {Stage.CONTROL, Stage.EVALUATION}
    return {Stage.VERTEX, Stage.FRAGMENT, *(() if tessellation.isdisjoint(stages) else tessellation)} - set(stages)


def type_name(slot: Slot) -> str:
    kind, bits = slot.scalar
    return f'{kind[0]}{bits}vec{slot.width}' if slot.width > 1 else f'{kind}{bits}_t'


def declaration(slot: Slot, keyword: str, name: str, per_vertex: bool) -> str:
    return (f'layout(location = {slot.location}{f", component = {slot.component}" * bool(slot.component)}) '
            f'{"patch " * slot.is_patch}{keyword} {type_name(slot)} {name}{"[]" * per_vertex};')


def write(stage: Stage, inputs: Sequence[Slot], outputs: Sequence[Slot]) -> str:
    """What goes below the #version line."""
    declarations, statements = [], [f'vec4 sum = {_SEEDS[stage]};']
    for number, slot in enumerate(inputs):
        per_vertex = stage in (Stage.CONTROL, Stage.EVALUATION) and not slot.is_patch
        is_flat = stage is Stage.FRAGMENT and (slot.scalar.kind != 'float' or slot.scalar.bits == 64)
        declarations.append(declaration(slot, 'flat ' * is_flat + 'in', f'in{number}', per_vertex))
        statements += [f'sum.{"xyzw"[:slot.width]} += {f"vec{slot.width}" if slot.width > 1 else "float"}'
                       f'(in{number}{subscript});' for subscript in (('[0]', '[1]', '[2]') if per_vertex else ('',))]
    for number, slot in enumerate(outputs):
        per_vertex = stage is Stage.CONTROL and not slot.is_patch
        declarations.append(declaration(slot, 'out', f'out{number}', per_vertex))
        statements.append(f'out{number}{"[gl_InvocationID]" * per_vertex} = {type_name(slot)}(sum * {number + 2}.0);')
    return '\n'.join(['#extension GL_EXT_shader_explicit_arithmetic_types : require', _LAYOUTS[stage], *declarations,
                      'void main() {', *statements, _ENDS[stage], '}', ''])
