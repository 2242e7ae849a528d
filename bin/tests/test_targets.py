# SPDX-License-Identifier: MIT
"""The names that --target takes."""
import pytest

from command import mesa_sched
from mesa_sched.base import targets
from mesa_sched.base.errors import UserError


@pytest.mark.parametrize('spelling, name', [
    ('pi4', 'v3d42'), ('pi5', 'v3d71'), ('Raspberry Pi 5', 'v3d71'), ('rpi4', 'v3d42'), ('V3D 7.1', 'v3d71'),
    ('adreno630', 'a630'), ('Adreno-750', 'a750'), ('A650', 'a650'), ('adreno306', 'a307'), ('Mali-400', 'mali400'),
    ('haswell', 'hsw'), ('sandy-bridge', 'snb'), ('gen7.5', 'hsw'), ('X1-85', 'a741'), ('Adreno X1-85', 'a741')])
def test_a_target_answers_to_the_names_that_people_know(spelling, name):
    assert targets.lookup(spelling) is targets.ALL[name]


def test_no_alias_hides_another_target():
    for target in targets.ALL.values():
        assert {targets.lookup(name) for name in (target.name, *target.aliases)} == {target}


def test_an_unknown_target_lists_each_one_with_its_gpu():
    with pytest.raises(UserError, match='unknown target "pi3"') as error:
        targets.lookup('pi3')
    rows = [' '.join(row.split()) for row in str(error.value).splitlines()[1:]]
    assert [row.split()[0] for row in rows] == list(targets.ALL)
    assert 'v3d71 Raspberry Pi 5 (V3D 7.1) also pi5' in rows


@pytest.mark.parametrize('words', [['run', 'shaders'], ['env', 'true']])
def test_a_gpu_that_the_release_lacks_is_refused_before_any_build(words):
    run = mesa_sched(*words, '--target=a830', '--mesa=25.0.7')
    assert run.returncode == 2 and 'building' not in run.stderr
    assert 'Mesa 25.0.7 does not know the Adreno 830; give --mesa 26.1.6' in run.stderr
