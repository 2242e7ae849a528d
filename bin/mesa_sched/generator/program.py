# SPDX-License-Identifier: MIT
"""A whole .shader_test file: one stage, linked as a separable program, with its inputs and outputs."""

import random
from collections.abc import Callable
from pathlib import Path

from .dialect import Dialect, Stage
from .expressions import condition, expression, index
from .statements import Body, Statement
from .values import FLOAT, INT, UINT, Shader, type_name

# Most shaders are small: the rules that a scheduler can break involve a few instructions each.
SMALL_STATEMENTS = (3, 12)
LARGE_STATEMENTS = (20, 60)
LARGE_SHARE = 0.02
PRESSURE_SHARE = 0.02
# Of all shaders. One that spills takes V3D as long as a hundred others.
SPILLING_SHARE = 0.003
VECTORS_THAT_FIT = 12

# The place and width of each float output.
Outputs = list[tuple[str, int]]
Interface = tuple[Outputs, list[Statement]]


def _inputs(shader: Shader, keyword: str, subscript: Callable[[], str] | None = None) -> None:
    for number in range(shader.rng.randint(1, 5)):
        # in0 is always a smooth vec4: texture lookups name it.
        kind, width = (shader.rng.choice(shader.kinds), shader.rng.randint(1, 4)) if number else (FLOAT, 4)
        qualifier = ''
        if number and shader.stage is Stage.FRAGMENT and shader.dialect.version >= 300:
            qualifier = shader.rng.choice(['', '', 'flat ', 'centroid ']) if kind == FLOAT else 'flat '
        shader.declare(f'{qualifier}{keyword} {shader.precision()}{type_name(kind, width)} in{number}'
                       f'{"[]" if subscript else ""};')
        shader.add_input(f'in{number}[{subscript()}]' if subscript else f'in{number}', kind, width)


def _built_ins(shader: Shader, *choices: tuple[str, str, int]) -> None:
    for choice in choices:
        if shader.chance(0.25):
            shader.add_input(*choice)


def _varyings(shader: Shader) -> Outputs:
    outputs = [('gl_Position', 4)]
    for number in range(shader.rng.randint(0, 3)):
        width = shader.rng.randint(1, 4)
        shader.declare(f'{"out" if shader.dialect.version >= 300 else "varying"} {type_name(FLOAT, width)} '
                       f'out{number};')
        outputs.append((f'out{number}', width))
    return outputs


def _write_outputs(shader: Shader, outputs: Outputs) -> None:
    """Between them, the outputs read everything that is still unread."""
    unread = [value for value in shader.visible() if value.unread]
    for number, (place, width) in enumerate(outputs):
        share = unread[number::len(outputs)]
        shader.emit(f'{place} = {shader.fold(share, FLOAT, width) or expression(shader, FLOAT, width, 1)};')


def _vertex(shader: Shader) -> Interface:
    _inputs(shader, 'in' if shader.dialect.version >= 300 else 'attribute')
    if shader.dialect.version >= 300:
        _built_ins(shader, ('gl_VertexID', INT, 1), ('gl_InstanceID', INT, 1))
    return _varyings(shader) + [('gl_PointSize', 1)] * shader.chance(0.2), []


def _control(shader: Shader) -> Interface:
    shader.require('GL_EXT_tessellation_shader')
    shader.declare('layout(vertices = 4) out; out vec4 corner[]; patch out vec4 whole;')
    _inputs(shader, 'in', lambda: shader.rng.choice(['gl_InvocationID', '0', '2']))

    def exchange(shader: Shader) -> None:
        shader.emit(f'corner[gl_InvocationID] = {expression(shader, FLOAT, 4, 1)};')
        if len(shader.scopes) == 1:
            shader.emit('barrier();')
        shader.define(FLOAT, 4, f'corner[{index(shader, 4)}]')

    return [('corner[gl_InvocationID]', 4), ('whole', 4), ('gl_TessLevelOuter[1]', 1)], [exchange] * 2


def _evaluation(shader: Shader) -> Interface:
    shader.require('GL_EXT_tessellation_shader')
    shader.declare(f'layout({shader.rng.choice(["triangles", "quads"])}) in;')
    _inputs(shader, 'in', lambda: str(shader.rng.randrange(3)))
    shader.add_input('gl_TessCoord', FLOAT, 3)
    return _varyings(shader), []


