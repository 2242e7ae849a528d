# SPDX-License-Identifier: MIT
"""Shaders of the kinds on which our Adreno schedulers can do worse than Mesa's, against the policy `stock`."""
from pathlib import Path

import pytest

from command import mesa_sched
from mesa_sched.base import paths
from mesa_sched.measure import log

REGRESSIONS = Path(__file__).parent / 'inputs/regressions'


def statistics(target, path, policy):
    run = mesa_sched('run', '--debug', '--jobs=1', f'--target={target}', path, MESA_SCHED_POLICY=policy)
    assert run.returncode == 0, run.stderr
    return list(log.parse(policy, run.stdout.splitlines()).shaders.values())


def cost(shader):
    return shader['inst'] + shader['sstall'] + shader['systall']


@pytest.mark.parametrize('target, path', [
    ('a630', REGRESSIONS / 'ir3-convolution-bias.shader_test'),
    ('a750', REGRESSIONS / 'ir3-wide-group-barrier.shader_test'),
    ('a530', REGRESSIONS / 'ir3-discard-chain.shader_test'),
    ('a630', REGRESSIONS / 'ir3-fewer-waves.shader_test'),
    ('a530', REGRESSIONS / 'a530-many-outputs.shader_test'),
    ('a420', REGRESSIONS / 'ir3-full-file-of-outputs.shader_test'),
    ('a630', REGRESSIONS / 'ir3-spill-cost.shader_test'),
    ('a750', REGRESSIONS / 'ir3-full-file-cost.shader_test'),
    ('a750', REGRESSIONS / 'ir3-starved.shader_test'),
    ('a630', paths.SHADERS / 'skinning/dual-quaternion.shader_test'),
], ids=lambda value: getattr(value, 'stem', value))
def test_is_not_much_slower_nor_starved_and_spills_no_more(target, path):
    stock, ours = statistics(target, path, 'stock'), statistics(target, path, 'best')
    assert len(ours) == len(stock) > 0
    for theirs, mine in zip(stock, ours):
        ratio, occupancy = cost(mine) / cost(theirs), mine['waves'] / theirs['waves']
        assert mine['stp'] + mine['ldp'] <= theirs['stp'] + theirs['ldp']
        assert ratio <= (occupancy ** 0.5 if occupancy < 1 else 1.05 * occupancy)


def test_hints_pass_over_values_that_the_shared_allocator_deleted():
    assert len(statistics('a750', REGRESSIONS / 'ir3-deleted-from-merge-set.shader_test', 'best')) >= 3


@pytest.mark.parametrize('uniforms', [1, 100], ids=['low', 'addressed-by-a1'])
def test_the_a750_reads_immediates_from_constants(tmp_path, uniforms):
    steps = ''.join(f'x = x * {n}.37 + u[{n * 5 % uniforms}].x * u[{uniforms - 1}].y;' for n in range(20))
    path = tmp_path / 'immediates.shader_test'
    path.write_text('[require]\nGLSL >= 1.30\n[fragment shader]\n#version 130\n'
                    f'uniform vec4 u[{uniforms}]; in float v; void main() {{ float x = v; {steps}'
                    f'gl_FragColor.x = x; }}\n')
    assert statistics('a750', path, 'best')[-1]['mov'] < 5
