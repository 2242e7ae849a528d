# SPDX-License-Identifier: MIT
"""`bisect` and `reduce` on small cases. test_narrowing.py has the full-sized ones."""
import random
import re
import sys

import pytest

from command import mesa_sched
from mesa_sched import build, cli
from mesa_sched.base import paths
from mesa_sched.overlay import series
from mesa_sched.verify import bisection

HERE = paths.ROOT / 'bin/tests'
# Compiles every file, and fails if the driver says that `random` ordered one block of one of them.
FAULTY = '''
import os, subprocess, sys
from planted import is_ordered_at_random
runner, directory, victim, name, block = sys.argv[1:]
subprocess.run([runner, directory], check=True)
output = subprocess.run([runner, victim], env={**os.environ, 'MESA_SCHED_DEBUG': 'explain'}, capture_output=True)
sys.exit(is_ordered_at_random(output.stderr.decode(), 'FS', int(block), name))
'''


def bisect_planted_fault(directory, count, target, name):
    for number in range(count):
        (directory / f'{number}.shader_test').write_text(f'''[require]\nGLSL ES >= 1.00\n[fragment shader]
precision highp float; varying vec4 v; uniform sampler2D s;
void main() {{
   gl_FragColor = v * {number}.5;
   if (v.x < v.y) gl_FragColor += texture2D(s, v.xy * v.zw) * v.x;
}}\n''')
    victim = directory / f'{count * 2 // 3}.shader_test'
    runner = build.ensure_tool('mesa-sched-runner')
    run = mesa_sched('bisect', '--target', target, '--debug', '--', sys.executable, '-c', FAULTY, runner, directory,
                     victim, name, 1, MESA_SCHED_POLICY='random', PYTHONPATH=str(HERE))
    assert run.returncode == 0, run.stderr

    # Mesa names the sources that it dumps by the same hash.
    mesa_sched('env', '--target', target, '--debug', '--', runner, victim, MESA_SHADER_DUMP_PATH=str(directory))
    dumped, = directory.glob('FS_*.glsl')
    assert run.stdout.startswith(f'FS shader {dumped.stem[3:]}, pass {name}, block 1\n')
    return int(re.search(r'found in (\d+) runs', run.stdout)[1])


def test_bisect_finds_the_shader_the_pass_and_the_block(tmp_path):
    assert bisect_planted_fault(tmp_path, 4, 'a630', 'ir3-post') <= 15


@pytest.mark.parametrize('culprit', ['fixes/qpu-pack-low-half', 'fixes/ir3-jp-end', 'qpu-scheduler'])
def test_bisect_ends_at_a_patch(tmp_path, monkeypatch, capsys, culprit):
    """In place of each build, a list of the patches that it would have."""
    def ensure(flavour):
        (libdir := tmp_path / flavour.variant).mkdir(parents=True, exist_ok=True)
        commits = series.select(flavour.release, flavour.variant).commits
        (libdir / 'patches').write_text(''.join(f'{commit.name}\n' for commit in commits))
        return libdir

    monkeypatch.setattr(build, 'ensure', ensure)
    script = 'cd "$GBM_BACKENDS_PATH"; grep -q shim patches && ! grep -qx $0 patches'
    monkeypatch.setattr(sys, 'argv', ['mesa-sched', 'bisect', '--software', '--', 'sh', '-c', script, culprit])
    assert cli.main() == 0
    found = re.match(r'patch (\S+)\nfound in (\d+) runs', capsys.readouterr().out)
    assert found[1] == culprit and int(found[2]) <= 10


def search(shaders, needed, is_silent=False):
    """Against the documented meaning of the variables. The failure needs each (shader, pass, block) in `needed`."""
    def run(settings):
        low, high = (settings.get(name, '').ljust(64, pad) for name, pad in zip(bisection.SHADER_RANGE, '0f'))
        first, last = (int(settings.get(name, end)) for name, end in zip(bisection.BLOCK_RANGE, (0, 9999)))
        policy = settings[bisection.POLICY].split(',')
        failed = all(low <= shader <= high and not {'stock', f'{name}=stock'} & set(policy) and
                     (block is None or first <= block <= last) for shader, name, block in needed)
        return bisection.Trial(failed, '' if is_silent else ''.join(
            f'sched stats: pass={name} blocks=0 shader={shader} stage=FS ir_blocks=40\n'
            for shader in shaders for name in ('nir', 'qpu') if policy == ['stock']))

    bisector = bisection.Bisector(run, 'best')
    assert not bisector.fails({bisection.POLICY: 'stock'}) and bisector.fails({})
    return bisector.narrow()


