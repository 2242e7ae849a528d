# SPDX-License-Identifier: MIT
"""Statements that reach outside the registers: textures, buffers, images, shared memory, barriers.

Each kind of memory is small and few in number, so that accesses often may alias. In a shader that
is to be executed, each invocation writes only a part of its own, which `me` numbers.
"""

import re

from .dialect import Feature, Need, Stage
from .expressions import expression, fill, index
from .values import FLOAT, INT, UINT, Shader

# The sampler's type, the call, the result's width and what the call needs.
Lookup = tuple[str, str, int, Need]
_ANY_STAGE_LOOKUPS: list[Lookup] = [
    ('sampler2D', 'textureLod(@, {f2}, {f1})', 4, 300),
    ('sampler2D', 'textureLodOffset(@, {f2}, 0.0, ivec2(1, -2))', 4, 300),
    ('sampler2D', 'texelFetch(@, {x2}, 0)', 4, 300),
    ('sampler2D', 'textureGrad(@, {f2}, {f2}, {f2})', 4, 300),
    ('sampler2D', 'vec2(textureSize(@, {l1}))', 2, 300),
    ('sampler3D', 'textureLod(@, {f3}, {f1})', 4, 300),
    ('usampler2D', 'vec4(texelFetch(@, {x2}, {l1}))', 4, 300),
    ('sampler2DShadow', 'textureLod(@, {f3}, 0.0)', 1, 300),
    ('sampler2D', 'textureGather(@, {f2}, 1)', 4, 310),
]
_RARE_LOOKUPS: list[Lookup] = [
    ('sampler2D', 'textureGatherOffset(@, {f2}, ivec2(-1, 2))', 4, 310),
    ('sampler2DShadow', 'textureGather(@, {f2}, {f1})', 4, 310),
    ('sampler2DMS', 'texelFetch(@, {x2}, {l1})', 4, 310),
    ('sampler2D', 'textureGatherOffset(@, {f2}, {i2} & 7, 2)', 4, Feature.GPU_SHADER5),
    ('samplerBuffer', 'texelFetch(@, {x1})', 4, Feature.TEXTURE_BUFFER),
    ('samplerCubeArray', 'textureLod(@, {f4}, {f1})', 4, Feature.CUBE_ARRAY),
]
_IMPLICIT_LOD_LOOKUPS: list[Lookup] = [
    ('sampler2D', 'texture(@, {f2})', 4, 300),
    ('sampler2D', 'texture(@, {p}.xy)', 4, 300),  # Adreno can fetch this before the shader starts
    ('sampler2D', 'texture(@, {f2}, {f1})', 4, 300),
    ('sampler2D', 'textureProj(@, {f3})', 4, 300),
    ('samplerCube', 'texture(@, {f3})', 4, 300),
    ('sampler2DArray', 'texture(@, {f3})', 4, 300),
    ('sampler2DShadow', 'texture(@, {f3})', 1, 300),
]
_QUERY_LOD: Lookup = ('sampler2D', 'textureQueryLOD(@, {f2})', 2, Feature.QUERY_LOD)
_ES100_LOOKUPS: list[Lookup] = [
    ('sampler2D', 'texture2D(@, {f2})', 4, 100),
    ('sampler2D', 'texture2D(@, {f2}, {f1})', 4, 100),
    ('sampler2D', 'texture2DProj(@, {f3})', 4, 100),
    ('samplerCube', 'textureCube(@, {f3})', 4, 100),
]
_ATOMICS = ['Add(@, {u1})', 'Min(@, {u1})', 'Max(@, {u1})', 'And(@, {u1})', 'Or(@, {u1})', 'Xor(@, {u1})',
            'Exchange(@, {u1})', 'CompSwap(@, {u1}, {u1})']
_ELEMENTS = 16
_OWN_ELEMENTS = 2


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


def _for_softpipe(shader: Shader, call: str, in_uniform_flow: bool) -> str:
    """softpipe takes a fetch's level from the quad's first lane, even if that is idle and its register is stale."""
    if in_uniform_flow or not shader.dialect.executable:
        return call
    return re.sub(r'texelFetch\((\S+), (.*), (0|{l1})\)', r'textureLod(\1, vec2(\2) / 32.0, float(\3))', call)


def texture(shader: Shader) -> None:
    has_lod = shader.stage is Stage.FRAGMENT and shader.may_use_neighbours
    if shader.dialect.version < 300:
        lookups = _ES100_LOOKUPS * has_lod
    else:
        lookups = (_ANY_STAGE_LOOKUPS + _IMPLICIT_LOD_LOOKUPS * 2 * has_lod) * 2
        lookups += _RARE_LOOKUPS + [_QUERY_LOD] * has_lod
    if not (lookups := [each for each in lookups if shader.dialect.allows(each[1], each[3])]):
        return
    sampler, call, width, need = shader.rng.choice(lookups)
    if sampler != 'sampler2DMS':
        call = _for_softpipe(shader, call, has_lod)
    shader.require(need)
    precision = shader.precision() or 'highp '
    name = f'{precision.strip()}_{sampler}'
    shader.declare(f'uniform {precision}{sampler} {name};')
    # A run of lookups fills V3D's FIFO and gives the others results to wait for.
    for _ in range(shader.rng.choice([1, 1, 1, 1, 2, 2, 5])):
        _keep_part(shader, FLOAT, width, fill(shader, call).replace('@', name))


