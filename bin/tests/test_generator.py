# SPDX-License-Identifier: MIT
"""The generator writes all that each driver offers, and the driver compiles it."""
import dataclasses
import functools
import re

import pytest

from mesa_sched import build
from mesa_sched.base import targets
from mesa_sched.generator import dialect, program
from mesa_sched.generator.dialect import Feature
from mesa_sched.measure import drivers, log, session

FLAVOUR = build.Flavour(debug=True)
TARGETS = FLAVOUR.offered([*targets.TESTED, 'a660'])
SEEDS = 1200
ONLY_ON_DESKTOP = {Feature.CLOCK, Feature.DOUBLES, Feature.FINE_DERIVATIVES, Feature.INT64, Feature.STENCIL_OUTPUT}

# What needs no extension, by the first GLSL ES version that has it.
IN_ANY_STAGE = {
    100: ['else', r'for \(', 'break;', 'continue;', 'float array', 'mediump', r'\.yzwx \* v'],
    300: ['switch', r'texelFetch\(', r'in_block\[\('],
    310: [r'textureGather\(', r'words0\[', r'imageLoad\(', r'imageStore\(', r'atomicAdd\(', r'shared_words\[\(',
          r' barrier\(\);'],
}
WITH_FRAGMENTS = {
    100: [r'dFdx\(', 'gl_FragDepth', r'(discard;\n.*\n.*){4}', r'(?s)\[vertex shader.*\[fragment shader'],
    300: [r'texture\(', 'centroid ', r'location = 0\) out [iu]vec4'],
}


def patterns(language):
    tables = [IN_ANY_STAGE] + [WITH_FRAGMENTS] * (not language.vertex_only)
    found = [pattern for table in tables for version, group in table.items() if language.offers(version)
             for pattern in group]
    found += [f'#extension {feature.value} ' for feature in Feature if not language.has_built_in(feature)
              and (feature in language.features or (language.desktop and feature in language.desktop.features))]
    found += [rf'ENABLED\n\n\[{stage.value} shader' for stage in language.stages]
    found += [rf'(?s)\[vertex shader.*\[{stage.value} shader' for stage in language.stages
              if stage not in (dialect.Stage.VERTEX, dialect.Stage.COMPUTE)]
    if not language.vertex_only:
        found.append(rf'(location = |gl_FragData\[){language.draw_buffers - 1}')
    if language.offers(310):
        found.append(f'local_size_x = {language.largest_group // 16}, local_size_y = 16')
    return found


@functools.cache
def generate(seed, language):
    return program.generate(seed, language)


def compile_texts(target, directory, texts):
    """The problems with each text, by its name."""
    files = [directory / f'{number}.shader_test' for number in range(len(texts))]
    for file, text in zip(files, texts.values()):
        file.write_text(text)
    results = session.compile_files(drivers.prepare(targets.lookup(target), FLAVOUR), files, session.Settings())
    return {name: problems for name, result in zip(texts, results, strict=True)
            if (problems := [text for text in result.messages if text.startswith((log.SKIPPED, log.FAILED,
                                                                                  *log.FAULTS))])}


@pytest.mark.parametrize('target', TARGETS)
def test_each_feature_turns_up_and_compiles(target, tmp_path):
    language = dialect.for_target(target, FLAVOUR.version)
    seeds = {pattern: next((seed for seed in range(SEEDS) if re.search(pattern, generate(seed, language))), None)
             for pattern in patterns(language)}
    assert [pattern for pattern, seed in seeds.items() if seed is None] == []
    assert compile_texts(target, tmp_path, {seed: generate(seed, language) for seed in seeds.values()}) == {}


@pytest.mark.skipif(FLAVOUR.version != '25.0.7', reason='a later release may offer more than the generator uses')
@pytest.mark.parametrize('target', [name for name in TARGETS if not dialect.for_target(name).vertex_only])
def test_a_dialect_has_what_its_driver_offers(target, tmp_path):
    language = dialect.for_target(target)
    probes = {feature: f'[require]\n{"GLSL >= 1.10" if feature in ONLY_ON_DESKTOP else "GLSL ES >= 1.00"}\n'
                       f'{feature.in_require_section}\n[vertex shader passthrough]\n' for feature in Feature}
    offered = probes.keys() - compile_texts(target, tmp_path, probes).keys()
    if language.version < 300:  # ilk lists these, but they need a language or a state that ES 2.0 lacks
        offered -= {Feature.ADVANCED_BLEND, Feature.DEMOTE, Feature.DUAL_SOURCE}
    assert offered == language.features | (language.desktop.features if language.desktop else set())


@pytest.mark.parametrize('target', FLAVOUR.offered(['v3d71', 'a630', 'ilk']))
def test_executable_shaders_compile(target, tmp_path):
    language = dataclasses.replace(dialect.for_target(target, FLAVOUR.version), executable=True)
    assert compile_texts(target, tmp_path, {seed: generate(seed, language) for seed in range(40)}) == {}


@pytest.mark.parametrize('hazard', [
    r'Invocations?(Equal)?EXT\(',
    r'\n {6}.*(dFd[xy]|fwidth| texture)\(',
    r'(?s)discard;.*(dFd[xy]|fwidth| texture)\(',
    r'(?s)\[fragment shader.*(image2D|buffer Buffer)',
    r'imageStore\(\w+, (?!ivec2\(me )',
    r'\n {6}.*texelFetch\(\w+_u?sampler2D,',
    r'\n +(shared_)?words\d?\[(?!int\(gl_LocalInvocationIndex\))',
    r'texelFetch\(\w+, (?!\(.* & 31\))',
])
def test_only_executable_shaders_avoid_what_has_no_defined_result(hazard):
    def has_hazard(language):
        return any(re.search(hazard, generate(seed, language)) for seed in range(800))
    assert has_hazard(dialect.A6XX)
    assert not has_hazard(dataclasses.replace(dialect.A6XX, executable=True))
