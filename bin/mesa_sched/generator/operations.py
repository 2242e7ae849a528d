# SPDX-License-Identifier: MIT
"""Operations that only some targets or stages have. Each table becomes one kind of statement."""

from collections.abc import Sequence
from typing import NamedTuple

from .dialect import Feature, Need, Stage
from .expressions import fill
from .values import FLOAT, INT, UINT, Shader, Statement

_FRAGMENT = (Stage.FRAGMENT,)
_SUBGROUP_STAGES = (Stage.FRAGMENT, Stage.COMPUTE)
# Unlike a value converted from 32 bits, these have an upper half that the compiler cannot know.
_DOUBLES = 'uniform double u_double[4];'
_INT64S = 'uniform uint64_t u_uint64[4];'


class Operation(NamedTuple):
    need: Need
    kind: str
    width: int
    template: str
    stages: Sequence[Stage] = tuple(Stage)
    declaration: str = ''


DERIVATIVES = [
    *(Operation(Feature.DERIVATIVES, FLOAT, width, f'{name}({{f}})', _FRAGMENT)
      for name, width in (('dFdx', 1), ('dFdy', 1), ('dFdx', 2), ('dFdy', 3), ('fwidth', 1))),
    *(Operation(Feature.FINE_DERIVATIVES, FLOAT, width, f'{name}({{f}})', _FRAGMENT)
      for name, width in (('dFdxFine', 1), ('dFdyFine', 2), ('fwidthFine', 1), ('dFdxCoarse', 1))),
]
SUBGROUPS = [
    *(Operation(Feature.VOTES, FLOAT, 1, f'({name}EXT({{c}}) ? {{f}} : {{f}})')
      for name in ('anyInvocation', 'allInvocations', 'allInvocationsEqual')),
    Operation(Feature.SUBGROUP_VOTE, FLOAT, 1, '(subgroupAny({c}) ? {f} : {f})', _SUBGROUP_STAGES),
    Operation(Feature.SUBGROUP_VOTE, FLOAT, 1, '(subgroupElect() ? {f} : {f})', _SUBGROUP_STAGES),
    Operation(Feature.SUBGROUP_VOTE, UINT, 1, 'uint(subgroupAllEqual({f1}))', _SUBGROUP_STAGES),
    Operation(Feature.SUBGROUP_BALLOT, UINT, 1, 'subgroupBallot({c}).x', _SUBGROUP_STAGES),
    Operation(Feature.SUBGROUP_BALLOT, UINT, 1, 'subgroupBallotBitCount(subgroupBallot({c}))', _SUBGROUP_STAGES),
    Operation(Feature.SUBGROUP_BALLOT, FLOAT, 2, 'subgroupBroadcastFirst({f})', _SUBGROUP_STAGES),
    Operation(Feature.SUBGROUP_SHUFFLE, FLOAT, 1, 'subgroupShuffle({f}, {u1} & 15u)', _SUBGROUP_STAGES),
    Operation(Feature.SUBGROUP_ARITHMETIC, INT, 1, 'subgroupAdd({i})', _SUBGROUP_STAGES),
    Operation(Feature.SUBGROUP_QUAD, FLOAT, 1, 'subgroupQuadSwapHorizontal({f})', _SUBGROUP_STAGES),
]
SAMPLES = [
    Operation(Feature.SAMPLE_VARIABLES, INT, 1, '(gl_SampleID + {i})', _FRAGMENT),
    Operation(Feature.SAMPLE_VARIABLES, INT, 1, '(gl_SampleMaskIn[0] & {i})', _FRAGMENT),
    Operation(Feature.SAMPLE_VARIABLES, FLOAT, 2, '(gl_SamplePosition * {f})', _FRAGMENT),
    Operation(Feature.INTERPOLATE_AT, FLOAT, 2, 'interpolateAtOffset({p}, fract({f2}) - 0.5).xy', _FRAGMENT),
    Operation(Feature.INTERPOLATE_AT, FLOAT, 1, 'interpolateAtSample({p}, {i1} & 3).z', _FRAGMENT),
    Operation(Feature.INTERPOLATE_AT, FLOAT, 3, 'interpolateAtCentroid({p}).yzw', _FRAGMENT),
]
DESKTOP = [
    *(Operation(Feature.DOUBLES, kind, width, template, declaration=_DOUBLES) for kind, width, template in (
        (FLOAT, 1, 'float(double({f}) * u_double[0])'),
        (FLOAT, 1, '(double({f}) < u_double[1] ? {f} : {f})'),
        (INT, 1, 'int(min(double({i}), u_double[2]))'),
        (UINT, 2, 'unpackDouble2x32(-abs(packDouble2x32({u})))'),
        (FLOAT, 2, 'vec2(dvec2({f}) * u_double[0] + dvec2({f}))'),
        (FLOAT, 4, 'vec4(fract(dvec4({f}) - u_double[3]))'),
        (FLOAT, 1, 'float(length(dvec3({f3})) / u_double[1])'))),
    *(Operation(Feature.INT64, kind, width, template, declaration=_INT64S) for kind, width, template in (
        (UINT, 2, 'unpackUint2x32(uint64_t({u1}) * u_uint64[0])'),
        (UINT, 2, 'unpackUint2x32(packUint2x32({u}) + u_uint64[1])'),
        (INT, 2, 'unpackInt2x32(packInt2x32({i}) >> ({i1} & 63))'),
        (FLOAT, 1, '(packUint2x32({u2}) < u_uint64[2] ? {f} : {f})'))),
    Operation(Feature.CLOCK, UINT, 2, '(clock2x32ARB() ^ {u})'),
]


def statement(shader: Shader, table: Sequence[Operation]) -> list[Statement]:
    """One that draws from the table, or none if the shader can use nothing in it."""
    usable = [each for each in table if shader.stage in each.stages and shader.dialect.allows(each.template, each.need)]

    def write(shader: Shader) -> None:
        operation = shader.rng.choice(usable)
        if table is DERIVATIVES and not shader.may_use_neighbours:
            return
        shader.require(operation.need)
        if operation.declaration:
            shader.declare(operation.declaration)
        shader.define(operation.kind, operation.width, fill(shader, operation.template, width=operation.width))

    return [write] if usable else []
