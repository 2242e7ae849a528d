# SPDX-License-Identifier: MIT
"""Scheduled NIR, executed on softpipe."""
import re
from pathlib import Path

from command import mesa_sched
from mesa_sched.selftest import piglit

# About a minute of CPU time.
EVERY = 6

GREEN = '''[require]
GLSL >= 1.10
[vertex shader passthrough]
[fragment shader]
uniform vec4 a;
void main()
{
   vec4 v = a;
   for (int i = 0; i < 24; i++)
      v = max(v * a, v.wzyx * a.x);
   gl_FragColor = v;
}
[test]
uniform vec4 a 0 1 0 1
draw rect -1 -1 2 2
probe all rgba 0 1 0 1
'''


def test_a_sample_gives_the_same_results_when_scheduled():
    run = mesa_sched('piglit', '--every', str(EVERY))
    assert run.returncode == 0, run.stdout + run.stderr
    passed = int(re.search(r'^unscheduled: (\d+) pass', run.stdout, re.M)[1])
    assert passed > 1700 / EVERY
    for policy in ('best', 'min-pressure', 'random'):
        assert re.search(rf'^{policy}: {passed} pass.*; [1-9]\d* blocks scheduled; 0 results differ', run.stdout, re.M)


def test_a_changed_result_is_reported_and_the_tests_after_it_still_run(tmp_path):
    for name in 'ab':
        (tmp_path / f'{name}.shader_test').write_text(GREEN)
    run = mesa_sched('piglit', '--policy', 'illegal', tmp_path)
    assert run.returncode == 1
    assert 'unscheduled: 2 pass' in run.stdout
    assert run.stdout.count('pass became crash') == 2


def test_pixels_are_really_probed_and_a_run_without_a_pass_is_an_error(tmp_path):
    (tmp_path / 'red.shader_test').write_text(GREEN.replace('rgba 0 1', 'rgba 1 0'))
    run = mesa_sched('piglit', tmp_path)
    assert run.returncode == 2
    assert 'unscheduled: 1 fail' in run.stdout
    assert 'Observed: 0 255 0 255' in run.stderr or 'Observed: 0.000000 1.000000' in run.stderr


def test_the_printed_directory_holds_the_tests():
    assert len(list(Path(mesa_sched('piglit', '--print-directory').stdout.strip()).rglob('*.shader_test'))) > 2000


def test_the_test_that_ends_a_process_gets_its_last_words():
    first = 'PIGLIT TEST: 1 - a\nPIGLIT: {"subtest": {"a" : "pass"}}\nPIGLIT TEST: 2 - b\n'
    for ending, status in [('PIGLIT: {"result": "skip" }\n', 'skip'), ('Assertion failed\n', 'crash')]:
        assert [result.status for result in piglit.split_output(first + ending, 3, 'crash')] == ['pass', status]
    assert len(piglit.split_output(first, 1, 'crash')) == 1
