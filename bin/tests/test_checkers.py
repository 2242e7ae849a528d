# SPDX-License-Identifier: MIT
"""The checkers inside the real drivers: they pass Mesa's schedules and catch broken ones."""
import re
from pathlib import Path

import pytest

from command import mesa_sched
from mesa_sched import build
from mesa_sched.base import paths

SHADERS = paths.SHADERS
HAZARDS = Path(__file__).parent / 'inputs/hazards'
FLAVOUR = build.Flavour()


def compile_shaders(target, path, *options, **variables):
    """A debug build checks without being asked."""
    return mesa_sched('run', '--debug', '--target', target, *options, path, MESA_SCHED_DEBUG='', **variables)


def assert_passes(run):
    assert run.returncode == 0, run.stderr
    assert int(re.search(r'compiled (\d+) shaders', run.stdout)[1]) > 0


@pytest.mark.parametrize('name, target', [('nir', 'v3d42'), ('nir', 'v3d71'), ('qpu', 'v3d42'), ('qpu', 'v3d71'),
                                          ('ir3', 'a630'), ('ir3-post', 'a630'), ('gp', 'mali400'),
                                          *[('elk', 'hsw')] * FLAVOUR.has_crocus])
def test_the_illegal_policy_is_caught(name, target):
    run = compile_shaders(target, SHADERS / 'lighting', MESA_SCHED_POLICY=f'{name}=illegal')
    assert run.returncode != 0
    assert set(re.findall(r'sched check failed: ([\w-]+): ', run.stderr)) == {name.removesuffix('-post')}


@pytest.mark.parametrize('target', FLAVOUR.offered(['v3d42', 'v3d71', 'a307', 'a630', 'a750', 'mali400', 'ilk', 'hsw']))
def test_mesas_own_schedules_pass(target):
    assert_passes(compile_shaders(target, SHADERS, '--checked-stock'))


@pytest.mark.parametrize('policy', ['best', 'random'])
def test_forced_spilling_passes(policy):
    assert_passes(compile_shaders('a630', SHADERS, IR3_SHADER_DEBUG='spillall', MESA_SCHED_POLICY=policy))


@pytest.mark.parametrize('policy', ['best', 'random:1'])
@pytest.mark.parametrize('target', ['a307', 'a530'])
def test_a_lookup_leaves_the_other_register_file_its_delay(target, policy):
    assert_passes(compile_shaders(target, HAZARDS / 'half-beside-lookup.shader_test', MESA_SCHED_POLICY=policy))


@pytest.mark.parametrize('target', ['a660', 'a750'])
def test_a_mova_waits_for_the_scalar_alu_of_an_earlier_block(target):
    assert_passes(compile_shaders(target, HAZARDS / 'scalar-index-then-mova.shader_test'))


def test_a_fill_is_known_to_write_the_holes_of_its_vector():
    assert_passes(compile_shaders('a660', HAZARDS / 'reload-with-holes.shader_test', IR3_SHADER_DEBUG='spillall',
                                  MESA_SCHED_POLICY='random'))


@pytest.mark.parametrize('target', ['a530', 'a630', 'a750'])
def test_every_planted_fault_that_changes_an_adreno_result_is_caught(target):
    run = compile_shaders(target, SHADERS, HAZARDS / 'two-fills-in-one-store.shader_test', IR3_PLANT_FAULTS='6',
                          IR3_SHADER_DEBUG='spillall' * (target != 'a530'))
    assert_passes(run)
    harmful = re.findall(r'planted fault: (\w+) changed (\S+)', run.stderr)
    assert {kind for kind, _ in harmful} >= {'source', 'destination', 'copy', 'mova', 'wait'}
    assert len(harmful) > 200 and 'missed' not in {rule for _, rule in harmful}


@pytest.mark.parametrize('name, policy', [('gp-load-copy', 'stock'), ('gp-attribute-beside-register', 'best')])
def test_a_gp_load_reads_what_it_names(name, policy):
    assert_passes(compile_shaders('mali400', HAZARDS / f'{name}.shader_test', MESA_SCHED_POLICY=policy))


def test_an_indexed_constant_may_feed_a_lookup_on_a7xx(tmp_path):
    (tmp_path / 'lod.shader_test').write_text('''[require]
GLSL ES >= 3.00
[vertex shader]
#version 300 es
in vec4 p;
uniform vec4 table[8];
uniform sampler2D t;
void main() { gl_Position = textureLod(t, p.xy, table[int(p.z)].x); }
''')
    assert_passes(compile_shaders('a750', tmp_path))


@pytest.mark.skipif(not FLAVOUR.has_crocus, reason='this Mesa needs LLVM for crocus')
def test_elk_lifo_passes():
    assert_passes(compile_shaders('hsw', SHADERS, MESA_SCHED_POLICY='elk=lifo'))
