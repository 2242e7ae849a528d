# SPDX-License-Identifier: MIT
"""The shader being written: its declarations, its lines and the values in scope.

An optimiser deletes whatever reaches no output, so a scope keeps track of the values that nothing
has read. Operands prefer them, and those left when the scope closes are folded into an outer value.
"""

import contextlib
import dataclasses
import random
from collections.abc import Callable, Iterator

from .dialect import Dialect, Feature, Need, Stage

FLOAT, INT, UINT = 'float', 'int', 'uint'
_VECTOR_PREFIX = {FLOAT: 'vec', INT: 'ivec', UINT: 'uvec'}
UNIFORM_VECTORS = 12


def type_name(kind: str, width: int) -> str:
    return kind if width == 1 else f'{_VECTOR_PREFIX[kind]}{width}'


@dataclasses.dataclass
class Value:
    name: str
    kind: str
    width: int
    writable: bool = False
    unread: bool = True


class Shader:
    def __init__(self, rng: random.Random, dialect: Dialect, stage: Stage) -> None:
        self.rng = rng
        self.dialect = dialect
        self.stage = stage
        self.kinds = [FLOAT] if dialect.version < 300 else [FLOAT] * rng.randint(1, 6) + [INT, UINT]
        self.features: dict[Feature, None] = {}
        self.declarations: dict[str, None] = {}
        self.lines: list[str] = []
        self.scopes: list[list[Value]] = [[]]
        self.loop_depth = 0
        self.first_input = ''
        self.group_size = 0  # until the interface draws one
        self.has_discarded = False
        self._half_share = rng.choice([0, 0, 0.3, 1])
        self._names = 0

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    @property
    def may_use_neighbours(self) -> bool:
        """A derivative, and so an implicit LOD, is defined only while the whole quad runs together."""
        return not self.dialect.executable or (len(self.scopes) == 1 and not self.has_discarded)

    def require(self, need: Need) -> None:
        if isinstance(need, Feature) and not self.dialect.has_built_in(need):
            self.features[need] = None

    def declare(self, declaration: str) -> None:
        self.declarations[declaration] = None

    def emit(self, line: str) -> None:
        self.lines.append('   ' * len(self.scopes) + line)

    def new_name(self, prefix: str) -> str:
        self._names += 1
        return f'{prefix}{self._names}'

    def precision(self) -> str:
        return 'mediump ' if self.chance(self._half_share) else ''

    def add_input(self, name: str, kind: str, width: int) -> None:
        self.scopes[-1].append(Value(name, kind, width))

    def define(self, kind: str, width: int, expression: str, precision: str | None = None) -> Value:
        value = Value(self.new_name('v'), kind, width, writable=True)
        precision = self.precision() if precision is None else precision
        self.emit(f'{precision}{type_name(kind, width)} {value.name} = {expression};')
        self.scopes[-1].append(value)
        return value

    def visible(self) -> list[Value]:
        return [value for scope in self.scopes for value in scope]

    def pick_writable(self) -> Value:
        return self.rng.choice([value for value in self.visible() if value.writable])

    def read(self, value: Value, kind: str, width: int) -> str:
        """`value`, swizzled and converted to the given type."""
        text = value.name
        if value.width > 1 and (value.width != width or self.chance(0.4)):
            text += '.' + ''.join(self.rng.choices('xyzw'[:value.width], k=width))
        value.unread = False
        if value.kind != kind or (value.width == 1 and width > 1):
            return f'{type_name(kind, width)}({text})'
        return text

    def variable(self, kind: str, width: int) -> str:
        """An operand that the compiler cannot know."""
        values = self.visible()
        if self.chance(0.6):
            values = [value for value in values if value.unread] or values[-4:]
        if self.chance(0.8):
            values = [value for value in values if value.kind == kind] or values
        return self.read(self.rng.choice(values), kind, width)

    def uniform(self, kind: str, width: int) -> str:
        name = f'u_{kind}'
        self.declare(f'uniform {type_name(kind, 4)} {name}[{UNIFORM_VECTORS}];')
        return self.read(Value(f'{name}[{self.rng.randrange(UNIFORM_VECTORS)}]', kind, 4), kind, width)

    def constant(self, kind: str, width: int) -> str:
        """Small values, which fit immediate fields, and others, which do not."""
        if kind == FLOAT:
            text = str(self.rng.choice([0.5, 1.0, 2.0, 4.0, round(self.rng.uniform(0.01, 9), 3)]))
        else:
            text = str(self.rng.randint(1, self.rng.choice([15, 15, 30000]))) + ('u' if kind == UINT else '')
        return text if width == 1 else f'{type_name(kind, width)}({text})'

    def fold(self, values: list[Value], kind: str, width: int) -> str:
        """An expression that depends on every component of every value."""
        terms = []
        for value in values:
            value.unread = False
            if value.width == width or value.width == 1:
                terms.append(f'{type_name(kind, width)}({value.name})')
            else:
                floats = f'vec{value.width}({value.name})'
                terms.append(f'{type_name(kind, width)}(dot({floats}, {self.uniform(FLOAT, value.width)}))')
        return ' + '.join(terms)

    @contextlib.contextmanager
    def block(self, head: str, last_line: str = '') -> Iterator[None]:
        sink = self.pick_writable()
        self.emit(f'{head} {{'.lstrip())
        self.scopes.append([])
        yield
        unread = [value for value in self.scopes[-1] if value.unread]
        if unread:
            self.emit(f'{sink.name} += {self.fold(unread, sink.kind, sink.width)};')
            sink.unread = True
        if last_line:
            self.emit(last_line)
        self.scopes.pop()
        self.emit('}')


Statement = Callable[[Shader], None]
