# SPDX-License-Identifier: MIT
"""What `report` and `compare` leave on a terminal."""
import json
import re

import pytest

import sample_logs
from command import mesa_sched
from mesa_sched.base import paths, targets
from terminal import on_terminal

COMMAND = paths.ROOT / 'bin/mesa-sched'
GPUS = ('Raspberry Pi 4', 'Raspberry Pi 5', 'Adreno 630', 'Adreno 750', 'Mali-400', 'Intel Haswell')


def fits(output, rows=24, columns=80):
    """With a line for the prompt."""
    lines = output.splitlines()
    return len(lines) < rows and max(map(len, lines)) <= columns


def test_six_targets_fit_one_screen(tmp_path):
    status, output = on_terminal([COMMAND, 'report', *sample_logs.write(tmp_path, targets.DEFAULT)])
    assert status == 0 and fits(output), output
    assert 'Lower is better' in output and '--full' in output
    assert all(re.search(rf'^{gpu} .* [-+]\d+\.\d% ', output, re.M) for gpu in GPUS)
    assert re.search(r'^Mali-400 +60,200 +55,250 +-8\.2% +- +2 +2 +-50%$', output, re.M)
    assert re.search(r'^Worst shader.*\n  Raspberry Pi 5 +\+50\.0%  sky/1.shader_test VERTEX_BIN #1$', output, re.M)
    assert re.search(r'^VERTEX_BIN.*: A vertex shader cut down', output, re.M) and '\n#N: ' in output


def test_a_larger_terminal_shows_every_worst_shader_and_the_narrowed_program(tmp_path):
    _, output = on_terminal([COMMAND, 'report', *sample_logs.write(tmp_path, targets.DEFAULT)], rows=50, columns=100)
    assert fits(output, 50, 100) and output.count('+50.0%') == len(GPUS)
    assert 'Intel Haswell: 1 narrowed, and not counted as lost shaders: Mesa dropped a SIMD32 program' in output


@pytest.mark.parametrize('names', [['a630'], targets.DEFAULT])
def test_failures_fit_too_and_come_last(tmp_path, names):
    sides = sample_logs.write(tmp_path, names, applications=['long\x07' * 30, 'b'], worst=10 ** 4, failing=40)
    status, output = on_terminal([COMMAND, 'report', *sides])
    assert status == 1 and fits(output) and '\x07' not in output, output
    assert re.search(r'Adreno 630: sky/bad0.shader_test: crashed: Aborted', output) and 'Worst shader' in output
    assert re.fullmatch(r'FAILED .*a630.*: 40 lost; 40 crashed', output.splitlines()[-1])


@pytest.mark.parametrize('options', [['--full'], ['--top', '2'], ['--top', '0'], ['--json']])
def test_these_options_print_what_a_pipe_gets(tmp_path, options):
    sides = sample_logs.write(tmp_path, ['v3d42'])
    piped = mesa_sched('report', *sides, *(option for option in options if option != '--full')).stdout
    assert on_terminal([COMMAND, 'report', *sides, *options]) == (0, piped)
    assert json.loads(piped) if options == ['--json'] else 'Totals' in piped


def test_a_file_that_does_not_compile_gets_its_reason(tmp_path):
    (tmp_path / 'one.log').write_text('a.shader_test - failed: 0:3(1): error: syntax error\nThread 0 took 1 seconds\n')
    status, output = on_terminal([COMMAND, 'report', tmp_path / 'one.log', tmp_path / 'one.log'])
    assert status == 1 and 'failed: syntax error' in output and 'neither side compiled a shader' in output


def test_every_report_says_what_neither_side_compiled_and_what_was_remarked_on(tmp_path):
    lines = ['a.frag - skipped: needs GLSL 4.50', 'b.frag - skipped: needs GLSL 4.50', 'c.frag - timed out: over 1 s',
             'd.frag - FRAG shader: 5 inst', 'd.frag - remark: it is odd', 'Thread 0 took 1 seconds']
    (log := tmp_path / 'one.log').write_text('\n'.join(lines))
    piped = mesa_sched('report', log, log, '--html', tmp_path / 'page.html').stdout
    for text in (piped.partition('\n\n')[0], on_terminal([COMMAND, 'report', log, log])[1],
                 (tmp_path / 'page.html').read_text()):
        assert ': 3 (2 skipped: needs GLSL 4.50; 1 timed out: over 1 s)' in ' '.join(text.split())
        assert 'In 1 file, it is odd.' in text
    output = on_terminal([COMMAND, 'report', *sample_logs.write(tmp_path, targets.DEFAULT, failing=40)])[1]
    assert 'Files not compiled on 6 GPUs: 6 (6 skipped: needs GLSL 4.60)' in output


def test_compare_ends_with_the_screen(tmp_path):
    shader = paths.SHADERS / 'lighting/normal-map.shader_test'
    (tmp_path / 'stock.log').write_text(
        mesa_sched('run', '--debug', '--target', 'pi5', shader, MESA_SCHED_POLICY='stock').stdout)
    status, output = on_terminal([COMMAND, 'compare', '--debug', '--target', 'pi5', '--baseline',
                                  tmp_path / 'stock.log', shader])
    assert status == 0 and fits(output.rpartition('\r')[2]), output
    assert re.search(r'^Raspberry Pi 5 +\d+ +\d+ +[-+][\d.]+% +[-+]\d+% to [-+]\d+% ', output, re.M)
