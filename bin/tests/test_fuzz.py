# SPDX-License-Identifier: MIT
"""The GLSL generator and the `fuzz` verb."""
import hashlib
import re
import subprocess
from pathlib import Path

import pytest

from command import mesa_sched
from mesa_sched import build
from mesa_sched.base import targets
from mesa_sched.generator import dialect, program
from mesa_sched.inputs.limits import Limits
from mesa_sched.measure import drivers
from test_supervision import driver as scripted_driver

# About a minute of CPU time in the debug build. A count, so that every machine tries the same seeds.
SEEDS_IN_CI = 120


def fuzz(*words, **variables):
    return mesa_sched('fuzz', *words, **variables)


def table(output):
    """The seeds, shaders, rejections, crashes shared with stock and failures of each target and policy."""
    return {(target, policy): list(map(int, counts.split()))
            for target, policy, counts in re.findall(r'^(\w+) +(\S+)((?: +\d+){5}) +[\d.]+$', output, re.M)}


@pytest.mark.parametrize('target', build.Flavour().offered(targets.TESTED))
def test_generated_shaders_pass_the_checkers(target):
    run = fuzz('--debug', '--target', target, '--count', SEEDS_IN_CI)
    assert run.returncode == 0, run.stdout + run.stderr
    for policy in ('best', 'random'):
        seeds, shaders, _, _, failures = table(run.stdout)[target, policy]
        assert (seeds, failures) == (SEEDS_IN_CI, 0)
        assert shaders >= 0.9 * SEEDS_IN_CI


def test_the_printed_command_reproduces_a_failure():
    run = fuzz('--debug', '--target', 'v3d42', '--policy', 'nir=illegal', '--seed', 7, '--count', 10)
    assert run.returncode == 1
    failure, command = re.findall(r'^(seed .*sched check failed.*)\n +(.*)', run.stdout, re.M)[-1]
    again = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert again.returncode == 1
    assert again.stdout.splitlines()[0] == failure


@pytest.mark.parametrize('script, counts', [
    ('print("ir3.c:" + str(len(os.environ["VARIANT"]))); os.abort()', [1, 0, 0, 1, 0]),
    ('print(os.environ["VARIANT"]); os.abort()', [1, 0, 0, 0, 1]),
    ('os.environ["VARIANT"] == "stock" or os.abort()', [1, 0, 0, 0, 1]),
])
def test_only_a_crash_that_stock_shares_is_counted_apart(monkeypatch, tmp_path, script, counts):
    """The runner is a script, since any real crash is there to be fixed."""
    from mesa_sched.measure.campaign import Campaign

    monkeypatch.setattr(program, 'generate', lambda *_: script)
    monkeypatch.setattr(drivers, 'prepare',
                        lambda _, flavour, **__: scripted_driver(tmp_path, VARIANT=flavour.variant))
    campaign = Campaign([targets.lookup('hsw')], build.Flavour(debug=True), ['best'], 1, Limits())
    campaign.run(0, 1, None, tmp_path)
    assert table(campaign.summary())['hsw', 'best'] == counts
    assert re.search(rf'\n{"stock too" if counts[3] else "failure"}: crashed.*\n +hsw seed 0$', campaign.summary())


def test_each_fault_is_listed_once_with_its_first_seeds(monkeypatch, tmp_path):
    from mesa_sched.measure.campaign import Campaign

    monkeypatch.setattr(program, 'generate', lambda seed, _: f'print("{"rare" if seed == 2 else "usual"}"); os.abort()')
    driver = scripted_driver(tmp_path)
    monkeypatch.setattr(drivers, 'prepare', lambda *_, **__: driver)
    campaign = Campaign([targets.lookup('hsw')], build.Flavour(debug=True), ['best', 'random'], 1, Limits())
    campaign.run(0, 6, None, tmp_path)
    assert re.findall(r'\nstock too: .* (\w+)\n +(.*)', campaign.summary()) == [
        ('rare', 'hsw seed 2'), ('usual', 'hsw seed 0, hsw seed 1, hsw seed 3, hsw seed 4 and 1 more')]


def test_seconds_ends_the_run_with_every_policy_at_the_same_seed():
    counts = table(fuzz('--debug', '--target', 'a307', '--seconds', 1).stdout)
    assert counts['a307', 'best'][0] == counts['a307', 'random'][0] > 0


def test_a_seed_gives_the_same_file_in_any_process_and_batch(tmp_path):
    assert fuzz('--write', tmp_path / 'a', '--target', 'a630', '--count', 40, PYTHONHASHSEED='1').returncode == 0
    assert fuzz('--write', tmp_path / 'b', '--target', 'a630', '--count', 20, '--seed', 20,
                PYTHONHASHSEED='2').returncode == 0
    later = {path.name: path.read_text() for path in (tmp_path / 'b/a630').iterdir()}
    assert len(set(later.values())) == 20
    assert later == {name: (tmp_path / 'a/a630' / name).read_text() for name in later}


def test_every_target_has_a_dialect():
    for name in targets.ALL:
        assert 'void main()' in program.generate(0, dialect.for_target(name))


@pytest.mark.parametrize('options, digest', [([], '436cdb9155317278'), (['--scale', 3], 'c4dc5cc7530a0e08')])
def test_the_stress_shapes_are_those_that_the_results_were_measured_on(tmp_path, options, digest):
    assert fuzz('--write', tmp_path, '--stress', *options).returncode == 0
    files = sorted(tmp_path.iterdir())
    assert len(files) == 25
    assert hashlib.sha256(b''.join(map(Path.read_bytes, files))).hexdigest()[:16] == digest


@pytest.mark.parametrize('words, cause', [
    (['--target', 'a999'], 'unknown target'),
    (['--count', '0'], 'must be 1 or more'),
    (['--stock', '--policy', 'random'], 'no effect'),
    (['--write', 'unused', '--seconds', '1'], 'takes --count'),
    (['--stress'], '--write DIR --stress'),
    (['--write', 'unused', '--scale', '2'], '--write DIR --stress'),
    (['--write', 'unused', '--stress', '--count', '2'], 'takes no seeds'),
    (['--debug', '--target', 'v3d42', '--policy', 'bset'], 'bset'),
])
def test_bad_options_are_named(words, cause):
    run = fuzz(*words)
    assert run.returncode == 2
    assert cause in run.stderr
