# SPDX-License-Identifier: MIT
"""Links the stages of a program that was written for OpenGL, which matches their variables by name.

glslang gives locations to those that have none, but for each stage alone, and blind to those stated.
"""

import itertools
from collections.abc import Mapping, Sequence

from .spirv import Decoration, Direction, Shader, Variable


def _cells(shader: Shader, variable: Variable, shift: int) -> set[tuple[int, int, int]]:
    index = shader.module.decoration(variable.id, Decoration.INDEX) or 0
    return {(location + shift, component, index) for slot in variable.slots for location in slot.locations
            for component in range(slot.component, slot.component + slot.width)}


def _arrange(shader: Shader, direction: Direction, wanted: Mapping[str, int]) -> dict[str, int]:
    """Puts variables where they are wanted, and the others where they are or else further on."""
    taken: set[tuple[int, int, int]] = set()
    places = {}
    for variable in sorted(shader.module.variables(shader.entry, direction), key=lambda one: one.name not in wanted):
        now = variable.slots[0].location
        location = next(location for location in itertools.count(wanted.get(variable.name, now))
                        if taken.isdisjoint(_cells(shader, variable, location - now)))
        taken |= _cells(shader, variable, location - now)
        shader.module.move(variable, location)
        places[variable.name] = location
    return places


def link(shaders: Sequence[Shader]) -> None:
    outputs: dict[str, int] = {}
    for shader in shaders:
        _arrange(shader, Direction.IN, outputs)
        outputs = _arrange(shader, Direction.OUT, {})
