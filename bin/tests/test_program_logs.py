# SPDX-License-Identifier: MIT
"""`compare` for a program: how two runs become two logs, and what it refuses. test_programs.py runs real ones."""
from collections import Counter
from pathlib import Path

import pytest

from command import mesa_sched
from mesa_sched.base import child, targets
from mesa_sched.measure import capture, comparison, log, program_logs
from mesa_sched.measure.worker import Event


def shader(cycles):
    return f'MESA_SHADER_FRAGMENT shader: {cycles} inst, 4 threads, {cycles} inst-and-stalls'


def recording(*calls, **fields):
    """Each call is its shaders' name, its state and their cycles."""
    seen, result = Counter(), capture.Recording(**fields)
    for name, state, cycles in calls:
        result.calls[capture.Call(name, state, seen[name, state])] = [shader(cycles)]
        seen[name, state] += 1
    return result


def logs(before, after):
    headers = [{'target': 'v3d71'}] * 2
    assert not program_logs.lines(before, after, True, headers, Path('game'))
    return [log.parse('', lines) for lines in program_logs.lines(before, after, False, headers, Path('game'))]


def cycles(one):
    return [(key.path, key.variant, row['inst']) for key, row in one.shaders.items()]


def test_variants_meet_by_their_state_and_what_one_run_alone_compiled_is_left_out():
    before = recording(('a', 'blend', 100), ('a', 'plain', 10), ('late', '', 7), status=None)
    after = recording(('a', 'plain', 9), ('a', 'blend', 90), status=None)
    old, new = logs(before, after)
    assert cycles(old) == [('game/a', 0, 100), ('game/a', 1, 10)]
    assert cycles(new) == [('game/a', 0, 90), ('game/a', 1, 9)]
    assert not comparison.compare(old, new).failures
    assert program_logs.remarks(before, after) == [
        '1 of the 3 calls that compiled under stock were not made in the other run, and are left out.',
        'The program was stopped at the time limit (--seconds).']


def test_a_program_linked_twice_counts_once_unless_either_side_tells_the_two_apart():
    old, new = logs(recording(*[('a', '', 10)] * 3), recording(('a', '', 9), ('a', '', 9), ('a', '', 20)))
    assert [row[2] for row in cycles(old)] == [10, 10] and [row[2] for row in cycles(new)] == [9, 20]


def test_both_sides_weigh_by_stocks_draws_which_the_variants_share():
    calls = ('a', '1', 10), ('a', '2', 20), ('unused', '', 30)
    old, new = logs(recording(*calls, draws=Counter(a=100)), recording(*calls, draws=Counter(a=7, unused=1)))
    assert old.weights == new.weights == {'game/a': 50, 'game/unused': 0}
    assert not logs(recording(*calls), recording(*calls))[1].weights


@pytest.mark.parametrize('ending', [{'status': 1}, {'status': -11, 'faults': [Event(log.CRASHED, 'fault')]}])
def test_a_program_that_dies_under_ours_alone_fails_the_comparison(ending):
    call = 'a', '', 10
    assert comparison.compare(*logs(recording(call), recording(call, **ending))).failures == ['1 crashed']
    assert not comparison.compare(*logs(recording(call, **ending), recording(call, **ending))).failures


def test_so_does_one_that_dies_in_its_first_compile():
    after = recording(status=-11, faults=[Event(log.CRASHED, 'fault')])
    assert '1 crashed' in comparison.compare(*logs(recording(('a', '', 10)), after)).failures


def test_the_drivers_own_shaders_are_left_out_but_not_their_failed_proofs(tmp_path):
    (tmp_path / '7.log').write_text(f'mesa-sched fell back: qpu: rule stage=fs\n\x1emessage {shader(5)}\n\x1edone \n'
                                    f'[scene]\x1emessage {shader(6)}\n\x1edone abc 1\ngoodbye\n')
    (tmp_path / 'abc.draws').write_bytes((3).to_bytes(8, 'little'))
    found = capture.read(tmp_path, targets.lookup('pi5'), [child.Ending(0, '')])
    assert found.calls == {('abc', '1', 0): [shader(6)]} and found.draws == {'abc': 3}
    assert found.faults == [(log.FELL_BACK, 'qpu: rule stage=fs')] and found.last_words == ['goodbye']


@pytest.mark.parametrize('words, cause', [
    (['--', 'no-such-game'], 'no-such-game is neither a program nor a file'),
    (['absent.trace'], 'absent.trace: no such file'), (['a.trace', '.'], 'give traces or ., not both'),
    (['.', '--', 'false'], 'give shader files or a program'), (['--seconds=3', '.'], 'are for a program'),
    (['--shard=1/2', 'a.trace'], '--shard is for shader files'), (['-DA', '--', 'false'], '-D is for shader files'),
    (['--', 'a.hlsl'], 'a.hlsl is HLSL'), (['--', 'true'], 'true: no .shader_test'),
    (['--vulkan', '--target=a530', '--', 'false'], 'has no Vulkan driver')])
def test_bad_input_is_named_before_any_build(tmp_path, words, cause):
    (tmp_path / 'a.trace').touch()
    (tmp_path / 'a.hlsl').touch()
    (tmp_path / 'true').mkdir()
    run = mesa_sched('compare', *words, cwd=tmp_path)
    assert run.returncode == 2 and cause in run.stderr and 'building' not in run.stderr, run.stderr
