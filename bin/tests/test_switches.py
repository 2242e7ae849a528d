# SPDX-License-Identifier: MIT
"""The switches, inside the real drivers: the policy `stock`, the ranges, driconf, bad values and the cache."""
import functools
import re
import subprocess
import sys
from pathlib import Path

import pytest

from command import mesa_sched
from mesa_sched import build
from mesa_sched.base import paths
from mesa_sched.build import environment

OURS = build.Flavour(debug=True)
CHECKED_STOCK = build.Flavour(debug=True, variant='checked-stock')
PASSES = {'v3d42': ['nir', 'qpu'], 'v3d71': ['nir', 'qpu'], 'a630': ['ir3', 'ir3-post'], 'a750': ['ir3', 'ir3-post'],
          'mali400': ['gp'], 'hsw': ['elk']}
TARGETS = OURS.offered(PASSES)
ONE_OF_EACH_FAMILY = OURS.offered(['v3d42', 'a630', 'mali400', 'hsw'])
# Every target compiles these, and one has a loop.
SAMPLE = (paths.SHADERS / 'lighting/gouraud-lights.shader_test', paths.SHADERS / 'skinning/matrix-palette.shader_test')
SOFTPIPE = {'LIBGL_ALWAYS_SOFTWARE': 'true', 'GALLIUM_DRIVER': 'softpipe', 'MESA_SCHED_SOFTPIPE': 'true'}


@functools.cache
def variables_for(target, flavour=OURS):
    libdir = build.ensure(flavour)
    return environment.for_target(target, libdir) if target else {**environment.for_libraries(libdir), **SOFTPIPE}


class Compiled:
    def __init__(self, target, files=SAMPLE, flavour=OURS, **variables):
        run = subprocess.run([build.ensure_tool('mesa-sched-runner'), *files], capture_output=True, text=True,
                             env={**variables_for(target, flavour), 'MESA_SCHED_DEBUG': 'check,stats', **variables})
        assert run.returncode == 0, run.stderr
        self.stderr = run.stderr
        self.statistics = re.findall(r'^.* - .* shader: \d.*', run.stdout, re.M)
        self.calls = [dict(re.findall(r'(\w+)=(\S*)', line)) for line in re.findall('sched stats: (.*)', run.stderr)]
        assert self.statistics or not target

    def values(self, field, stock):
        """That field of the calls that ran Mesa's scheduler, or of those that ran ours."""
        return {call[field] for call in self.calls if call['policy'].startswith('stock:') == stock}


def application(target, **variables):
    run = subprocess.run([sys.executable, Path(__file__).with_name('gl_application.py')], capture_output=True,
                         text=True, env={**variables_for(target), 'MESA_SHADER_CACHE_DISABLE': 'true', **variables})
    assert run.returncode == 0, run.stderr
    return run


@pytest.mark.parametrize('target', TARGETS)
def test_stock_gives_the_statistics_of_a_tree_without_our_schedulers(target):
    stock = Compiled(target, [paths.SHADERS], MESA_SCHED_POLICY='stock')
    assert stock.statistics == Compiled(target, [paths.SHADERS], CHECKED_STOCK).statistics
    assert not stock.values('pass', stock=False)


@pytest.mark.parametrize('target', ONE_OF_EACH_FAMILY)
def test_best_never_runs_stock(target):
    best = Compiled(target)
    assert not best.values('pass', stock=True)
    assert best.statistics != Compiled(target, MESA_SCHED_POLICY='stock').statistics


@pytest.mark.parametrize('target, name', [(target, name) for target in TARGETS for name in PASSES[target]
                                          if len(PASSES[target]) > 1])
def test_a_pass_can_be_stock_alone_under_the_checkers(target, name):
    mixed = Compiled(target, [paths.SHADERS], MESA_SCHED_POLICY=f'{name}=stock')
    assert mixed.values('pass', stock=True) == {name}
    assert mixed.values('pass', stock=False) == set(PASSES[target]) - {name}


@pytest.mark.parametrize('target', [*ONE_OF_EACH_FAMILY, None])
def test_shaders_outside_the_range_get_stock(target):
    hashes = sorted(Compiled(target).values('shader', stock=False))
    assert len(hashes) > 1 and all(re.fullmatch('[0-9a-f]{64}', each) for each in hashes)
    one = Compiled(target, MESA_SCHED_SHADER_BISECT_LO=hashes[-1], MESA_SCHED_SHADER_BISECT_HI=hashes[-1])
    assert one.values('shader', stock=False) == {hashes[-1]}
    assert one.values('shader', stock=True) == set(hashes[:-1])

    none = Compiled(target, MESA_SCHED_SHADER_BISECT_LO='f', MESA_SCHED_SHADER_BISECT_HI='0')
    assert none.statistics == Compiled(target, MESA_SCHED_POLICY='stock').statistics


