# SPDX-License-Identifier: MIT
"""`bisect` and `reduce` at full size: `mesa-sched test --only narrowing`."""
import os
import subprocess

from command import mesa_sched
from mesa_sched import build
from mesa_sched.build import environment
from mesa_sched.generator import dialect, program
from test_bisect import bisect_planted_fault


def test_bisect_finds_one_fault_among_300_shaders(tmp_path):
    runs = bisect_planted_fault(tmp_path, 300, 'v3d42', 'qpu')
    print(f'{runs} runs')
    assert runs <= 25


def reduce_generated(directory, needle, policy, *wrapper):
    """Reduces the first large shader that holds the needle and on which the wrapped runner fails."""
    variables = environment.for_target('v3d42', build.ensure(build.Flavour(debug=True)))
    # The shim is for the runner alone.
    command = [*wrapper, 'env', *(f'{name}={value}' for name, value in variables.items() - os.environ.items()),
               build.ensure_tool('mesa-sched-runner')]

    def fails(name):
        return subprocess.run([*command, name], cwd=directory, env={**os.environ, 'MESA_SCHED_POLICY': policy},
                              capture_output=True).returncode != 0

    for seed in range(1000):
        text = program.generate(seed, dialect.for_target('v3d42'))
        if needle in text and 60 <= len(text.splitlines()) <= 150:
            (directory / 'large').write_text(text)
            if fails('large'):
                break
    run = mesa_sched('reduce', 'large', '-o', 'small', '--', *command, cwd=directory, MESA_SCHED_POLICY=policy)
    assert run.returncode == 0 and 'and a pass with stock' in run.stderr, run.stderr
    small = (directory / 'small').read_text()
    print(run.stdout, small)
    assert fails('small') and len(small.splitlines()) < 30
    return small, run.stderr


def test_reduce_keeps_a_checkers_verdict(tmp_path):
    """The fault is a real one: the scheduler loses dependencies, and the checker aborts."""
    assert 'sched check failed: qpu' in reduce_generated(tmp_path, '', 'qpu=illegal')[1]


def test_reduce_takes_a_generated_shader_below_30_lines(tmp_path):
    """The planted fault is in any sine that we schedule, so the code from an input to an output must survive."""
    script = '[ "$MESA_SCHED_POLICY" = stock ] || ! V3D_DEBUG=qpu "$@" 2>&1 | grep -q " sin "'
    assert 'sin(' in reduce_generated(tmp_path, 'sin(', 'best', 'sh', '-c', script, 'sh')[0].replace('cos(', 'sin(')