def test_the_search_finds_any_fault_in_few_runs():
    rng = random.Random(1)
    shaders = sorted(rng.randbytes(32).hex() for _ in range(300))
    for shader in (shaders[0], shaders[-1], *rng.sample(shaders, 20)):
        name, block = rng.choice(['nir', 'qpu']), rng.choice([0, 39, None, rng.randrange(40)])
        found = search(shaders, [(shader, name, block)])
        assert (found.shaders, found.passes, found.blocks) == ([shader], [name], [block] * (block is not None))
        assert found.is_confirmed and found.runs <= 25

    found = search(shaders, [(shaders[7], 'nir', 3), (shaders[200], 'qpu', 31)])
    assert (found.shaders, found.passes, found.blocks) == ([shaders[7], shaders[200]], ['nir', 'qpu'], [3, 31])
    found = search(shaders, [(shaders[99], 'elk', 17)], is_silent=True)
    assert (found.shaders, found.passes, found.blocks) == ([shaders[99][:6]], ['elk'], [17])


@pytest.mark.parametrize('script, status, cause', [
    ('echo it broke; false', 2, "fails with Mesa's own schedulers too\n   it broke"),
    ('echo mesa-sched fell back:', 2, 'fails: a shader fell back'), ('true', 2, 'passes with our schedulers'),
    ('[ $MESA_SCHED_POLICY = stock ] || ! mkdir once', 1, 'comes and goes')])
def test_bisect_says_when_there_is_nothing_to_find(tmp_path, script, status, cause):
    run = mesa_sched('bisect', '--', 'sh', '-c', script, cwd=tmp_path)
    assert run.returncode == status and cause in run.stdout + run.stderr


def test_bisect_takes_a_hang_for_a_failure():
    run = mesa_sched('bisect', '--time-limit', '0.2', '--', 'sleep', '600')
    assert run.returncode == 2 and 'fails: out of time' in run.stderr


def test_reduce_keeps_the_failure_and_runs_no_word_as_shell(tmp_path):
    name, word = "it's $(touch hit) `touch hit`.shader_test", '"; touch hit; $HOME \\ *'
    text = ('\ufeff[require]\r\nGLSL >= 1.10\r\n[vertex shader]\r\nvoid main() {\r\n   spare;\r\n}\r\n'
            '[fragment shader]\r\nvoid main() {\r\n   spare;\r\n   needed;\r\n}\r\n').encode()
    (tmp_path / name).write_bytes(text)
    (tmp_path / 'judge').write_text('#!/bin/sh\n[ "$1" = "$WORD" ] && grep -q needed "$2" && echo "$1" && exit 3\n')
    (tmp_path / 'judge').chmod(0o755)
    run = mesa_sched('reduce', name, '-o', 'small', '--match', word, '--', './judge', word, name, cwd=tmp_path,
                     WORD=word)
    assert run.returncode == 0, run.stderr
    small = (tmp_path / 'small').read_text()
    assert small.startswith('[require]\nGLSL >= 1.10\n') and 'needed' in small and 'spare' not in small
    assert sorted(path.name for path in tmp_path.iterdir()) == [name, 'judge', 'small']
    assert (tmp_path / name).read_bytes() == text


@pytest.mark.parametrize('words, cause', [
    (['absent', '--', 'false'], 'absent: no such file'), (['one', '--', 'true'], 'the command passes'),
    (['one', '--', './absent'], 'cannot run ./absent'), (['one', '-o', 'one', '--', 'false'], 'would overwrite'),
    (['one', '--match', 'x', '--', 'false'], 'does not print "x"'), (['none', '--', 'false'], 'no shader section'),
    (['one', '--', 'sh', '-c', '! grep -q main one'], 'fails in the same way on empty shaders')])
def test_reduce_names_bad_input(tmp_path, words, cause):
    (tmp_path / 'one').write_text('[require]\n[vertex shader]\nvoid main() {}\n')
    (tmp_path / 'none').write_text('void main() {}\n')
    run = mesa_sched('reduce', *words, cwd=tmp_path)
    assert run.returncode == 2 and cause in run.stderr
