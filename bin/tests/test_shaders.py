# SPDX-License-Identifier: MIT
"""shaders/ on every target, under Mesa's validators and our checkers."""

import pytest

from command import mesa_sched
from mesa_sched import build
from mesa_sched.base import paths, targets
from mesa_sched.measure import log

# The files that each target has the features for. The others take all of them.
FILES_COMPILED = {'v3d42': 23, 'v3d71': 23, 'a307': 17, 'a420': 22, 'a530': 22, 'mali400': 13, 'ilk': 13, 'snb': 17}
if build.Flavour().release != '25.0.7':
    FILES_COMPILED['a420'] = 17


@pytest.mark.parametrize('policy', ['best', 'random'])
@pytest.mark.parametrize('target', build.Flavour().offered(targets.TESTED))
def test_every_shader_compiles(target, policy):
    run = mesa_sched('run', '--debug', '--target', target, paths.SHADERS, MESA_SCHED_POLICY=policy)
    assert run.returncode == 0, run.stderr
    result = log.parse(target, run.stdout.splitlines())

    # A random order may need more registers than the GPU has, which a back end is free to refuse.
    allowed = (log.SKIPPED, log.REJECTED) if policy == 'random' else (log.SKIPPED,)
    assert [problem for problem in result.problems if problem.kind not in allowed] == []
    assert len({key.path for key in result.shaders}) >= FILES_COMPILED.get(target, 24)
