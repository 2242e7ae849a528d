# SPDX-License-Identifier: MIT
"""test_v3d_loops.py, for what only v3dv takes."""
from pathlib import Path

import pytest

from command import mesa_sched
from mesa_sched.base import paths
from mesa_sched.measure import log

pytestmark = pytest.mark.parametrize('target', ['v3d42', 'v3d71'])

INPUTS = Path(__file__).parent / 'inputs'


def figures(target, path, policy='best'):
    run = mesa_sched('run', '--debug', '--vulkan', '--figures', '--jobs=1', f'--target={target}', path,
                     MESA_SCHED_POLICY=policy)
    assert run.returncode == 0, run.stderr
    (values,) = log.parse(policy, run.stdout.splitlines()).shaders.values()
    return values


def ratio(target, name, figure):
    ours, stock = (figures(target, INPUTS / name, policy)[figure] for policy in ('best', 'stock'))
    return ours / stock


def test_a_trip_that_each_pixel_leaves_at_its_own_time_is_short(target):
    values = figures(target, INPUTS / 'loops/escape-time.frag')
    assert 0 < (values['loop-cycles'] - values['inst-and-stalls']) / 9 <= 12


def test_an_array_that_a_short_loop_indexes_stays_in_registers(target):
    assert figures(target, INPUTS / 'loops/pointwise-convolution.comp')['lookups'] == 8 + 4
    assert ratio(target, 'loops/pointwise-convolution.comp', 'thread-switches') <= 1 / 3


def test_arrays_that_do_not_fit_cost_no_unrolling(target):
    assert ratio(target, 'misjudged/fft-unrolled.comp', 'run-issue') <= 0.6


def test_halves_are_joined_only_where_they_are_known_to_share_a_word(target):
    assert figures(target, paths.SHADERS / 'kernels/half-product.shader_test')['lookups'] == 5 + 4
    assert figures(target, INPUTS / 'loops/half-matvec.comp')['lookups'] == 16 + 4 + 1


def test_no_fragment_shader_holds_the_lock_for_most_of_its_length(target):
    run = mesa_sched('run', '--debug', '--vulkan', '--figures', '--jobs=1', f'--target={target}',
                     paths.SHADERS / 'lighting/metallic-roughness.shader_test')
    assert run.returncode == 0, run.stderr
    assert 0 < max(values['after-lock'] for values in log.parse('ours', run.stdout.splitlines()).shaders.values()) < 120
