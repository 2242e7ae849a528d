# SPDX-License-Identifier: MIT
"""Shapes that press on one limit of a GPU: its address register, its predicates or its registers."""

import random
from collections.abc import Callable, Sequence

from . import memory
from .dialect import Dialect, Stage
from .expressions import condition, expression, index
from .statements import Body, assign, declare_array, discard
from .values import FLOAT, UINT, Shader, Value

# Adreno has the most predicates.
PREDICATES = 4
_GROUP_SIZES = (64, 96, 128, 128, 192, 256, 256, 384, 512, 768, 1024, 2048)
_TILE = 64


def _elements(shader: Shader) -> Callable[[], str]:
    """A source of floats that are read through an index, mostly from uniforms."""
    if not shader.dialect.indexed_uniforms or shader.chance(0.25):
        size = shader.rng.choice([4, 8])
        name = declare_array(shader, size, 1)
        return lambda: f'{name}[{index(shader, size)}]'
    in_block = shader.dialect.version >= 300 and shader.chance(0.15)
    return lambda: f'{memory.uniform_element(shader, in_block)}.{shader.rng.choice("xyzw")}'


def _stay_a_branch(shader: Shader) -> None:
    """Work that the compiler will not flatten into selects."""
    sink = shader.pick_writable()
    if shader.dialect.version >= 300:
        shader.declare('uniform highp sampler2D highp_sampler2D;')
        texel = Value(f'textureLod(highp_sampler2D, {shader.variable(FLOAT, 2)}, 0.0)', FLOAT, 4)
        shader.emit(f'{sink.name} += {shader.read(texel, sink.kind, sink.width)};')
    else:
        shader.emit(f'for (float left = fract({shader.variable(FLOAT, 1)}); left > 0.0; left -= 0.25) '
                    f'{sink.name} *= {shader.uniform(FLOAT, sink.width)};')
    sink.unread = True


def _hold_conditions(shader: Shader, body: Body, count: int, indexed_share: float) -> None:
    """Each is made in the first block and decides two branches, with other indexed reads between them."""
    element = _elements(shader)
    names = [shader.new_name('held') for _ in range(count)]
    for number, name in enumerate(names):
        if shader.chance(indexed_share) or (number == 0 and indexed_share > 0.5):
            other = element() if shader.chance(0.15) else shader.variable(FLOAT, 1)
            test = f'{element()} {shader.rng.choice(["<", ">", ">=", "!="])} {other}'
        else:
            test = condition(shader)
        shader.emit(f'bool {name} = {test};')

    for name in [*shader.rng.sample(names, count), *shader.rng.sample(names, count)]:
        form = shader.rng.random()
        test = f'{name} && {shader.rng.choice(names)}' if form < 0.1 else f'!{name}' if form < 0.2 else name
        if shader.stage is Stage.FRAGMENT and shader.chance(0.15):
            discard(shader, test)
        else:
            with shader.block(f'if ({test})'):
                _stay_a_branch(shader)
                if shader.chance(0.15):
                    with shader.block(f'if ({shader.rng.choice(names)})'):
                        shader.rng.choice([_stay_a_branch, assign])(shader)
        if shader.chance(indexed_share / 2):
            shader.define(FLOAT, 1, f'{element()} * {shader.variable(FLOAT, 1)}')
        elif shader.chance(0.1):
            body.write(1)


def indexed_conditions(shader: Shader, body: Body) -> None:
    """A compare that is repeated or moved must take its address register along."""
    _hold_conditions(shader, body, shader.rng.randint(1, 3), 0.7)


def many_conditions(shader: Shader, body: Body) -> None:
    most = PREDICATES if shader.dialect.version >= 300 else 1
    _hold_conditions(shader, body, most + shader.rng.randint(1, 2), 0.3)


