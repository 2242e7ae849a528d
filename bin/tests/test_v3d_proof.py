# SPDX-License-Identifier: MIT
"""V3D's proof against faults that are planted in real shaders' final code. See docs/checker-v3d.md."""
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from mesa_sched import build
from mesa_sched.base import paths
from mesa_sched.build import environment

HAZARDS = Path(__file__).parent / 'inputs/hazards'
SHADERS = [paths.SHADERS, HAZARDS / 'spills-in-divergent-flow.shader_test']
FLAVOUR = build.Flavour(debug=True)
PLANTER = 'src/broadcom/compiler/check/tests/sched_qpu_plant'


@pytest.fixture(scope='module')
def planter():
    build.ensure(FLAVOUR)
    with paths.locked(FLAVOUR.tree):
        build.prepare_tree(FLAVOUR)
        build.ninja(FLAVOUR.tree, FLAVOUR.build_dir, [PLANTER])
    return FLAVOUR.build_dir / PLANTER


@pytest.mark.parametrize('target', ['v3d42', 'v3d71'])
def test_every_planted_fault_that_changes_a_result_is_caught(target, planter, tmp_path):
    programs = tmp_path / 'programs'
    variables = {'MESA_SCHED_QPU_PROGRAMS': str(programs), 'MESA_SHADER_CACHE_DISABLE': 'true'}
    subprocess.run([build.ensure_tool('mesa-sched-runner'), '--threads', '1', *SHADERS], check=True,
                   capture_output=True, env=environment.for_target(target, build.ensure(FLAVOUR)) | variables)

    run = subprocess.run([planter, programs, '800', '1'], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    harmful = {kind: int(count) for kind, count in re.findall(r'(\w+): (\d+) change a result, 0 missed', run.stdout)}
    assert harmful.keys() == {'source', 'destination', 'copy', 'fill', 'wait'}
    assert min(harmful.values()) >= 10, run.stdout


def test_faults_planted_in_control_flow_are_caught():
    variables = {'V3D_PLANT_FLOW_FAULTS': 'true', 'MESA_SHADER_CACHE_DISABLE': 'true'}
    run = subprocess.run([build.ensure_tool('mesa-sched-runner'), '--threads', '1', *SHADERS], check=True, text=True,
                         capture_output=True, env=environment.for_target('v3d71', build.ensure(FLAVOUR)) | variables)
    planted = Counter(re.findall(r'planted (\S+): (\S+)', run.stdout + run.stderr))

    assert {rule for _, rule in planted} >= {f'flow-{name}' for name in
                                             ('path', 'lost', 'clobber', 'idle', 'mask', 'condition', 'hang')}
    assert not planted['inverted-guard', 'ok']
    # Some change nothing, as where no lane is idle, or the register or the mask is not read again.
    for kind in ('inverted-branch', 'unguarded', 'wrong-mask', 'wrong-update'):
        assert 2 * planted[kind, 'ok'] < sum(count for (other, _), count in planted.items() if other == kind), planted
