# SPDX-License-Identifier: MIT
"""A shader's body: arithmetic, control flow, local arrays and register pressure.

Each shader draws its own mix of statements, with about half of the kinds left out. That reaches long
runs of one kind, which a fixed mix would almost never produce.
"""

from . import memory, operations
from .dialect import Feature, Stage
from .expressions import condition, expression, index
from .values import FLOAT, INT, Shader, Statement, type_name

DEEPEST_NESTING = 3
MOST_TRIPS = 4


def arithmetic(shader: Shader) -> None:
    kind, width = shader.rng.choice(shader.kinds), shader.rng.choice([1, 1, 1, 2, 2, 3, 4])
    shader.define(kind, width, expression(shader, kind, width, shader.rng.randint(1, 2)))


def assign(shader: Shader) -> None:
    value = shader.pick_writable()
    place, width = value.name, value.width
    if width > 1 and shader.chance(0.6):
        width = shader.rng.randint(1, width - 1)
        place += '.' + ''.join(shader.rng.sample('xyzw'[:value.width], width))
    operator = shader.rng.choice(['+=', '*=', '-=']) if value.unread or shader.chance(0.5) else '='
    shader.emit(f'{place} {operator} {expression(shader, value.kind, width, 1)};')
    value.unread = True


def discard(shader: Shader, test: str = '') -> None:
    """Sometimes a chain of them, each with work of its own that can wait for the discards before it."""
    keyword = 'discard'
    if shader.dialect.offers(Feature.DEMOTE) and shader.chance(0.3):
        shader.require(Feature.DEMOTE)
        keyword = 'demote'
    links = shader.rng.randint(3, 12) if not test and shader.chance(0.12) else 1
    for _ in range(links):
        if links > 1:
            shader.define(FLOAT, 1, expression(shader, FLOAT, 1, 1))
        shader.emit(f'if ({test or condition(shader)}) {keyword};')
    shader.has_discarded = True


def declare_array(shader: Shader, size: int, width: int) -> str:
    name = shader.new_name('array')
    shader.emit(f'{shader.precision()}{type_name(FLOAT, width)} {name}[{size}];')
    shader.emit(' '.join(f'{name}[{i}] = {shader.variable(FLOAT, width)};' for i in range(size)))
    return name


def local_array(shader: Shader) -> None:
    """Small arrays become selects or relative register accesses, large ones scratch memory."""
    size = shader.rng.choice([2, 4, 4, 4, 8, 8, 16])
    width = shader.rng.choice([1, 1, 2]) if size < 16 else shader.rng.choice([1, 4])
    name = declare_array(shader, size, width)
    for _ in range(shader.rng.randint(1, 2)):
        shader.emit(f'{name}[{index(shader, size)}] = {expression(shader, FLOAT, width, 1)};')
        shader.define(FLOAT, width, f'{name}[{index(shader, size)}]')


class Body:
    def __init__(self, shader: Shader, stage_statements: list[Statement]) -> None:
        self._shader = shader
        self._left = 0
        optional: list[Statement] = [self._branch, self._loop, local_array, *stage_statements]
        version, stage = shader.dialect.version, shader.stage
        if shader.dialect.indexed_uniforms:
            optional.append(memory.uniform_array)
        if version >= 300:
            optional.append(self._switch)
        if version >= 300 or stage is Stage.FRAGMENT:
            optional += [memory.texture] * 2
        if stage is Stage.FRAGMENT:
            optional += [discard] * 2
        if stage is Stage.COMPUTE:
            optional += [memory.buffer, memory.buffer, memory.image, memory.shared, memory.shared,
                         memory.barrier, memory.barrier]
        elif version >= 310 and not shader.dialect.executable:  # overdraw would make their writes race
            if stage is Stage.FRAGMENT and shader.chance(0.3):
                optional += [memory.buffer, memory.buffer, memory.image, memory.barrier]
            elif shader.dialect.vertex_buffers and shader.chance(0.1):
                optional.append(memory.buffer)
        optional += operations.statement(shader, operations.DERIVATIVES)
        optional += operations.statement(shader, operations.SUBGROUPS)
        if shader.chance(0.4):
            optional += operations.statement(shader, operations.SAMPLES)
        self._mix: list[Statement] = [arithmetic for _ in range(shader.rng.randint(2, 6))]
        self._mix += [assign, assign]
        self._mix += [statement for statement in optional if shader.chance(0.5)]
        if shader.dialect.is_desktop:  # these are the only reason for it
            for table in (operations.DESKTOP, operations.DESKTOP, operations.DESKTOP, operations.DERIVATIVES):
                self._mix += operations.statement(shader, table)

    def write(self, statements: int) -> None:
        self._left = statements
        while self._left > 0:
            self._statement()

    def write_under_pressure(self, statements: int, vectors: int) -> None:
        """Each value is read both before and after a sum of them all, so no order can shorten its life."""
        shader = self._shader
        held = []
        for _ in range(vectors):
            held.append(shader.define(FLOAT, 4, f'{expression(shader, FLOAT, 4, 1)} + {shader.uniform(FLOAT, 4)}'))
        total = shader.define(FLOAT, 4, shader.fold(held, FLOAT, 4))
        self.write(statements)
        for value in shader.rng.sample(held, vectors):
            shader.emit(f'{total.name} = {total.name}.yzwx * {value.name} + {shader.variable(FLOAT, 4)};')
        total.unread = True

    def _statement(self) -> None:
        self._left -= 1
        self._shader.rng.choice(self._mix)(self._shader)

    def _nested(self) -> None:
        shader = self._shader
        for _ in range(shader.rng.randint(1, 3)):
            if self._left > 0 and len(shader.scopes) <= DEEPEST_NESTING:
                self._statement()
            else:
                assign(shader)
        if shader.loop_depth and shader.chance(0.3):
            shader.emit(f'if ({condition(shader)}) {shader.rng.choice(["break", "continue"])};')

    def _branch(self, shader: Shader) -> None:
        with shader.block(f'if ({condition(shader)})'):
            self._nested()
        if shader.chance(0.5):
            with shader.block('else'):
                self._nested()

    def _switch(self, shader: Shader) -> None:
        shader.emit(f'switch ({shader.variable(INT, 1)} & 3) {{')
        for label in ['case 0:', 'case 2:', 'default:']:
            with shader.block(label, 'break;' if shader.chance(0.7) else ''):
                assign(shader)
        shader.emit('}')

    def _loop(self, shader: Shader) -> None:
        counter = shader.new_name('i')
        source = shader.rng.choice([shader.uniform, shader.variable])
        if shader.dialect.version < 300:
            kind, first, bound = FLOAT, '0.0', f'fract({source(FLOAT, 1)}) * {MOST_TRIPS}.0'
        else:
            kind, first, bound = INT, '0', f'({source(INT, 1)} & {MOST_TRIPS - 1})'
        if shader.chance(0.15):
            bound = f'{kind}(2)'  # unrolled
        shader.loop_depth += 1
        with shader.block(f'for ({kind} {counter} = {first}; {counter} < {bound}; {counter}++)'):
            shader.add_input(counter, kind, 1)
            self._nested()
        shader.loop_depth -= 1