@pytest.mark.parametrize('target', ONE_OF_EACH_FAMILY)
def test_blocks_outside_the_range_keep_their_order(target):
    files = [*SAMPLE, paths.SHADERS / 'compute/luminance-histogram.shader_test', paths.SHADERS / 'ui']
    trace = Compiled(target, files, MESA_SCHED_DEBUG='trace', MESA_SCHED_POLICY='random',
                     MESA_SCHED_BLOCK_BISECT_HI='0').stderr
    blocks = re.findall(r'sched trace: .* winner=(\S+) .* shader=[0-9a-f]{64} stage=\w+ ir_block=(\d+)\b', trace, re.M)
    assert {(winner, index == '0') for winner, index in blocks} == {('random', True), ('source', False)}

    def counts(**variables):
        """elk's statistics name the policy."""
        return [re.sub(r'scheduled with mode \S+', '', line) for line in Compiled(target, **variables).statistics]
    assert counts(MESA_SCHED_BLOCK_BISECT_LO='1', MESA_SCHED_BLOCK_BISECT_HI='0') == counts(MESA_SCHED_POLICY='source')


def test_the_softpipe_hook_leaves_other_drivers_alone():
    assert not Compiled(None, MESA_SCHED_SOFTPIPE='false').calls
    assert Compiled('mali400', MESA_SCHED_SOFTPIPE='true').values('pass', stock=False) == {'gp'}


def drirc(directory, policy, executable='mesa-sched-runner'):
    (directory / 'test.conf').write_text(f'''<driconf><device><application name="test" executable="{executable}">
        <option name="mesa_sched_policy" value="{policy}"/></application></device></driconf>''')
    return {'DRIRC_CONFIGDIR': str(directory)}


@pytest.mark.parametrize('target', ONE_OF_EACH_FAMILY)
def test_driconf_sets_one_applications_policy_and_the_variable_wins(target, tmp_path):
    assert not Compiled(target, **drirc(tmp_path, 'stock')).values('pass', stock=False)
    assert not Compiled(target, **drirc(tmp_path, 'stock'), MESA_SCHED_POLICY='best').values('pass', stock=True)
    assert not Compiled(target, **drirc(tmp_path, 'stock', 'another-program')).values('pass', stock=True)


BAD = {'MESA_SCHED_POLICY': 'stok', 'MESA_SCHED_DEBUG': 'chek', 'MESA_SCHED_SHADER_BISECT_LO': '0xf',
       'MESA_SCHED_SHADER_BISECT_HI': 'g', 'MESA_SCHED_BLOCK_BISECT_LO': '-1', 'MESA_SCHED_BLOCK_BISECT_HI': 'last',
       'MESA_SCHED_SOFTPIPE': 'ture'}


def test_a_driver_warns_once_of_each_bad_value_and_uses_the_default(tmp_path):
    run = Compiled('v3d42', **BAD, **drirc(tmp_path, 'qpu=stok'))
    assert run.statistics == Compiled('v3d42').statistics
    assert sorted(re.findall(r'mesa-sched ignores .*?(\w+): ', run.stderr)) == sorted([*BAD, 'mesa_sched_policy'])


@pytest.mark.parametrize('words, variable', [
    *((['env', '--target', 'a630', '--', 'true'], variable) for variable in BAD),
    *((words, 'MESA_SCHED_POLICY') for words in (['run', '--target', 'a630', SAMPLE[0]], ['compare', SAMPLE[0]],
                                                 ['explain', '--target', 'a630', SAMPLE[0]], ['fuzz'])),
])
def test_the_command_refuses_a_bad_value(words, variable, tmp_path):
    run = mesa_sched(*words, cwd=tmp_path, **{variable: BAD[variable]})
    assert run.returncode == 2 and f'{variable}: ' in run.stderr and f'"{BAD[variable]}"' in run.stderr


@pytest.mark.parametrize('policy', ['stok', 'illegal'])
def test_the_command_refuses_a_policy_option_that_the_build_lacks(policy):
    run = mesa_sched('fuzz', '--policy', policy)
    assert run.returncode == 2 and f'no policy "{policy}"' in run.stderr


def test_the_log_records_the_switches_in_force():
    run = mesa_sched('run', *['--debug'] * OURS.debug, '--target', 'mali400', SAMPLE[0],
                     MESA_SCHED_POLICY='lifo, gp=stock', MESA_SCHED_BLOCK_BISECT_HI='3')
    assert ' policy=lifo,gp=stock block_hi=3' in run.stdout.splitlines()[0]


def test_gl_version_names_the_commands_version():
    version = mesa_sched('--version').stdout.strip()
    assert re.fullmatch(r'mesa-sched \d+\.\d+\.\d+', version)
    assert application('v3d42').stdout.endswith(f' ({version})\n')


def test_what_changes_the_code_has_its_own_cache_entries(tmp_path):
    cache = tmp_path / 'cache'

    def entries_after(**variables):
        application('v3d42', MESA_SHADER_CACHE_DISABLE='false', MESA_DISK_CACHE_MULTI_FILE='true',
                    MESA_SHADER_CACHE_DIR=str(cache), **variables)
        return len(list(cache.glob('*/*/*')))

    each = entries_after()
    assert each > 0 and entries_after(MESA_SCHED_POLICY='best') == each
    assert entries_after(MESA_SCHED_POLICY='stock') == 2 * each
    assert entries_after(MESA_SCHED_SHADER_BISECT_LO='8') == 3 * each
    assert entries_after(**drirc(tmp_path, 'lifo', 'mine'), MESA_DRICONF_EXECUTABLE_OVERRIDE='mine') == 4 * each
