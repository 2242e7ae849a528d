# SPDX-License-Identifier: MIT
"""V3D's proof against faults that are planted in real shaders' final code. See docs/checker-v3d.md."""
import re
import subprocess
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
