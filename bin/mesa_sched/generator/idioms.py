# SPDX-License-Identifier: MIT
"""Idioms of real programs on which a driver's passes have undone each other, crashed or failed to encode."""

from typing import NamedTuple

from . import memory
from .dialect import Feature, Stage
from .expressions import condition, expression, index
from .statements import Body
from .values import FLOAT, INT, UINT, Shader, Value, type_name

_SCANS = [f'subgroup{span}{operation}' for span in ('', 'Inclusive', 'Exclusive', 'Exclusive')
          for operation in ('Add', 'Mul', 'Min', 'Max')]
# How four halves, which are at @, go into a 64-bit word, and how they come out of one.
_WORDS = [('packUint4x16(float16BitsToUint16(@))', 'uint16BitsToFloat16(unpackUint4x16(@))'),
          ('pack64(float16BitsToUint16(@))', 'uint16BitsToFloat16(unpack16(@))'),
          ('packUint2x32(uvec2(packFloat2x16(@.xy), packFloat2x16(@.zw)))',
           'f16vec4(unpackFloat2x16(uint(@)), unpackFloat2x16(uint(@ >> 32)))')]


def same_test_twice(shader: Shader, body: Body) -> None:
    """The optimiser finds that what the first branch skips is never read, and makes it undefined."""
    test, carried, width = shader.new_name('test'), shader.new_name('carried'), shader.rng.choice([1, 1, 2, 4])
    vector = type_name(FLOAT, width)
    shader.emit(f'bool {test} = {condition(shader)};')
    shader.emit(f'{shader.precision()}{vector} {carried}{f" = {vector}(0.0)" * shader.chance(0.7)};')
    sink, side = shader.pick_writable(), shader.rng.choice(['', '', '!']) + test
    shader.emit(f'if ({side}) {carried} = {vector}({memory.load(shader, 0)});')
    shader.define(FLOAT, 4, memory.load(shader, 1))
    body.write(shader.chance(0.2))
    with shader.block(f'if ({side})'):
        shader.emit(f'{sink.name} -= {shader.uniform(FLOAT, sink.width)} * '
                    f'{shader.read(Value(carried, FLOAT, width), FLOAT, sink.width)};')
        if shader.chance(0.4):
            shader.define(FLOAT, 4, memory.load(shader, 2))
    sink.unread = True


def short_last_read(shader: Shader, body: Body) -> None:
    """One ladder of tests pads a vector at the end of a row, and a second one leaves the padding out."""
    width, total = shader.rng.randint(2, 4), shader.define(FLOAT, 1, shader.variable(FLOAT, 1), '')
    at, end, taps = (shader.new_name(name) for name in ('at', 'end', 'taps'))
    first = f'int {at} = {shader.variable(INT, 1)} & 3'
    shader.emit(f'int {end} = {shader.uniform(INT, 1)} & 7;')

    def elements(row: int, count: int) -> str:
        return ', '.join(memory.element(shader, f'{at} + {8 * row + number}') for number in range(count))

    def ladder(steps: list[str]) -> None:
        tests = [f'if ({at} + {count - 1} < {end}) ' for count in range(width, 1, -1)]
        shader.emit(' else '.join(test + step for test, step in zip([*tests, ''], steps)))

    counts = range(width, 0, -1)
    with shader.block(f'for ({first}; {at} < {end}; {at} += {width})' if shader.chance(0.6) else f'{first};'):
        shader.emit(f'vec{width} {taps};')
        ladder([f'{taps} = vec{width}({elements(0, count)}{", 0.0" * (width - count)});' for count in counts])
        body.write(shader.chance(0.2))
        ladder([f'{total.name} += dot({taps}.{"xyzw"[:count]}, {type_name(FLOAT, count)}({elements(1, count)}));'
                for count in counts])
    total.unread = True