def _load_vectors(shader: Shader, scalars: int, widths: Sequence[int], precision: str) -> list[Value]:
    """Independent of each other, so that a scheduler may have them all in flight."""
    loads: list[tuple[int, str]] = []
    while scalars > 0:
        width = shader.rng.choice(widths)
        loads.append((width, f'({memory.load(shader, len(loads))}).{"xyzw"[:width]}'))
        scalars -= width
    return [shader.define(FLOAT, width, text, precision) for width, text in loads]


def _chain(shader: Shader, total: Value, values: Sequence[Value]) -> None:
    """Reads them in this order, whatever the scheduler does."""
    for value in values:
        part = f'{total.name}.{"xyzw"[:value.width]}'
        shader.emit(f'{part} = {total.name}.{"yzwx"[:value.width]} * {value.name} + {part};')
        value.unread = False
    total.unread = True


def _near(shader: Shader, vectors: int) -> tuple[int, str]:
    """Scalars that just fit in that many registers, or just fail to, and their precision."""
    scalars = max(4, 4 * vectors - shader.rng.randint(0, 12 + vectors // 3))
    return (scalars * 2, 'mediump ') if vectors <= 16 and shader.chance(0.15) else (scalars, '')


def full_file(shader: Shader, body: Body) -> None:
    """Vectors of mixed sizes leave gaps, so the allocator must move some to place another."""
    files = shader.dialect.full_files
    scalars, precision = _near(shader, shader.rng.choices(files, [1 / each for each in files])[0])
    held = _load_vectors(shader, scalars - 4, shader.rng.choice([[4], [4, 3], [4, 4, 3, 2, 1]]), precision)
    total = shader.define(FLOAT, 4, expression(shader, FLOAT, 4, 0), precision)
    _chain(shader, total, held)
    body.write(shader.rng.randint(0, 2))
    _chain(shader, total, held[::-1] if shader.chance(0.5) else shader.rng.sample(held, len(held)))


def group_size(rng: random.Random, dialect: Dialect) -> int:
    """For `barrier_at_budget`. A small group has the whole file, so its edge is `full_file`'s."""
    least = min(dialect.group_vectors, default=0) // max(dialect.full_files)
    most = 256 if dialect.executable else dialect.largest_group
    return rng.choice([size for size in _GROUP_SIZES if min(least, most - 1) < size <= most])


def barrier_at_budget(shader: Shader, body: Body) -> None:
    """A tiled product. Its sums must stay live, and its loads fill the budget only if they are issued early."""
    dialect, rng = shader.dialect, shader.rng
    budget = rng.choice(dialect.full_files)
    if dialect.group_vectors:
        budget = min(max(dialect.full_files), rng.choice(dialect.group_vectors) // shader.group_size)
    scalars, precision = _near(shader, budget)
    vectors = max(1, (scalars - 4) // 4)
    kept = vectors if shader.chance(0.3) else rng.randint(1, vectors)
    sums = _load_vectors(shader, 4 * kept, [4], precision)

    size = shader.group_size if dialect.executable else _TILE
    shader.declare(f'shared vec4 tile[{size}];')
    trip = shader.new_name('trip')
    # A barrier needs a loop that the whole group takes together.
    head = f'for (uint {trip} = 0u; {trip} <= ({shader.uniform(UINT, 1)} & 3u); {trip}++)'
    with shader.block(head if shader.chance(0.6) else ''):
        shader.emit(f'tile[gl_LocalInvocationIndex % {size}u] = {sums[-1].name};')
        shader.emit('memoryBarrierShared(); barrier();')
        shader.define(FLOAT, 4, f'tile[{index(shader, _TILE)}]')
        rows = _load_vectors(shader, 4 * (vectors - kept + rng.randint(1, 3)), [4], precision)
        for number in range(max(kept, len(rows))):
            total, row = sums[number % kept], rows[number % len(rows)]
            shader.emit(f'{total.name} += {row.name} * {sums[(number - 1) % kept].name}.wxyz;')
            row.unread = False
        if shader.chance(0.3):
            body.write(1)
        shader.emit('barrier();')
    for total in sums:
        total.unread = True
