# SPDX-License-Identifier: MIT
"""Shaders that try the edges of our V3D schedulers, against the policy `stock`."""
from pathlib import Path

import pytest

from command import mesa_sched
from mesa_sched.measure import log, matching

INPUTS = Path(__file__).parent / 'inputs'


def statistics(target, name, policy):
    run = mesa_sched('run', '--debug', '--figures', '--jobs=1', f'--target={target}', INPUTS / f'{name}.shader_test',
                     MESA_SCHED_POLICY=policy)
    assert run.returncode == 0, run.stderr
    return list(log.parse(policy, run.stdout.splitlines()).shaders.values())


@pytest.mark.parametrize('name', ['regressions/v3d71-sharpen-four', 'regressions/v3d71-tangent-frame'])
def test_no_stage_is_much_longer_and_the_program_is_no_longer(name):
    rises = [ours['inst-and-stalls'] - stock['inst-and-stalls']
             for ours, stock in zip(*(statistics('v3d71', name, policy) for policy in ('best', 'stock')), strict=True)]
    assert max(rises) <= matching.SMALLEST_WORST_RISE and sum(rises) <= 0


@pytest.mark.parametrize('target', ['v3d42', 'v3d71'])
def test_reading_an_attribute_straight_after_its_load_is_no_false_win(target):
    ours, stock = ([shader['inst-and-stalls'] + shader['early-vpm-reads']
                    for shader in statistics(target, 'hazards/ldvpm-then-read', policy)]
                   for policy in ('best', 'stock'))
    assert 0 < sum(ours) <= sum(stock)