def _geometry(shader: Shader) -> Interface:
    shader.require('GL_EXT_geometry_shader')
    shader.declare('layout(triangles) in; layout(triangle_strip, max_vertices = 8) out;')
    _inputs(shader, 'in', lambda: str(shader.rng.randrange(3)))
    _built_ins(shader, ('gl_PrimitiveIDIn', INT, 1), ('gl_InvocationID', INT, 1))
    outputs = _varyings(shader)

    def emit_vertex(shader: Shader) -> None:
        _write_outputs(shader, outputs)
        shader.emit('EmitVertex();' + ' EndPrimitive();' * shader.chance(0.3))

    return outputs, [emit_vertex] * 2


def _fragment(shader: Shader) -> Interface:
    _inputs(shader, 'in' if shader.dialect.version >= 300 else 'varying')
    _built_ins(shader, ('gl_FragCoord', FLOAT, 4), ('float(gl_FrontFacing)', FLOAT, 1))
    if shader.dialect.version < 300:
        return [('gl_FragColor', 4)], []
    outputs = [(f'out{number}', 4) for number in range(shader.rng.choice([1, 1, 1, 2, 4]))]
    for number, (name, _) in enumerate(outputs):
        shader.declare(f'layout(location = {number}) out {shader.precision()}vec4 {name};')
    return outputs + [('gl_FragDepth', 1)] * shader.chance(0.15), []


def _compute(shader: Shader) -> Interface:
    shader.declare(f'layout(local_size_x = {shader.rng.choice([1, 8, 16])}, local_size_y = 4) in;')
    shader.declare('layout(std430, binding = 3) buffer Results { vec4 results[]; };')
    shader.add_input('gl_GlobalInvocationID', UINT, 3)
    shader.add_input('results[gl_LocalInvocationIndex]', FLOAT, 4)
    _built_ins(shader, ('gl_WorkGroupID', UINT, 3), ('gl_LocalInvocationID', UINT, 3), ('gl_NumWorkGroups', UINT, 3))
    return [('results[gl_GlobalInvocationID.x]', 4)], []


_INTERFACES = {Stage.VERTEX: _vertex, Stage.CONTROL: _control, Stage.EVALUATION: _evaluation,
               Stage.GEOMETRY: _geometry, Stage.FRAGMENT: _fragment, Stage.COMPUTE: _compute}


def _write_main(shader: Shader) -> None:
    outputs, stage_statements = _INTERFACES[shader.stage](shader)
    shader.define(FLOAT, 2, expression(shader, FLOAT, 2, 1))  # statements need something to assign to
    body = Body(shader, stage_statements)
    size = shader.rng.random()
    if size < PRESSURE_SHARE:
        most = shader.dialect.most_live_vectors
        if size > SPILLING_SHARE:
            most = min(most, VECTORS_THAT_FIT)
        body.write_under_pressure(shader.rng.randint(*SMALL_STATEMENTS), shader.rng.randint(most // 3, most))
    else:
        body.write(shader.rng.randint(*(LARGE_STATEMENTS if size < PRESSURE_SHARE + LARGE_SHARE else SMALL_STATEMENTS)))
    if shader.stage is Stage.COMPUTE and shader.chance(0.2):
        shader.emit(f'if ({condition(shader)}) return;')
    _write_outputs(shader, outputs)
    if shader.stage is Stage.GEOMETRY:
        shader.emit('EmitVertex();')


def generate(seed: int, dialect: Dialect) -> str:
    rng = random.Random(seed)
    stage, = rng.choices(list(dialect.stages), list(dialect.stages.values()))
    shader = Shader(rng, dialect, stage)
    _write_main(shader)
    return '\n'.join([
        f'# Seed {seed}, dialect {dialect.name}',
        '[require]', f'GLSL ES >= {dialect.version / 100:.2f}', *shader.extensions, 'SSO ENABLED', '',
        f'[{stage.value} shader]', f'#version {dialect.version}' + ' es' * (dialect.version >= 300),
        *(f'#extension {name} : require' for name in shader.extensions),
        'precision highp float;', 'precision highp int;', *shader.declarations, '',
        'void main()', '{', *shader.lines, '}', ''])


def write(seeds: range, dialect: Dialect, directory: Path) -> list[Path]:
    directory.mkdir(parents=True, exist_ok=True)
    files = [directory / f'{seed}.shader_test' for seed in seeds]
    for seed, file in zip(seeds, files):
        file.write_text(generate(seed, dialect))
    return files