def halves_in_words(shader: Shader, body: Body) -> None:
    """Four halves travel as one 64-bit word, through shared memory or across a branch."""
    shader.require(Feature.NARROW_ARITHMETIC)
    halves, word = shader.new_name('halves'), shader.new_name('word')
    shader.emit(f'f16vec4 {halves} = f16vec4({expression(shader, FLOAT, 4, 1)});')
    shader.emit(f'uint64_t {word} = {shader.rng.choice(_WORDS)[0].replace("@", halves)};')
    if shader.stage is Stage.COMPUTE:
        shader.declare(f'shared uint64_t packed_tile[{shader.group_size}];')
        shader.emit(f'packed_tile[gl_LocalInvocationIndex] = {word}; barrier();')
        shader.emit(f'{word} = packed_tile[{index(shader, shader.group_size)}];')
    else:
        with shader.block(f'if ({condition(shader)})'):
            shader.emit(f'{word} += packUint2x32(floatBitsToUint({memory.load(shader, 0)}.xy));')
    shader.define(FLOAT, 4, f'vec4({shader.rng.choice(_WORDS)[1].replace("@", word)})')
    body.write(shader.rng.randint(0, 2))


class Number(NamedTuple):
    kind: str
    bits: int

    def name(self, width: int) -> str:
        if self.bits == 32:
            return type_name(self.kind, width)
        return f'{self.kind}{self.bits}_t' if width == 1 else f'{self.kind[0]}{self.bits}vec{width}'


NUMBERS = [Number(kind, bits) for kind in (FLOAT, INT, UINT) for bits in (8, 16, 32) if (kind, bits) != (FLOAT, 8)]
_STORAGE = {8: Feature.STORAGE_8, 16: Feature.STORAGE_16}


def _stored(shader: Shader, number: Number, width: int, written: bool) -> str:
    """An element of a buffer of that type, or nothing if the value is to stay in registers."""
    if number.bits == 32 or not shader.dialect.offers(_STORAGE[number.bits]):
        return ''
    if shader.dialect.offers(Feature.NARROW_ARITHMETIC) and shader.chance(0.5):
        return ''
    shader.declare('layout(std430, binding = 5) buffer Narrow { ' + ' '.join(
        f'{each.name(size)} {each.name(size)}s[32];' for each in NUMBERS for size in (1, 2, 4)
        if each.bits < 32 and shader.dialect.offers(_STORAGE[each.bits])) + ' };')
    for feature in _STORAGE.values():
        if shader.dialect.offers(feature):
            shader.require(feature)
    return f'{number.name(width)}s[{16 * written} + {index(shader, 16)}]'


def conversions(shader: Shader, body: Body) -> None:
    """Where narrow types are for storage alone, each goes through 32 bits, and the optimiser joins the steps."""
    computes = shader.dialect.offers(Feature.NARROW_ARITHMETIC)
    if computes:
        shader.require(Feature.NARROW_ARITHMETIC)
    for _ in range(shader.rng.randint(1, 4)):
        (source, result), width = shader.rng.sample(NUMBERS, 2), shader.rng.choice([1, 1, 2, 4])
        text = _stored(shader, source, width, False) or f'{source.name(width)}({shader.variable(source.kind, width)})'
        if not computes or shader.chance(0.3):
            text = f'{type_name(result.kind, width)}({type_name(source.kind, width)}({text}))'
        text = f'{result.name(width)}({text})'
        if place := _stored(shader, result, width, True):
            shader.emit(f'{place} = {text};')
        else:
            shader.define(result.kind, width, f'{type_name(result.kind, width)}({text})')
    body.write(shader.rng.randint(0, 1))


def scan_as_coordinates(shader: Shader, body: Body) -> None:
    """A scan has several results, of which a lookup takes one, in any order of components."""
    shader.require(Feature.SUBGROUP_ARITHMETIC)
    shader.declare('uniform highp sampler2D highp_sampler2D;')
    for _ in range(shader.rng.randint(1, 2)):
        kind, width = shader.rng.choice([FLOAT, FLOAT, INT]), shader.rng.randint(2, 4)
        scan = f'{shader.rng.choice(_SCANS)}({shader.variable(kind, width)})'
        at = f'{scan}.{"".join(shader.rng.sample("xyzw"[:width], 2))}'
        shader.define(FLOAT, 4, f'texelFetch(highp_sampler2D, {at}, 0)' if kind == INT else
                      f'texture(highp_sampler2D, {at})' if shader.stage is Stage.FRAGMENT else
                      f'textureLod(highp_sampler2D, {at}, 0.0)')
    body.write(shader.rng.randint(0, 2))
