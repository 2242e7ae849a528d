# SPDX-License-Identifier: MIT
"""A whole .shader_test file: one stage as a separable program, or a pipeline of linked stages."""

import random
from pathlib import Path

from ..base import paths
from . import interfaces, limits, shapes
from .dialect import Dialect, Feature, Stage
from .expressions import expression
from .interfaces import Varying
from .statements import Body
from .values import FLOAT, Shader

# Most shaders are small: the rules that a scheduler can break involve a few instructions each.
SMALL_STATEMENTS = (2, 9)
LARGE_STATEMENTS = (20, 60)
LINKED_STATEMENTS = (1, 4)
LARGE_SHARE = 0.015
PRESSURE_SHARE = 0.02
# Of all shaders. One that spills takes V3D as long as forty others, and the shape `full_file` spills too.
SPILLING_SHARE = 0.001
VECTORS_THAT_FIT = 12
LINKED_SHARE = 0.12
DESKTOP_SHARE = 0.06
# The last of every so many seeds is one of the shapes.
SHAPE_PERIOD = 4


def _write_body(shader: Shader, body: Body, is_linked: bool) -> None:
    size = shader.rng.random()
    if size < PRESSURE_SHARE:
        most = shader.dialect.most_live_vectors
        if size > SPILLING_SHARE:
            most = min(most, VECTORS_THAT_FIT)
        body.write_under_pressure(shader.rng.randint(*SMALL_STATEMENTS), shader.rng.randint(most // 3, most))
    elif is_linked:
        body.write(shader.rng.randint(*LINKED_STATEMENTS))
    else:
        body.write(shader.rng.randint(*(LARGE_STATEMENTS if size < PRESSURE_SHARE + LARGE_SHARE else SMALL_STATEMENTS)))


def _write_stages(rng: random.Random, dialect: Dialect, stages: list[Stage],
                  shape: shapes.Shape | None) -> list[Shader]:
    shaders = [Shader(rng, dialect, stage) for stage in stages]
    if shape and shape.write is limits.barrier_at_budget:
        shaders[0].group_size = limits.group_size(rng, dialect)
    inputs: list[Varying] = interfaces.draw_varyings(shaders[0], 'in', 5, stages[0] is Stage.FRAGMENT)
    for shader, following in zip(shaders, [*stages[1:], Stage.FRAGMENT]):
        varyings = interfaces.draw_varyings(shader, f'{shader.stage.name.lower()}_out', 3,
                                            following is Stage.FRAGMENT and shader.stage is not Stage.CONTROL)
        interface = interfaces.BY_STAGE[shader.stage](shader, inputs, varyings)
        shader.define(FLOAT, 2, expression(shader, FLOAT, 2, 1))  # statements need something to assign to
        body = Body(shader, interface.statements)
        if shape:
            shape.write(shader, body)
        else:
            _write_body(shader, body, len(stages) > 1)
        if interface.finish:
            interface.finish(shader)
        else:
            interfaces.write_outputs(shader, interface.outputs)
        inputs = varyings
    return shaders


def _draw_stages(rng: random.Random, dialect: Dialect) -> list[Stage]:
    if dialect.vertex_only or rng.random() >= LINKED_SHARE:
        return rng.choices(list(dialect.stages), list(dialect.stages.values()))
    tessellation, geometry = (dialect.offers(feature) and rng.random() < 0.3
                              for feature in (Feature.TESSELLATION, Feature.GEOMETRY))
    return [Stage.VERTEX, *[Stage.CONTROL, Stage.EVALUATION] * tessellation, *[Stage.GEOMETRY] * geometry,
            Stage.FRAGMENT]


def generate(seed: int, dialect: Dialect) -> str:
    rng = random.Random(seed)
    language, version, always = 'GLSL ES', dialect.version, list[str]()
    title = f'# Seed {seed}, dialect {dialect.name}'
    on_desktop, shape, stages = rng.random() < DESKTOP_SHARE, None, []
    if (seed + 1) % SHAPE_PERIOD == 0:
        shape, stage = shapes.draw(rng, dialect)
        on_desktop, stages = shape.on_desktop, [stage]
        title += f', shape {shape.write.__name__}'
    if on_desktop and (desktop := dialect.desktop) and not dialect.executable:
        dialect = dialect.as_desktop(desktop)
        language, version, always = 'GLSL', desktop.version, list(desktop.extensions)
    shaders = _write_stages(rng, dialect, stages or _draw_stages(rng, dialect), shape)

    lines = [title, '[require]', f'{language} >= {version / 100:.2f}', *always,
             *dict.fromkeys(feature.in_require_section for shader in shaders for feature in shader.features),
             *['SSO ENABLED'] * (len(shaders) == 1)]
    for shader in shaders:
        extensions = [*always, *(feature.value for feature in shader.features)]
        lines += ['', f'[{shader.stage.value} shader]',
                  f'#version {version}' + ' es' * (version >= 300 and not dialect.is_desktop),
                  *(f'#extension {name} : require' for name in extensions),
                  'precision highp float;', 'precision highp int;', *shader.declarations, '',
                  'void main()', '{', *shader.lines, '}']
    return '\n'.join([*lines, ''])


def write(seeds: range, dialect: Dialect, directory: Path) -> list[Path]:
    directory.mkdir(parents=True, exist_ok=True)
    files = [directory / f'{seed}.shader_test' for seed in seeds]
    for seed, file in zip(seeds, files):
        paths.write_atomically(file, generate(seed, dialect).encode())
    return files