def load(shader: Shader, number: int) -> str:
    """A vec4 that arrives in consecutive registers, if the stage can read memory."""
    if shader.stage is Stage.COMPUTE and shader.chance(0.5):
        shader.declare('layout(std430, binding = 4) readonly buffer Rows { vec4 rows[]; };')
        return f'rows[me + {number * 7}]'
    at = f'{shader.variable(FLOAT, 2)} + {number + 1}.5'
    if shader.dialect.version < 300 and shader.stage is not Stage.FRAGMENT:
        return f'({at}).xyyx * {shader.uniform(FLOAT, 4)}'
    shader.declare('uniform highp sampler2D highp_sampler2D;')
    return f'texture2D(highp_sampler2D, {at})' if shader.dialect.version < 300 else \
        f'textureLod(highp_sampler2D, {at}, 0.0)'


def element(shader: Shader, at: str) -> str:
    """A float from memory, at an int below 32."""
    if shader.stage is Stage.COMPUTE:
        shader.declare('layout(std430, binding = 6) readonly buffer Row { float row[]; };')
        return f'row[{at}]'
    shader.declare('uniform highp sampler2D highp_sampler2D;')
    return _for_softpipe(shader, f'texelFetch(highp_sampler2D, (ivec2({at}, 0) & 31), 0).x', False)


def uniform_element(shader: Shader, in_block: bool) -> str:
    if in_block:
        shader.declare('layout(std140) uniform Block { vec4 in_block[256]; };')
        return f'in_block[{index(shader, 256)}]'
    shader.declare(f'uniform vec4 table[{_ELEMENTS}];')
    return f'table[{index(shader, _ELEMENTS)}]'


def uniform_array(shader: Shader) -> None:
    _keep_part(shader, FLOAT, 4, uniform_element(shader, shader.dialect.version >= 300 and shader.chance(0.6)))


def _access_arrays(shader: Shader, vectors: str, words: str, owner: str) -> None:
    at = f'{owner} * {_OWN_ELEMENTS} + {index(shader, _OWN_ELEMENTS)}' if owner else index(shader, _ELEMENTS)
    vector, word = vectors.replace('@', at), words.replace('@', at)
    action = shader.rng.randrange(6)
    if action == 0:
        _keep_part(shader, FLOAT, 4, vector)
    elif action == 1:
        shader.define(UINT, 1, word)
    elif action == 2:
        shader.emit(f'{vector} = {expression(shader, FLOAT, 4, 1)};')
    elif action == 3:
        shader.emit(f'{word} = {expression(shader, UINT, 1, 1)};')
    else:
        _atomic(shader, 'atomic', word)


def buffer(shader: Shader) -> None:
    binding = shader.rng.randrange(3)
    head = f'layout(std430, binding = {binding}) {["", "coherent ", "restrict "][binding]}buffer Buffer{binding}'
    if shader.dialect.executable:
        shader.declare(f'struct Element{binding} {{ vec4 vector; uint word; }}; '
                       f'{head} {{ Element{binding} elements{binding}[]; }};')
        arrays = f'elements{binding}[@].vector', f'elements{binding}[@].word', 'me'
    else:
        shader.declare(f'{head} {{ vec4 vectors{binding}[{_ELEMENTS}]; uint words{binding}[]; }};')
        arrays = f'vectors{binding}[@]', f'words{binding}[@]', ''
    for _ in range(shader.rng.randint(1, 3)):
        _access_arrays(shader, *arrays)


def shared(shader: Shader) -> None:
    owner = 'int(gl_LocalInvocationIndex)' * shader.dialect.executable
    size = shader.group_size * _OWN_ELEMENTS if owner else _ELEMENTS
    declaration = f'shared vec4 shared_vectors[{size}]; shared uint shared_words[{size}];'
    if owner and declaration not in shader.declarations:
        places = (f'[{owner} * {_OWN_ELEMENTS} + {n}]' for n in range(_OWN_ELEMENTS))
        shader.lines[:0] = [f'   shared_vectors{place} = vec4(0.5); shared_words{place} = 7u;' for place in places]
    shader.declare(declaration)
    for _ in range(shader.rng.randint(1, 3)):
        _access_arrays(shader, 'shared_vectors[@]', 'shared_words[@]', owner)
    if len(shader.scopes) == 1 and shader.chance(0.3):  # between two barriers, any part can be read
        shader.emit('memoryBarrierShared(); barrier();')
        _keep_part(shader, FLOAT, 4, f'shared_vectors[{index(shader, size)}]')
        shader.emit('barrier();')


def image(shader: Shader) -> None:
    action = shader.rng.randrange(5 if shader.dialect.offers(Feature.IMAGE_ATOMICS) else 4)
    at = 'ivec2(me & 31, me >> 5)' if shader.dialect.executable else shader.variable(INT, 2)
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
            shader.require(Feature.IMAGE_ATOMICS)
            _atomic(shader, 'imageAtomic', f'word_image, {at}')


def barrier(shader: Shader) -> None:
    calls = ['memoryBarrier', 'memoryBarrierBuffer', 'memoryBarrierImage']
    if shader.stage is Stage.COMPUTE:
        calls += ['memoryBarrierShared', 'groupMemoryBarrier']
        if len(shader.scopes) == 1:  # every invocation must reach it
            calls += ['barrier'] * 6
    shader.emit(f'{shader.rng.choice(calls)}();')
