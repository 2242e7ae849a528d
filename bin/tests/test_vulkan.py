# SPDX-License-Identifier: MIT
"""Real pipelines on v3dv and Turnip, in the debug build. `test --only vulkan` runs these."""
import re
import subprocess

import pytest

from mesa_sched import build, environment, paths

PASSES = {'v3d42': {'nir', 'qpu'}, 'v3d71': {'nir', 'qpu'}, 'a630': {'ir3', 'ir3-post'}, 'a750': {'ir3', 'ir3-post'}}
PIPELINES = {('compute',), ('vertex', 'fragment')}
SUFFIXES = {'vertex': 'vert', 'fragment': 'frag', 'compute': 'comp'}
# The ranges of src/tools/vulkan_pipeline.c.
BINDINGS = ['--shift-UBO-binding', '16', '--shift-ssbo-binding', '20', '--shift-image-binding', '28']


def stages(file):
    return dict(re.findall(r'^\[([\w ]+) shader\]\n(.*?)(?=^\[|\Z)', file.read_text(), re.M | re.S))


def suits_vulkan(file):
    found = stages(file)
    return tuple(found) in PIPELINES and all(
        int(re.search(r'#version (\d+)|$', text)[1] or 0) >= 140 for text in found.values())


FILES = [file for file in sorted(paths.SHADERS.rglob('*.shader_test')) if suits_vulkan(file)]


def create_pipeline(target, policy, file, directory, **more):
    names = [SUFFIXES[stage] for stage in stages(file)]
    for name, text in zip(names, stages(file).values()):
        (directory / f'shader.{name}').write_text(text.replace('#version 300 es', '#version 310 es'))
    subprocess.run(['glslangValidator', '-V', '-R', '--auto-map-bindings', '--auto-map-locations', *BINDINGS,
                    *(f'shader.{name}' for name in names)], cwd=directory, check=True)
    variables = environment.for_target(target, build.ensure(build.Flavour(debug=True, vulkan=True)))
    run = subprocess.run([build.ensure_tool('mesa-sched-pipeline', vulkan=True), *(f'{name}.spv' for name in names)],
                         env={**variables, 'MESA_SCHED_DEBUG': 'check,stats', 'MESA_SCHED_POLICY': policy, **more},
                         cwd=directory, capture_output=True, text=True)
    return run.returncode, run.stderr


@pytest.mark.parametrize('file', FILES, ids=lambda file: file.stem)
@pytest.mark.parametrize('policy', ['best', 'random'])
@pytest.mark.parametrize('target', PASSES)
def test_the_pipeline_goes_through_our_schedulers_and_the_checkers(target, policy, file, tmp_path):
    status, output = create_pipeline(target, policy, file, tmp_path)
    assert status == 0, output
    assert set(re.findall(r'sched stats: pass=(\S+)', output.partition('creating the pipeline')[2])) == PASSES[target]


@pytest.mark.parametrize('target, name', [(target, name) for target in PASSES for name in sorted(PASSES[target])])
def test_the_illegal_policy_is_caught(target, name, tmp_path):
    status, output = create_pipeline(target, f'{name}=illegal', paths.SHADERS / 'compute/cloth-step.shader_test',
                                     tmp_path)
    assert status != 0
    assert f'sched check failed: {name}: ' in output, output


@pytest.mark.parametrize('target', ['v3d42', 'a630'])
def test_driconf_selects_stock_and_the_pipeline_cache_follows(target, tmp_path):
    def outcome(policy, **more):
        status, output = create_pipeline(target, policy, paths.SHADERS / 'compute/cloth-step.shader_test', tmp_path,
                                         **more)
        assert status == 0 and f'(mesa-sched {paths.version()})\n' in output, output
        return 'policy=stock:' in output, re.search('pipeline cache: (.*)', output)[1]

    (tmp_path / 'test.conf').write_text('''<driconf><device><engine engine_name_match="^mesa-sched$">
        <option name="mesa_sched_policy" value="stock"/></engine></device></driconf>''')
    best, stock = outcome(''), outcome('stock')
    assert stock[0] and not best[0] and stock[1] != best[1]
    assert outcome('', DRIRC_CONFIGDIR=str(tmp_path)) == stock
    assert outcome('best', DRIRC_CONFIGDIR=str(tmp_path)) == best


def test_both_kinds_of_pipeline_are_covered():
    assert {tuple(stages(file)) for file in FILES} == PIPELINES
