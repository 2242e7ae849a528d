# SPDX-License-Identifier: MIT
"""Valid shaders on which Mesa's compilers never finished, or crashed. See docs/mesa-fixes.md."""
from pathlib import Path

import pytest

from mesa_sched import build
from mesa_sched.base import targets
from mesa_sched.measure import drivers, log, session
from mesa_sched.measure.worker import Limits

INPUTS = Path(__file__).parent / 'inputs/no-code'
FLAVOUR = build.Flavour(debug=True)
# Only to end a compile that would never end.
SETTINGS = session.Settings(limits=Limits(seconds=20))


def problems(target, file):
    if not FLAVOUR.offered([target]):
        pytest.skip('this build has no such driver')
    result, = session.compile_files(drivers.prepare(targets.lookup(target), FLAVOUR), [file], SETTINGS)
    assert result.messages
    return [text for text in result.messages if not log.parse_shader(text)]


@pytest.mark.parametrize('target, name', [
    ('v3d42', 'same-test-twice-es'), ('v3d71', 'same-test-twice-es'),
])
def test_it_compiles(target, name):
    assert problems(target, INPUTS / f'{name}.shader_test') == []


def test_an_allocator_that_cannot_spill_says_so():
    problem, = problems('ilk', INPUTS / 'ilk-hang.shader_test')
    assert problem.startswith(log.REJECTED) and 'Register spilling not supported with m14 used' in problem
