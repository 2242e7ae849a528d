# SPDX-License-Identifier: MIT
"""What the command leaves behind when a signal or a full disk stops it, and what it lets through to a terminal."""
import os
import select
import signal
import subprocess
import time

import pytest

import sample_logs
from command import mesa_sched
from mesa_sched import build
from mesa_sched.base import paths

COMMAND = paths.ROOT / 'bin/mesa-sched'
ENDINGS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL]
SHADER = '[require]\nGLSL >= 1.10\n[fragment shader]\nvoid main() {\n   needed;\n   second;\n   first;\n}\n'
# Out of its parent's session and deaf to SIGTERM, so that only its ancestry gives it away.
STICK = '''setsid sh -c 'trap "" TERM; echo $$ >"$0"/new && mv "$0"/new "$0"/pid; exec sleep 60' "$PLACE" & wait'''


def script(path, text):
    path.write_text(f'#!/bin/sh\n{text}\n')
    path.chmod(0o755)


def stop_when_stuck(directory, words, number, **variables):
    """Signals the command's process group once STICK runs, and waits for that to end too."""
    (directory / 'tmp').mkdir()
    with subprocess.Popen([COMMAND, *words], cwd=directory, start_new_session=True, stderr=subprocess.DEVNULL,
                          env={**os.environ, 'PLACE': directory, 'TMPDIR': directory / 'tmp', **variables},
                          preexec_fn=lambda: [signal.signal(one, signal.SIG_DFL) for one in ENDINGS[:3]]) as command:
        while not (directory / 'pid').exists():
            assert command.poll() is None
            time.sleep(0.02)
        stuck = os.pidfd_open(int((directory / 'pid').read_text()))
        os.killpg(command.pid, number)
    assert select.select([stuck], [], [], 20)[0]
    if number != signal.SIGKILL:
        assert command.returncode == 128 + number and not any((directory / 'tmp').iterdir())


@pytest.mark.parametrize('number', ENDINGS, ids=lambda number: number.name)
def test_what_bisect_started_ends_with_it(tmp_path, number):
    stop_when_stuck(tmp_path, ['bisect', '--', 'sh', '-c', STICK], number)


def test_a_linter_ends_with_the_command(tmp_path):
    script(tmp_path / 'clang-format', STICK)
    stop_when_stuck(tmp_path, ['test', '--only', 'lint', '--match', 'clang-format'], signal.SIGTERM,
                    PATH=f'{tmp_path}:{os.environ["PATH"]}')


@pytest.mark.parametrize('number', [signal.SIGINT, signal.SIGKILL], ids=lambda number: number.name)
def test_reduce_keeps_its_best_result_and_starts_from_it(tmp_path, number):
    (tmp_path / 'one').write_text(SHADER)
    # It sticks as soon as one smaller file has been accepted.
    script(tmp_path / 'judge', f'''grep -q needed "$1" || exit 0
[ "$MESA_SCHED_POLICY" = stock ] && exit 3
if [ -e smaller ]; then {STICK}; fi
grep -q first "$1" || touch smaller
exit 3''')
    words = ['reduce', 'one', '-o', 'small', '--', './judge']
    stop_when_stuck(tmp_path, words, number)
    best = (tmp_path / 'small').read_text()
    assert 'needed' in best and 'first' not in best

    # From the original, this judge would let nothing go.
    script(tmp_path / 'judge', 'cmp -s "$1" one && exit 3; grep -q first "$1" || ! grep -q needed "$1" || exit 3')
    (tmp_path / 'small').write_text(best.replace('needed', 'needed_and_marked'))
    run = mesa_sched(*words, cwd=tmp_path)
    assert run.returncode == 0 and 'carrying on from small' in run.stderr
    assert 'needed_and_marked' in (tmp_path / 'small').read_text()


def test_reduce_overwrites_no_other_result(tmp_path):
    (tmp_path / 'one').write_text(SHADER)
    (tmp_path / 'small').write_text(other := SHADER.replace('needed', 'other'))
    run = mesa_sched('reduce', 'one', '-o', 'small', '--', 'sh', '-c', '! grep -q needed "$0"', cwd=tmp_path)
    assert run.returncode == 2 and 'small exists' in run.stderr and (tmp_path / 'small').read_text() == other


@pytest.mark.parametrize('words, path', [
    (['fuzz', '--target', 'a630', '--count', '1', '--write', 'out'], 'out/a630/0.shader_test'),
    (['fuzz', '--stress', '--write', 'out'], 'out/'), (['reduce', 'one', '--', 'false'], 'mesa-sched-reduce-')])
def test_a_full_disk_is_named_and_no_part_of_a_file_is_left(tmp_path, words, path):
    (tmp_path / 'one').write_text(SHADER)
    run = subprocess.run(['prlimit', '--fsize=16', COMMAND, *words], cwd=tmp_path, capture_output=True, text=True,
                         env={**os.environ, 'PYTHONDONTWRITEBYTECODE': '1'})
    assert run.returncode == 2 and 'cannot write' in run.stderr and path in run.stderr
    assert [file.name for file in tmp_path.rglob('*') if file.is_file()] == ['one']


NAME = 'a\x1b]0;title\x07\x9b2J\x08'


@pytest.mark.parametrize('words', [
    ['report', NAME, NAME], ['report', '--full', 'before.log', 'after.log'], ['man', NAME], ['verify', NAME],
    ['reduce', NAME, '--', 'false'], ['bisect', '--', NAME],
    ['run', '--debug', '--target', 'a630', f'{NAME}.shader_test']], ids=lambda words: words[0])
def test_control_characters_in_a_name_are_escaped(tmp_path, words):
    (tmp_path / f'{NAME}.shader_test').write_text(SHADER)
    for name, count in (('before', 10), ('after', 20)):
        (tmp_path / f'{name}.log').write_text(sample_logs.shader('mali', NAME, 'MESA_SHADER_VERTEX', count) +
                                              '\nThread 0 took 1.0 seconds and compiled 1 shaders\n')
    run = mesa_sched(*words, cwd=tmp_path)
    assert r'a\x1b]0;title\x07\x9b2J\x08' in run.stdout + run.stderr
    assert (run.stdout + run.stderr).replace('\n', '').isprintable()


def test_the_runner_escapes_them_too(tmp_path):
    (tmp_path / f'{NAME}.shader_test').write_text(SHADER)
    run = mesa_sched('env', '--debug', '--target', 'a630', '--', build.ensure_tool('mesa-sched-runner'), tmp_path)
    assert r'a\x1b]0;title\x07\x9b2J\x08.shader_test - failed' in run.stdout
