# SPDX-License-Identifier: MIT
"""Shaders on which our elk code was once worse than Mesa's, against the policy `stock` in the debug build."""
import re

import pytest

from command import mesa_sched
from mesa_sched import build
from mesa_sched.base import paths
from mesa_sched.generator import stress

pytestmark = pytest.mark.skipif(not build.Flavour().has_crocus, reason='this release is built without crocus')

REGRESSIONS = paths.ROOT / 'bin/tests/inputs/regressions'


def programs(shader, policy):
    """The cycles, and the spills and fills, by SIMD width."""
    run = mesa_sched('run', '--debug', '--jobs=1', '--target=hsw', shader, MESA_SCHED_POLICY=policy)
    assert run.returncode == 0, run.stderr
    found = re.findall(r'SIMD(\d+) shader: .* (\d+) cycles, (\d+):(\d+) spills', run.stdout)
    assert found, run.stdout
    return {int(width): (int(cycles), int(spills) + int(fills)) for width, cycles, spills, fills in found}


def throughput(widths):
    return max(width / cycles for width, (cycles, _) in widths.items())


@pytest.mark.parametrize('name', ['elk-dot-loop', 'elk-pointwise-simd32-lost', 'elk-convolution-time'])
def test_the_best_width_is_faster_than_stocks(name):
    ours, stock = (programs(REGRESSIONS / f'{name}.shader_test', policy) for policy in ('best', 'stock'))
    assert throughput(ours) > throughput(stock)


def test_values_are_sunk_only_once_simd16_has_failed():
    assert 16 in programs(REGRESSIONS / 'elk-lost-simd16.shader_test', 'best')


def test_an_order_that_colouring_fragments_is_packed():
    ours, stock = (programs(REGRESSIONS / 'elk-fragmented.shader_test', policy) for policy in ('best', 'stock'))
    assert (16 in ours, 16 in stock) == (True, False)


@pytest.mark.parametrize('name', ['elk-spill-cost', 'elk-spilled-lookups'])
def test_a_shader_that_spills_still_overlaps_its_lookups(name):
    ours, stock = (programs(REGRESSIONS / f'{name}.shader_test', policy)[8] for policy in ('best', 'stock'))
    assert ours[1] > 0 and ours[0] < stock[0]


def test_simd32_is_not_compiled_once_simd16_has_filled_the_registers():
    def calls(**variables):
        run = mesa_sched('run', '--debug', '--jobs=1', '--target=hsw', REGRESSIONS / 'elk-convolution-time.shader_test',
                         MESA_SCHED_DEBUG='stats', **variables)
        return run.stdout.count('pass=elk')

    assert 0 < calls() < calls(INTEL_DEBUG='do32')


@pytest.mark.parametrize('platform, is_stocks', [('bdw', True), ('chv', True), ('hsw', False)])
def test_gen8_is_left_to_mesas_scheduler(platform, is_stocks, tmp_path):
    (tmp_path / 'spills.shader_test').write_text(stress.render(stress.shared_weights, 1))
    shaders = [tmp_path, *REGRESSIONS.glob('elk-*')]

    def code(policy):
        run = mesa_sched('env', '--debug', '--target=hsw', '--', 'env', f'INTEL_STUB_GPU_PLATFORM={platform}',
                         'CROCUS_GEN8=1', 'INTEL_DEBUG=fs,cs', build.ensure_tool('mesa-sched-runner'), *shaders,
                         MESA_SCHED_POLICY=policy)
        assert run.returncode == 0 and 'SIMD16 shader' in run.stdout, run.stderr
        return re.findall(r'.* shader: .*', run.stdout), re.findall(r'.*\{ align.*', run.stderr)

    assert (code('best') == code('stock')) == is_stocks


def test_spilling_in_batches_needs_a_third_of_stocks_messages(tmp_path):
    shader = tmp_path / 'weights.shader_test'
    shader.write_text(stress.render(stress.shared_weights, 1))
    ours, stock = (programs(shader, policy)[8][1] for policy in ('best', 'stock'))
    assert 0 < 3 * ours < stock
