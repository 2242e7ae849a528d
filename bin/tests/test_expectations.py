# SPDX-License-Identifier: MIT
"""The checked-in results: they notice a scheduler that stops helping, and say what changed."""
import re

import pytest

from command import mesa_sched
from mesa_sched import build
from mesa_sched.base.errors import UserError
from mesa_sched.selftest import expectations
from mesa_sched.selftest.expectations import Result

FLAVOUR = build.Flavour(debug=True)


@pytest.mark.skipif(not expectations.has_table(FLAVOUR), reason='this release has no table')
@pytest.mark.parametrize('name, target', [('nir', 'v3d42'), ('qpu', 'v3d71'), ('ir3', 'a630'), ('ir3-post', 'a750'),
                                          ('gp', 'mali400'), *[('elk', 'hsw')] * FLAVOUR.has_crocus])
def test_source_order_in_any_one_pass_fails_the_stage(name, target):
    run = mesa_sched('test', '--only', 'expectations', '--match', target, MESA_SCHED_POLICY=f'{name}=source')
    assert run.returncode == 1, run.stderr
    assert f'FAILED: expectations of {target}' in run.stdout
    assert 'expectations --refresh' in run.stdout
    assert re.search(rf'^\(work\) {name} +\d+ -> \d+ ', run.stdout, re.M)


def test_a_release_with_no_table_cannot_overwrite_another_releases():
    run = mesa_sched('expectations', '--refresh', '--mesa', '25.2.6')
    assert run.returncode == 2 and '25.2.6 has no table' in run.stderr


def test_the_difference_has_changed_missing_and_new_shaders():
    same = {('a', 'VS'): Result('5', '0', '4')}
    table = expectations.difference('v3d42', {**same, ('b', 'VS'): Result('9', '0', '4'), ('c', 'VS'): Result(*'10-')},
                                    {**same, ('b', 'VS'): Result('9', '2', '4'), ('d', 'VS'): Result(*'20-')})
    assert table.rows == [['b VS', '9', '0 -> 2', '4'], ['c VS', '1 -> none', '0 -> none', '- -> none'],
                          ['d VS', 'none -> 2', 'none -> 0', 'none -> -']]


def test_a_table_reads_back_however_it_was_saved(tmp_path):
    table, path = {'hsw': {('ui/text', 'FS-SIMD8'): Result('120', '0', '-')}}, tmp_path / 'table.txt'
    expectations.write(path, '25.0.7', table)
    assert expectations.read(path) == table
    path.write_bytes(b'\xef\xbb\xbf' + path.read_bytes().replace(b'\n', b'\r\n\r\n'))
    assert expectations.read(path) == table
    path.write_text('<<<<<<< HEAD\n')
    with pytest.raises(UserError, match='table.txt:1: expected'):
        expectations.read(path)


def test_a_forced_policy_is_never_recorded():
    run = mesa_sched('expectations', '--refresh', '--debug', MESA_SCHED_POLICY='source')
    assert run.returncode == 2
    assert 'unset MESA_SCHED_POLICY' in run.stderr
