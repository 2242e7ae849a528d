# SPDX-License-Identifier: MIT
"""test_no_code.py and test_generated_shapes.py, for what only v3dv and Turnip take."""
import dataclasses
import itertools
import re

import pytest

from mesa_sched.base import targets
from mesa_sched.generator import dialect, idioms
from mesa_sched.generator.dialect import Feature
from mesa_sched.measure import drivers, session
from mesa_sched.measure.worker import DRIVER_OUTPUT
from test_generated_shapes import texts
from test_no_code import INPUTS, SETTINGS
from test_vulkan import FLAVOUR, by_stage, measure, translated

PIS = ['v3d42', 'v3d71']
MOST_SEEDS = 12


def listing(target, file):
    with translated(file) as work:
        driver = drivers.prepare(targets.lookup(target), FLAVOUR, workload=work)
        variables = {'V3D_DEBUG': 'qpu', 'IR3_SHADER_DEBUG': 'fs,cs', 'MESA_LOG_LEVEL': 'info'}
        compiler = session.Compiler(dataclasses.replace(driver, environment={**driver.environment, **variables}),
                                    SETTINGS.limits)
        try:
            return '\n'.join(compiler.compile(work.files[0]).texts(DRIVER_OUTPUT))
        finally:
            compiler.close()


@pytest.mark.parametrize('target, name', [
    *itertools.product(PIS, ['same-test-twice.frag', 'short-last-read.comp', 'byte-to-half.comp']),
    *itertools.product(['a650', 'a750'], ['tile-in-64-bit-words.comp']),
    *itertools.product(['a730', 'a750'], ['scan-as-coordinates.frag']),
    ('a750', 'byte-at-component.comp'), ('a650', 'relaxed-byte.frag')])
def test_it_compiles(target, name):
    assert by_stage(measure(target, INPUTS / name, settings=SETTINGS))


@pytest.mark.parametrize('target', PIS)
def test_a_byte_becomes_a_float_and_then_a_half(target):
    assert re.search(r'(?s)utof (r\w+),.*fmov r\w+\.l, \1\b', listing(target, INPUTS / 'byte-to-half.comp'))


def every_conversion(language):
    """From each type to each other, alone and in vectors, through as few steps as the target's features allow."""
    computes = language.offers(Feature.NARROW_ARITHMETIC)
    pairs = [(*pair, width) for pair in itertools.permutations(idioms.NUMBERS, 2) for width in (1, 2)]
    features = language.features & {Feature.NARROW_ARITHMETIC, Feature.STORAGE_8, Feature.STORAGE_16}
    members, body = [], []
    for number, (source, result, width) in enumerate(pairs):
        wide_source, wide_result = (each._replace(bits=32) for each in (source, result))
        steps = [result] if computes else [wide_source, wide_result, result]
        if source.bits == 8 and not language.offers(Feature.STORAGE_8):
            source, steps = wide_source, [source, *steps]
        if result.bits == 8 and not language.offers(Feature.STORAGE_8):
            result, steps = wide_result, [*steps, wide_result]
        members.append(f'{source.name(width)} from{number}[4]; {result.name(width)} to{number}[4];')
        body.append(f'to{number}[me] = {"".join(f"{each.name(width)}(" for each in reversed(steps))}'
                    f'from{number}[me]{")" * len(steps)};')
    return '\n'.join(['#version 450', *sorted(f'#extension {feature.value} : require' for feature in features),
                      'layout(local_size_x = 4) in;', 'layout(binding = 0) buffer Numbers {', *members, '};',
                      'void main() {', 'uint me = gl_LocalInvocationIndex;', *body, '}'])


@pytest.mark.parametrize('target', [*PIS, 'a650', 'a750'])
def test_every_conversion_among_8_16_and_32_bits_encodes(target, tmp_path):
    (tmp_path / 'all.comp').write_text(every_conversion(dialect.for_target(target, vulkan=True)))
    statistics, = by_stage(measure(target, tmp_path / 'all.comp', settings=SETTINGS)).values()
    assert statistics['inst'] > 2 * len(idioms.NUMBERS) ** 2


@pytest.mark.parametrize('target, shape, pattern', [
    ('v3d71', 'conversions', r'(?s)[iu]tof .*fmov r\w+\.l'),
    ('a750', 'conversions', r'cov\.[su]8|cov\.\w+[su]8'),
    ('a750', 'halves_in_words', r'(?s)cov\.u16u32.*\bstl\.u32.*\bldl\.u32.*cov\.u32u16'),
    ('a750', 'scan_as_coordinates', r'(?s)getlast.*\bi?sam'),
])
def test_a_shape_reaches_the_final_code(target, shape, pattern, tmp_path):
    def has_it(text):
        (tmp_path / 'shape.shader_test').write_text(text)
        return re.search(pattern, listing(target, tmp_path / 'shape.shader_test').split('Native code')[-1])
    assert any(map(has_it, itertools.islice(texts(dialect.for_target(target, vulkan=True), shape), MOST_SEEDS)))


@pytest.mark.parametrize('target', ['a650', 'a750'])
def test_killed_threads_land_on_a_jump_point(target):
    code = listing(target, INPUTS.parent / 'vulkan/kill-in-uniform-loop.frag')
    assert re.search(r'\(jp\)\(eq\)nop|\(eq\)\(jp\)nop', code), code


def test_push_constants_pass_the_proof():
    code = listing('a750', INPUTS.parent / 'vulkan/push-constants.frag')
    assert 'stsc' in code and 'sched check failed' not in code, code


def test_turnip_survives_a_shader_that_cannot_fit():
    result = measure('a610', INPUTS / 'array-beside-barrier.shader_test', settings=SETTINGS)
    assert [problem.kind for problem in result.problems] == ['rejected']
