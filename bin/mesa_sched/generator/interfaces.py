# SPDX-License-Identifier: MIT
"""Each stage's inputs and outputs, and the statements that only it has."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

from .dialect import Feature, Stage
from .expressions import condition, expression, index
from .values import FLOAT, INT, UINT, Shader, Statement, type_name

_MOST_VERTICES = 8
_CORNERS = 3
_LARGE_GROUP_SHARE = 0.2
_INTERPOLATIONS = {Feature.NO_PERSPECTIVE: 'noperspective ', Feature.INTERPOLATE_AT: 'sample '}


class Varying(NamedTuple):
    name: str
    kind: str
    width: int
    interpolation: str


class Output(NamedTuple):
    place: str
    width: int
    kind: str = FLOAT
    form: str = '{place} = {value};'


@dataclasses.dataclass
class Interface:
    outputs: list[Output]
    statements: list[Statement] = dataclasses.field(default_factory=list)
    finish: Statement | None = None  # in place of writing the outputs once


def draw_varyings(shader: Shader, prefix: str, most: int, interpolated: bool) -> list[Varying]:
    """The first is always a smooth vec4, for the templates that need an input itself."""
    varyings = [Varying(f'{prefix}0', FLOAT, 4, '')]
    for number in range(1, shader.rng.randint(1, most)):
        kind, interpolation = shader.rng.choice(shader.kinds), ''
        if interpolated and shader.dialect.version >= 300:
            choices = ['', '', 'flat ', 'centroid '] + [text for feature, text in _INTERPOLATIONS.items()
                                                        if shader.dialect.offers(feature) and shader.chance(0.3)]
            interpolation = shader.rng.choice(choices) if kind == FLOAT else 'flat '
        varyings.append(Varying(f'{prefix}{number}', kind, shader.rng.randint(1, 4), interpolation))
    return varyings


def _declare(shader: Shader, varying: Varying, keyword: str, is_array: bool = False) -> None:
    for feature, text in _INTERPOLATIONS.items():
        if varying.interpolation == text:
            shader.require(feature)
    if shader.dialect.version < 300:
        keyword = 'attribute' if (keyword, shader.stage) == ('in', Stage.VERTEX) else 'varying'
    shader.declare(f'{varying.interpolation}{keyword} {shader.precision()}{type_name(varying.kind, varying.width)} '
                   f'{varying.name}{"[]" * is_array};')


def _inputs(shader: Shader, varyings: list[Varying], subscript: Callable[[], str] | None = None) -> None:
    shader.first_input = varyings[0].name
    for varying in varyings:
        _declare(shader, varying, 'in', is_array=bool(subscript))
        shader.add_input(f'{varying.name}[{subscript()}]' if subscript else varying.name, varying.kind, varying.width)


def _built_ins(shader: Shader, *choices: tuple[str, str, int]) -> None:
    for choice in choices:
        if shader.chance(0.25):
            shader.add_input(*choice)


def _takes(shader: Shader, feature: Feature, probability: float) -> bool:
    taken = shader.dialect.offers(feature) and shader.chance(probability)
    if taken:
        shader.require(feature)
    return taken


def _outputs(shader: Shader, varyings: list[Varying], subscript: str = '') -> list[Output]:
    for varying in varyings:
        _declare(shader, varying, 'out', is_array=bool(subscript))
    return [Output(varying.name + subscript, varying.width, varying.kind) for varying in varyings]


def _with_position(shader: Shader, outputs: list[Output], position: str = '') -> list[Output]:
    """A program that is to be drawn passes on the `position` that it was given, which is on the screen."""
    if position and shader.dialect.executable:
        shader.emit(f'gl_Position = {position};')
        return outputs
    return [Output('gl_Position', 4), *outputs]


def write_outputs(shader: Shader, outputs: list[Output]) -> None:
    """Between them, the outputs read everything that is still unread."""
    unread = [value for value in shader.visible() if value.unread]
    for number, (place, width, kind, form) in enumerate(outputs):
        value = shader.fold(unread[number::len(outputs)], kind, width) or expression(shader, kind, width, 1)
        shader.emit(form.format(place=place, value=value))


def _vertex(shader: Shader, inputs: list[Varying], varyings: list[Varying]) -> Interface:
    _inputs(shader, inputs)
    if shader.dialect.version >= 300:
        _built_ins(shader, ('gl_VertexID', INT, 1), ('gl_InstanceID', INT, 1))
    outputs = _with_position(shader, _outputs(shader, varyings)) + [Output('gl_PointSize', 1)] * shader.chance(0.2)
    if _takes(shader, Feature.CLIP_DISTANCE, 0.1):
        outputs.append(Output('gl_ClipDistance[0]', 1))
    return Interface(outputs)


def _control(shader: Shader, inputs: list[Varying], varyings: list[Varying]) -> Interface:
    shader.require(Feature.TESSELLATION)
    shader.declare(f'layout(vertices = {_CORNERS}) out; out vec4 corner[]; patch out vec4 whole;')
    _inputs(shader, inputs, lambda: shader.rng.choice(['gl_InvocationID', '0', '2']))
    shader.emit('gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;')

    def exchange(shader: Shader) -> None:
        may_wait = len(shader.scopes) == 1
        if may_wait or not shader.dialect.executable:
            shader.emit(f'corner[gl_InvocationID] = {expression(shader, FLOAT, 4, 1)};' + ' barrier();' * may_wait)
            shader.define(FLOAT, 4, f'corner[{index(shader, 2)}]')
        if shader.dialect.executable and may_wait:
            shader.emit('barrier();')

    levels = ' = '.join(f'gl_TessLevel{side}[{n}]' for side, count in (('Outer', 4), ('Inner', 2))
                        for n in range(count))
    once = 'if (gl_InvocationID == 0) {place} = '
    return Interface([*_outputs(shader, varyings, '[gl_InvocationID]'),
                      Output('whole', 4, form=once + '{value};'),
                      Output(levels, 1, form=once + '{value} > 0.5 ? 3.0 : 1.0;')], [exchange] * 2)


def _evaluation(shader: Shader, inputs: list[Varying], varyings: list[Varying]) -> Interface:
    shader.require(Feature.TESSELLATION)
    domain = shader.rng.choice(['triangles', 'quads'])
    shader.declare(f'layout({domain}) in; patch in vec4 whole;')
    _inputs(shader, inputs, lambda: str(shader.rng.randrange(_CORNERS)))
    shader.add_input('gl_TessCoord', FLOAT, 3)
    _built_ins(shader, ('whole', FLOAT, 4), ('gl_TessLevelOuter[1]', FLOAT, 1))
    edges = (f' + gl_TessCoord.{axis} * (gl_in[{n}].gl_Position - gl_in[2].gl_Position)' for n, axis in enumerate('xy'))
    return Interface(_with_position(shader, _outputs(shader, varyings), 'gl_in[2].gl_Position' + ''.join(edges)))


def _geometry(shader: Shader, inputs: list[Varying], varyings: list[Varying]) -> Interface:
    shader.require(Feature.GEOMETRY)
    shader.declare(f'layout(triangles) in; layout(triangle_strip, max_vertices = {_MOST_VERTICES}) out;')
    _inputs(shader, inputs, lambda: str(shader.rng.randrange(_CORNERS)))
    _built_ins(shader, ('gl_PrimitiveIDIn', INT, 1), ('gl_InvocationID', INT, 1))
    outputs, emitted = _outputs(shader, varyings), 0

    def emit_vertex(shader: Shader, may_end: bool = False) -> None:
        nonlocal emitted
        write_outputs(shader, _with_position(shader, outputs, f'gl_in[{emitted % _CORNERS}].gl_Position'))
        shader.emit('EmitVertex();' + ' EndPrimitive();' * (may_end and shader.chance(0.3)))
        emitted += 1

    def emit_early(shader: Shader) -> None:
        if not shader.dialect.executable or (not shader.loop_depth and emitted < _MOST_VERTICES - _CORNERS):
            emit_vertex(shader, may_end=True)

    def finish(shader: Shader) -> None:
        for _ in range(_CORNERS if shader.dialect.executable else 1):
            emit_vertex(shader)

    return Interface([], [emit_early] * 2, finish)


def _es100_colours(shader: Shader) -> list[Output]:
    if _takes(shader, Feature.FETCH_NON_COHERENT, 0.1):
        shader.declare('layout(noncoherent) mediump vec4 gl_LastFragData[gl_MaxDrawBuffers];')
        shader.add_input('gl_LastFragData[0]', FLOAT, 4)
    if _takes(shader, Feature.DRAW_BUFFERS, 0.3):
        return [Output(f'gl_FragData[{number}]', 4)
                for number in range(shader.rng.choice([2, shader.dialect.draw_buffers]))]
    return [Output('gl_FragColor', 4)]


def _colours(shader: Shader) -> list[Output]:
    if _takes(shader, Feature.DUAL_SOURCE, 0.05):
        shader.declare('layout(location = 0, index = 0) out vec4 out0; layout(location = 0, index = 1) out vec4 out1;')
        return [Output('out0', 4), Output('out1', 4)]
    if _takes(shader, Feature.ADVANCED_BLEND, 0.03):
        shader.declare('layout(blend_support_overlay) out; layout(location = 0) out vec4 out0;')
        return [Output('out0', 4)]

    outputs = []
    for number in range(shader.rng.choice([1] * 8 + [2, 2, 3, shader.dialect.draw_buffers])):
        output = Output(f'out{number}', 4, shader.rng.choice(shader.kinds) if shader.chance(0.2) else FLOAT)
        layout, keyword = f'location = {number}', 'out'
        if _takes(shader, Feature.FETCH, 0.08):
            keyword = 'inout'
        elif _takes(shader, Feature.FETCH_NON_COHERENT, 0.08):
            layout, keyword = f'{layout}, noncoherent', 'inout'
        shader.declare(f'layout({layout}) {keyword} {shader.precision()}{type_name(output.kind, 4)} {output.place};')
        if keyword == 'inout':
            shader.add_input(output.place, output.kind, 4)
        outputs.append(output)
    return outputs


def _fragment(shader: Shader, inputs: list[Varying], _: list[Varying]) -> Interface:
    _inputs(shader, inputs)
    _built_ins(shader, ('gl_FragCoord', FLOAT, 4), ('float(gl_FrontFacing)', FLOAT, 1))
    if shader.dialect.version >= 310 and not shader.dialect.executable and shader.chance(0.1):
        shader.add_input('float(gl_HelperInvocation)', FLOAT, 1)
    outputs = _colours(shader) if shader.dialect.version >= 300 else _es100_colours(shader)
    if _takes(shader, Feature.DEPTH_OUTPUT, 0.15):
        outputs.append(Output('gl_FragDepth' + 'EXT' * (shader.dialect.version < 300), 1))
    elif shader.dialect.version >= 310 and shader.chance(0.05):
        shader.declare('layout(early_fragment_tests) in;')
    if _takes(shader, Feature.SAMPLE_VARIABLES, 0.05):
        outputs.append(Output('gl_SampleMask[0]', 1, INT))
    if _takes(shader, Feature.STENCIL_OUTPUT, 0.3):
        outputs.append(Output('gl_FragStencilRefARB', 1, INT))
    return Interface(outputs)


def _compute(shader: Shader, _: list[Varying], __: list[Varying]) -> Interface:
    size = shader.rng.choice([1, 8, 16]), 4
    if shader.group_size:
        size = shader.group_size // 16, 16
    elif not shader.dialect.executable and shader.chance(_LARGE_GROUP_SHARE):
        size = shader.dialect.largest_group // shader.rng.choice([16, 16, 32, 64]), 16
    shader.group_size = size[0] * size[1]
    shader.declare('layout(local_size_x = {}, local_size_y = {}) in;'.format(*size))
    shader.declare('layout(std430, binding = 3) buffer Results { vec4 results[]; };')
    shader.emit(f'int me = int(gl_WorkGroupID.x * {shader.group_size}u + gl_LocalInvocationIndex);')
    shader.add_input('gl_GlobalInvocationID', UINT, 3)
    shader.add_input('results[me]', FLOAT, 4)
    _built_ins(shader, ('gl_WorkGroupID', UINT, 3), ('gl_LocalInvocationID', UINT, 3), ('gl_NumWorkGroups', UINT, 3))

    def finish(shader: Shader) -> None:
        if shader.chance(0.2):
            shader.emit(f'if ({condition(shader)}) return;')
        write_outputs(shader, [Output('results[me]', 4)])

    return Interface([], finish=finish)


BY_STAGE = {Stage.VERTEX: _vertex, Stage.CONTROL: _control, Stage.EVALUATION: _evaluation,
            Stage.GEOMETRY: _geometry, Stage.FRAGMENT: _fragment, Stage.COMPUTE: _compute}
