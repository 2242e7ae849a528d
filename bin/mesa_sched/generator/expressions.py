# SPDX-License-Identifier: MIT
"""Arithmetic, from tables of templates.

In a template, {f}, {i} and {u} are float, int and uint operands of the result's width, and {t} is
one of the result's own type. A digit fixes the width, as in {f3}. {c} is a condition, {T} the
result's type, {k} a shift count and {p} the shader's first input. {x} is a texel's coordinates and
{l} a level, both in range if the shader is to be executed. Each placeholder is drawn afresh.
"""

import re

from .values import FLOAT, INT, UINT, Shader, type_name

_ANY = ['({t} + {t})', '({t} - {t})', '({t} * {t})', '({t} * {t} + {t})', '({c} ? {t} : {t})']
_INTEGER = ['({t} & {t})', '({t} | {t})', '({t} ^ {t})', '(~{t})', '({t} << {k})', '({t} >> {k})',
            '({t} >> ({i1} & 31))', 'min({t}, {t})', 'max({t}, {t})']

# By the result's kind, then by the first GLSL ES version that has them. Repeats are weights.
_TEMPLATES = {
    FLOAT: {
        100: _ANY * 5 + [
            '(-{f})', '({f} / {f})', 'abs({f})', 'floor({f})', 'ceil({f})', 'fract({f})', 'sign({f})',
            'min({f}, {f})', 'max({f}, {f})', 'clamp({f}, 0.0, 1.0)', 'mix({f}, {f}, {f})', 'step({f}, {f})',
            'sqrt({f})', 'inversesqrt({f})', 'exp2({f})', 'log2({f})', 'pow({f}, {f})', 'sin({f})', 'cos({f})',
            'normalize({f})', '({f} * dot({f3}, {f3}))', '({f} + dot({f4}, {f4}))', '({f} * float({c}))'],
        300: ['trunc({f})', 'roundEven({f})', '{T}({i})', '{T}({u})', 'uintBitsToFloat({u})',
              '({f} * unpackHalf2x16({u1}).y)'],
        310: ['({f} + unpackUnorm4x8({u1}).z)', 'ldexp({f}, {i} & 7)'],
    },
    INT: {
        300: _ANY * 2 + _INTEGER + ['abs({i})', '(-{i})', '{T}({f})', 'floatBitsToInt({f})', '({i} / 7)'],
        310: ['bitCount({u})', 'findMSB({u})', 'findLSB({i})', 'bitfieldExtract({i}, {k}, 5)'],
    },
    UINT: {
        300: _ANY * 2 + _INTEGER + ['{T}({f})', 'floatBitsToUint({f})', '({u} + packHalf2x16({f2}))',
                                    '({u} % ({u1} | 1u))'],
        310: ['bitfieldInsert({u}, {u}, {k}, 4)', '({u} ^ packUnorm4x8({f4}))', 'bitfieldReverse({u})'],
    },
}
_KIND_OF_LETTER = {'f': FLOAT, 'i': INT, 'u': UINT, 'x': INT, 'l': INT}
_PLACEHOLDER = re.compile(r'\{(\w)(\d?)\}')


def fill(shader: Shader, template: str, kind: str = FLOAT, width: int = 4, depth: int = 0) -> str:
    """The first operand is never a constant, so nothing folds to a value that GLSL forbids."""
    operands = 0

    def replace(match: re.Match[str]) -> str:
        nonlocal operands
        letter = match[1]
        if letter == 'T':
            return type_name(kind, width)
        if letter == 'k':
            return str(shader.rng.randint(1, 24))
        if letter == 'c':
            return condition(shader)
        if letter == 'p':
            return shader.first_input
        operands += 1
        its_type = _KIND_OF_LETTER.get(letter, kind), int(match[2] or width)
        if letter in 'xl' and shader.dialect.executable:
            return f'({shader.variable(*its_type)} & 31)' if letter == 'x' else '0'
        if operands > 1 and shader.chance(0.35):
            return shader.uniform(*its_type) if shader.chance(0.6) else shader.constant(*its_type)
        return expression(shader, *its_type, depth if shader.chance(0.5) else 0)

    return _PLACEHOLDER.sub(replace, template)


def expression(shader: Shader, kind: str, width: int, depth: int) -> str:
    if depth == 0:
        return shader.variable(kind, width)
    templates = [template for version, group in _TEMPLATES[kind].items()
                 if version <= shader.dialect.version for template in group]
    return fill(shader, shader.rng.choice(templates), kind, width, depth - 1)


def condition(shader: Shader) -> str:
    """Usually divergent, sometimes the same for all invocations."""
    kind = shader.rng.choice(shader.kinds)
    form = shader.rng.random()
    if form < 0.1:
        test = shader.rng.choice(['any(lessThan', 'all(greaterThanEqual'])
        return f'{test}({shader.variable(kind, 2)}, {shader.uniform(kind, 2)}))'
    if form < 0.2:
        return f'({condition(shader)} {shader.rng.choice(["&&", "||", "^^"])} {condition(shader)})'
    left = shader.uniform(kind, 1) if form < 0.35 else shader.variable(kind, 1)
    right = shader.rng.choice([shader.uniform, shader.constant])(kind, 1)
    return f'({left} {shader.rng.choice(["<", ">", "<=", ">=", "<", ">", "==", "!="])} {right})'


def index(shader: Shader, size: int) -> str:
    """An int below `size`, which is a power of two."""
    if shader.chance(0.25):
        return str(shader.rng.randrange(size))
    source = shader.uniform if shader.chance(0.25) else shader.variable
    if shader.dialect.version < 300:
        return f'int(fract({source(FLOAT, 1)}) * {size}.0)'
    return f'({source(INT, 1)} & {size - 1})'
