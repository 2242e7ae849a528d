# SPDX-License-Identifier: MIT
"""Valid shaders on which Mesa's compilers never finished, or crashed. See docs/mesa-fixes.md."""
import re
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
    ('v3d42', 'same-test-twice-es'), ('v3d71', 'same-test-twice-es'), ('snb', 'vote-for-equality'),
    ('a530', 'load-beside-store'), ('a530', 'mediump-index'), ('a750', 'mediump-index'),
    ('a630', 'mediump-interpolation'), ('a750', 'mediump-interpolation'), ('a750', 'element-as-lod'),
    ('hsw', 'halves-of-flat-inputs'), ('hsw', 'input-to-double'), ('v3d71', 'every-varying'),
])
def test_it_compiles(target, name):
    assert problems(target, INPUTS / f'{name}.shader_test') == []


def test_transform_feedback_from_an_array_of_blocks_is_a_link_error():
    problem, = problems('hsw', INPUTS / 'captured-block-array.shader_test')
    assert problem.startswith(log.FAILED) and 'aliasing' in problem


def test_an_allocator_that_cannot_spill_says_so():
    problem, = problems('ilk', INPUTS / 'ilk-hang.shader_test')
    assert problem.startswith(log.REJECTED) and 'Register spilling not supported with m14 used' in problem


@pytest.mark.parametrize('name', [
    'compiler/glsl/gl_nir_linker.c', 'broadcom/compiler/nir_to_vir.c', 'broadcom/compiler/vir.c',
    'freedreno/ir3/ir3_nir.c', 'freedreno/ir3/ir3_context.c', 'freedreno/ir3/ir3_compiler_nir.c',
    'gallium/drivers/lima/lima_program.c', 'intel/compiler/elk/elk_nir.c', 'intel/compiler/elk/elk_fs.cpp',
    'intel/compiler/elk/elk_vec4.cpp'])
def test_every_optimisation_loop_has_a_bound(name):
    """A later Mesa may bring a loop that the patch does not know."""
    build.ensure(FLAVOUR)
    text = (FLAVOUR.tree / 'src' / name).read_text()
    assert 'opt_loop_again(' in text
    assert re.findall(r'while \((?:progress|more_\w+|OPT)\b.*', text) == []
