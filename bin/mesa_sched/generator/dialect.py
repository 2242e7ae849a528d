# SPDX-License-Identifier: MIT
"""What the generator may write for each target."""

import dataclasses
import enum


class Stage(enum.Enum):
    """The values name the sections of a .shader_test file."""

    VERTEX = 'vertex'
    CONTROL = 'tessellation control'
    EVALUATION = 'tessellation evaluation'
    GEOMETRY = 'geometry'
    FRAGMENT = 'fragment'
    COMPUTE = 'compute'


@dataclasses.dataclass(frozen=True)
class Dialect:
    name: str
    version: int
    stages: dict[Stage, int]  # each stage's weight
    most_live_vectors: int = 40
    indexed_uniforms: bool = True
    bare_array_reads: bool = True
    avoided: tuple[str, ...] = ()  # no template that holds one of these is used

    def allows(self, template: str, version: int) -> bool:
        return version <= self.version and not any(text in template for text in self.avoided)


_TWO_STAGES = {Stage.VERTEX: 4, Stage.FRAGMENT: 10}
_WITH_COMPUTE = {**_TWO_STAGES, Stage.COMPUTE: 5}
_WITH_GEOMETRY = {**_WITH_COMPUTE, Stage.GEOMETRY: 2}

# Only Mali's vertex processor has a scheduler of ours. It has 16 vector registers and cannot spill.
MALI = Dialect('es100-vertex', 100, {Stage.VERTEX: 1}, most_live_vectors=10, indexed_uniforms=False)
ES100 = Dialect('es100', 100, _TWO_STAGES, most_live_vectors=20)
ES300 = Dialect('es300', 300, _TWO_STAGES)
ES310 = Dialect('es310', 310, _WITH_COMPUTE)
ES310_GEOMETRY = Dialect('es310-geometry', 310, _WITH_GEOMETRY)
ES310_TESSELLATION = Dialect('es310-tessellation', 310, {**_WITH_GEOMETRY, Stage.CONTROL: 1, Stage.EVALUATION: 1})
# On a3xx, chains of textureGrad fail an assertion in Mesa 25.0's register allocator.
A3XX = dataclasses.replace(ES300, name='es300-a3xx', avoided=('textureGrad',))
# On a7xx, Mesa 25.0 crashes in ir3_dce when an element of a local array is directly a texture's LOD.
A7XX = dataclasses.replace(ES310_TESSELLATION, name='es310-a7xx', bare_array_reads=False)

_BY_TARGET_PREFIX = {
    'mali': MALI, 'ilk': ES100, 'snb': ES300, 'hsw': ES310_TESSELLATION, 'v3d': ES310_GEOMETRY,
    'a3': A3XX, 'a4': ES310, 'a5': ES310, 'a6': ES310_TESSELLATION, 'a7': A7XX,
}


def for_target(name: str, mesa: str = '25.0.7') -> Dialect:
    if name.startswith('a4') and mesa != '25.0.7':  # later releases offer no compute shaders there
        return ES300
    return next(dialect for prefix, dialect in _BY_TARGET_PREFIX.items() if name.startswith(prefix))
