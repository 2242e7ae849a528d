# SPDX-License-Identifier: MIT
"""The generator's shapes survive the optimiser, and reach the limit that each is about in the final code."""
import itertools
import re

import pytest

from mesa_sched import build
from mesa_sched.base import targets
from mesa_sched.generator import dialect, program, shapes
from mesa_sched.measure import drivers, session
from mesa_sched.measure.worker import DRIVER_OUTPUT, Limits

FLAVOUR = build.Flavour(debug=True)
MOST_SEEDS = 40
BRANCH = r'\b(br|predt|predf)\b'


def texts(language, shape):
    seeds = range(program.SHAPE_PERIOD - 1, 10000, program.SHAPE_PERIOD)
    return (text for seed in seeds if f'shape {shape}\n' in (text := program.generate(seed, language)))


def reaches(target, shape, directory, test, listing='Native code'):
    """Whether `test` accepts the source, the statistics and the listing of one of the shape's first seeds."""
    driver = drivers.prepare(targets.lookup(target), FLAVOUR)
    driver.environment.update(IR3_SHADER_DEBUG='vs,fs,cs', MESA_LOG_LEVEL='info')
    compiler, file = session.Compiler(driver, Limits(seconds=20)), directory / 'shape.shader_test'
    try:
        for text in itertools.islice(texts(dialect.for_target(target, FLAVOUR.version), shape), MOST_SEEDS):
            file.write_text(text)
            transcript = compiler.compile(file)
            statistics = {name.lower(): int(number) for message in transcript.texts('message')
                          for number, name in re.findall(r'(\d+)(?::\d+)? ([\w-]+)', message)}
            if statistics and test(text, statistics, '\n'.join(transcript.texts(DRIVER_OUTPUT)).split(listing)[-1]):
                return True
        return False
    finally:
        compiler.close()


def group_size(text):
    return 16 * int(re.search(r'local_size_x = (\d+)', text)[1])


@pytest.mark.parametrize('read', [r'cmps\S+ hr\d+\.[xyzw], [^\n]*c<a0\.x', r' (r\d+\.[xyzw]), r<a0\.x.*cmps[^\n]*\1'],
                         ids=['uniform', 'array'])
def test_an_indexed_compare_outlives_its_address(read, tmp_path):
    assert reaches('a630', 'indexed_conditions', tmp_path,
                   lambda _, __, code: re.search(rf'(?s){read}.*{BRANCH}.*mova.*{BRANCH}', code))


def test_conditions_outnumber_the_predicates(tmp_path):
    """A compare is repeated only where its predicate was taken for another."""
    def is_repeated(text, _, code):
        compares = re.findall(r'(cmps\S+) p0\.[xyzw], (.*)', code)
        return 'p0.w' in code and len(set(compares)) < len(compares)
    assert reaches('a630', 'many_conditions', tmp_path, is_repeated)


@pytest.mark.parametrize('target, group_vectors', [('a530', 3072), ('a630', 12288), ('a660', 8192)])
def test_a_group_with_a_barrier_takes_all_its_registers(target, group_vectors, tmp_path):
    assert reaches(target, 'barrier_at_budget', tmp_path, lambda text, statistics, code:
                   re.search(r'\bbar\b', code) and statistics['full'] == group_vectors // group_size(text))


@pytest.mark.parametrize('target, shape, figure, least', [
    ('a630', 'full_file', 'full', 44), ('a530', 'full_file', 'full', 44),
    ('v3d71', 'full_file', 'spills', 1), ('v3d42', 'barrier_at_budget', 'max-temps', 58)])
def test_the_file_is_filled(target, shape, figure, least, tmp_path):
    assert reaches(target, shape, tmp_path, lambda _, statistics, __: statistics[figure] >= least)


@pytest.mark.parametrize('shape', ['same_test_twice', 'short_last_read'])
def test_the_optimiser_takes_away_a_value_that_the_source_gave(shape, tmp_path):
    def is_undefined(text, _, nir):
        undefined = re.findall(r'(%\d+) = undefined', nir)
        return not re.search(r'carried\d+;', text) and any(re.search(rf'phi .*{name}\b', nir) for name in undefined)
    assert reaches('a630', shape, tmp_path, is_undefined, 'NIR (final form)')


def test_turnip_has_every_shape():
    language = dialect.for_target('a750', vulkan=True)
    assert all(next(texts(language, shape.write.__name__)) for shape in shapes.SHAPES)
