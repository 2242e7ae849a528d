# SPDX-License-Identifier: MIT
"""Statements that reach outside the registers: textures, buffers, images, shared memory, barriers.

Each kind of memory is small and few in number, so that accesses often may alias.
"""

from .dialect import Stage
from .expressions import expression, fill, index
from .values import FLOAT, INT, UINT, Shader

# The sampler's type, the call, the result's width and the first GLSL ES version that has it.
_ANY_STAGE_LOOKUPS = [
    ('sampler2D', 'textureLod(@, {f2}, {f1})', 4, 300),
    ('sampler2D', 'textureLodOffset(@, {f2}, 0.0, ivec2(1, -2))', 4, 300),
    ('sampler2D', 'texelFetch(@, {i2}, 0)', 4, 300),
    ('sampler2D', 'textureGrad(@, {f2}, {f2}, {f2})', 4, 300),
    ('sampler2D', 'vec2(textureSize(@, {i1}))', 2, 300),
    ('sampler3D', 'textureLod(@, {f3}, {f1})', 4, 300),
    ('usampler2D', 'vec4(texelFetch(@, {i2}, {i1}))', 4, 300),
    ('sampler2DShadow', 'textureLod(@, {f3}, 0.0)', 1, 300),
    ('sampler2D', 'textureGather(@, {f2}, 1)', 4, 310),
]
_FRAGMENT_LOOKUPS = [
    ('sampler2D', 'texture(@, {f2})', 4, 300),
    ('sampler2D', 'texture(@, in0.xy)', 4, 300),  # Adreno can fetch this before the shader starts
    ('sampler2D', 'texture(@, {f2}, {f1})', 4, 300),
    ('sampler2D', 'textureProj(@, {f3})', 4, 300),
    ('samplerCube', 'texture(@, {f3})', 4, 300),
    ('sampler2DArray', 'texture(@, {f3})', 4, 300),
    ('sampler2DShadow', 'texture(@, {f3})', 1, 300),
]
_ES100_LOOKUPS = [
    ('sampler2D', 'texture2D(@, {f2})', 4, 100),
    ('sampler2D', 'texture2D(@, {f2}, {f1})', 4, 100),
    ('sampler2D', 'texture2DProj(@, {f3})', 4, 100),
    ('samplerCube', 'textureCube(@, {f3})', 4, 100),
]
_ATOMICS = ['Add(@, {u1})', 'Min(@, {u1})', 'Max(@, {u1})', 'And(@, {u1})', 'Or(@, {u1})', 'Xor(@, {u1})',
            'Exchange(@, {u1})', 'CompSwap(@, {u1}, {u1})']
_ELEMENTS = 16


def _keep_part(shader: Shader, kind: str, width: int, text: str) -> None:
    """Unused components shrink a load, so results come in every size."""
    if width > 1:
        components = shader.rng.sample('xyzw'[:width], shader.rng.randint(1, width))
        width, text = len(components), f'{text}.{"".join(components)}'
    shader.define(kind, width, text)


def _atomic(shader: Shader, prefix: str, place: str) -> None:
    call = prefix + fill(shader, shader.rng.choice(_ATOMICS)).replace('@', place)
    if shader.chance(0.6):
        shader.define(UINT, 1, call)
    else:
        shader.emit(f'{call};')


def texture(shader: Shader) -> None:
    if shader.dialect.version < 300:
        lookups = _ES100_LOOKUPS
    else:
        lookups = _ANY_STAGE_LOOKUPS + (_FRAGMENT_LOOKUPS * 2 if shader.stage is Stage.FRAGMENT else [])
    sampler, call, width, _ = shader.rng.choice([each for each in lookups if shader.dialect.allows(each[1], each[3])])
    precision = shader.precision() or 'highp '
    name = f'{precision.strip()}_{sampler}'
    shader.declare(f'uniform {precision}{sampler} {name};')
    # A run of lookups fills V3D's FIFO and gives the others results to wait for.
    for _ in range(shader.rng.choice([1, 1, 1, 1, 2, 2, 5])):
        _keep_part(shader, FLOAT, width, fill(shader, call).replace('@', name))


def uniform_array(shader: Shader) -> None:
    if shader.dialect.version >= 300 and shader.chance(0.6):
        shader.declare('layout(std140) uniform Block { vec4 in_block[256]; };')
        _keep_part(shader, FLOAT, 4, f'in_block[{index(shader, 256)}]')
    else:
        shader.declare(f'uniform vec4 table[{_ELEMENTS}];')
        _keep_part(shader, FLOAT, 4, f'table[{index(shader, _ELEMENTS)}]')


def _access_arrays(shader: Shader, vectors: str, words: str) -> None:
    at = index(shader, _ELEMENTS)
    action = shader.rng.randrange(6)
    if action == 0:
        _keep_part(shader, FLOAT, 4, f'{vectors}[{at}]')
    elif action == 1:
        shader.define(UINT, 1, f'{words}[{at}]')
    elif action == 2:
        shader.emit(f'{vectors}[{at}] = {expression(shader, FLOAT, 4, 1)};')
    elif action == 3:
        shader.emit(f'{words}[{at}] = {expression(shader, UINT, 1, 1)};')
    else:
        _atomic(shader, 'atomic', f'{words}[{at}]')


def buffer(shader: Shader) -> None:
    binding = shader.rng.randrange(3)
    qualifier = ['', 'coherent ', 'restrict '][binding]
    shader.declare(f'layout(std430, binding = {binding}) {qualifier}buffer Buffer{binding} '
                   f'{{ vec4 vectors{binding}[{_ELEMENTS}]; uint words{binding}[]; }};')
    for _ in range(shader.rng.randint(1, 3)):
        _access_arrays(shader, f'vectors{binding}', f'words{binding}')


def shared(shader: Shader) -> None:
    shader.declare(f'shared vec4 shared_vectors[{_ELEMENTS}]; shared uint shared_words[{_ELEMENTS}];')
    for _ in range(shader.rng.randint(1, 3)):
        _access_arrays(shader, 'shared_vectors', 'shared_words')


def image(shader: Shader) -> None:
    action = shader.rng.randrange(5)
    at = shader.variable(INT, 2)
    if action == 0:
        shader.declare('layout(rgba8, binding = 1) readonly uniform highp image2D source_image;')
        _keep_part(shader, FLOAT, 4, f'imageLoad(source_image, {at})')
    elif action == 1:
        shader.declare('layout(rgba16f, binding = 2) writeonly uniform highp image2D target_image;')
        shader.emit(f'imageStore(target_image, {at}, {shader.variable(FLOAT, 4)});')
    else:
        shader.declare('layout(r32ui, binding = 0) uniform highp uimage2D word_image;')
        if action == 2:
            shader.define(UINT, 1, f'imageLoad(word_image, {at}).x')
        elif action == 3:
            shader.emit(f'imageStore(word_image, {at}, {shader.variable(UINT, 4)});')
        else:
            shader.require('GL_OES_shader_image_atomic')
            _atomic(shader, 'imageAtomic', f'word_image, {at}')


def barrier(shader: Shader) -> None:
    calls = ['memoryBarrier', 'memoryBarrierBuffer', 'memoryBarrierImage']
    if shader.stage is Stage.COMPUTE:
        calls += ['memoryBarrierShared', 'groupMemoryBarrier']
        if len(shader.scopes) == 1:  # every invocation must reach it
            calls += ['barrier'] * 6
    shader.emit(f'{shader.rng.choice(calls)}();')
