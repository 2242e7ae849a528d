# SPDX-License-Identifier: MIT
"""The QPU and NIR checkers on real shaders, in the debug build."""
import os
import subprocess

import pytest

from mesa_sched import paths

TARGETS = ('v3d42', 'v3d71')
SHADERS = [paths.ROOT / 'shaders' / f'{name}.shader_test' for name in (
    'compute/luminance-histogram', 'lighting/cascaded-shadows', 'skinning/matrix-palette', 'ui/distance-field-text',
    'world/wireframe-geometry')]


def run(target, policy, *options):
    """A debug build checks without being asked."""
    env = {name: value for name, value in os.environ.items() if name != 'MESA_SCHED_DEBUG'}
    result = subprocess.run(
        [paths.ROOT / 'bin/mesa-sched', 'run', '--debug', '--jobs=1', f'--target={target}', *options, *SHADERS],
        env=env | {'MESA_SCHED_POLICY': policy}, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return result.returncode, result.stdout


def assert_accepted(status, output):
    assert status == 0, output
    assert f'from {len(SHADERS)} of {len(SHADERS)} files' in output


@pytest.mark.parametrize('target', TARGETS)
@pytest.mark.parametrize('policy', ['best', 'random:1'])
def test_our_schedules_pass(target, policy):
    assert_accepted(*run(target, policy))


@pytest.mark.parametrize('target', TARGETS)
@pytest.mark.parametrize('name', ['qpu', 'nir'])
def test_the_illegal_policy_is_caught(target, name):
    status, output = run(target, f'{name}=illegal')
    assert status != 0
    assert f'sched check failed: {name}: ' in output, output


@pytest.mark.parametrize('target', TARGETS)
def test_stock_schedules_pass(target):
    assert_accepted(*run(target, 'best', '--checked-stock'))
