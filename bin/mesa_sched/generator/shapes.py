# SPDX-License-Identifier: MIT
"""Whole bodies with one purpose, which a random mix of statements hardly ever reaches, and how often each is drawn.

Each has ordinary statements inside it, so that it is met together with everything else.
"""

import random
from collections.abc import Callable, Mapping
from typing import NamedTuple

from . import idioms, limits
from .dialect import Dialect, Feature, Need, Stage
from .statements import Body
from .values import Shader

_ANY_STAGE = {Stage.FRAGMENT: 6, Stage.VERTEX: 2, Stage.COMPUTE: 2}
_MOSTLY_COMPUTE = {Stage.FRAGMENT: 1, Stage.COMPUTE: 3}


class Shape(NamedTuple):
    write: Callable[[Shader, Body], None]
    weight: int  # those that fill the registers are rare, since they are slow to compile
    stages: Mapping[Stage, int] = _ANY_STAGE  # with their weights
    needs: tuple[Need, ...] = (100,)  # any one of them
    on_desktop: bool = False  # glslang has 64-bit integers only there


SHAPES = [
    Shape(limits.indexed_conditions, 10),
    Shape(limits.many_conditions, 3),
    Shape(limits.barrier_at_budget, 2, {Stage.COMPUTE: 1}, (310,)),
    Shape(limits.full_file, 1),
    Shape(idioms.same_test_twice, 7),
    Shape(idioms.short_last_read, 2, needs=(300,)),
    Shape(idioms.conversions, 12, _MOSTLY_COMPUTE, (Feature.NARROW_ARITHMETIC, Feature.STORAGE_16)),
    Shape(idioms.halves_in_words, 3, _MOSTLY_COMPUTE, (Feature.NARROW_ARITHMETIC,), on_desktop=True),
    Shape(idioms.scan_as_coordinates, 3, {Stage.FRAGMENT: 3, Stage.COMPUTE: 1}, (Feature.SUBGROUP_ARITHMETIC,)),
]


def offered(dialect: Dialect) -> list[Shape]:
    return [shape for shape in SHAPES if any(map(dialect.offers, shape.needs))]


def draw(rng: random.Random, dialect: Dialect) -> tuple[Shape, Stage]:
    shapes = offered(dialect)
    shape, = rng.choices(shapes, [each.weight for each in shapes])
    stages = [stage for stage in shape.stages if stage in dialect.stages]
    return shape, rng.choices(stages, [shape.stages[stage] for stage in stages])[0]
