# SPDX-License-Identifier: MIT
"""The scoreboard lock, spills and pressure across blocks, against the policy `stock` in the debug build."""
import re
from pathlib import Path

import pytest

from command import mesa_sched
from mesa_sched import build

REGRESSIONS = Path(__file__).parent / 'inputs/regressions'
on_both_pis = pytest.mark.parametrize('target', ['v3d42', 'v3d71'])

TEMPLATE = '''[require]
GLSL ES >= 3.00

[vertex shader]
#version 300 es
in vec4 p; out vec4 v[{varyings}];
void main() {{ for (int i = 0; i < {varyings}; i++) v[i] = sin(p * float(i + 1)); gl_Position = p; }}

[fragment shader]
#version 300 es
precision highp float;
in vec4 v[{varyings}]; out vec4 color;
uniform sampler2D image;
uniform int turns;
void main() {{ vec4 x = v[0]; {body} color = x; }}
'''


def write(tmp_path, body, varyings=1):
    shader = tmp_path / 'made.shader_test'
    shader.write_text(TEMPLATE.format(body=body, varyings=varyings))
    return shader


def log(target, shader, policy):
    run = mesa_sched('run', '--debug', '--figures', '--jobs=1', f'--target={target}', shader, MESA_SCHED_POLICY=policy)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def figures(target, shader, policy='best'):
    """Those of the fragment or compute shader."""
    text = re.search(r'(?:FRAGMENT|COMPUTE) shader: .*\n.* figures: .*', log(target, shader, policy))[0]
    found = {name: int(number) for number, name in re.findall(r'(\d+) ([a-z-]+)', text)}
    return {**found, 'spills': sum(map(int, re.search(r'(\d+):(\d+) spills', text).groups()))}


@on_both_pis
def test_a_lookup_is_held_back_to_shorten_the_lock(target):
    ours, stock = (figures(target, REGRESSIONS / 'scoreboard-hold.shader_test', policy) for policy in ('best', 'stock'))
    assert ours['after-lock'] <= 1.25 * stock['after-lock'] + 8


@on_both_pis
def test_a_long_shader_locks_at_its_end(tmp_path, target):
    shader = write(tmp_path, 'x = texture(image, x.xy);' + 'x = x * x.yzwx + x.zwxy;' * 140)
    assert figures(target, shader)['after-lock'] < 16 < figures(target, shader, 'stock')['after-lock']


@on_both_pis
@pytest.mark.parametrize('name', ['ladder-forced-two-threads', 'ladder-skips-strategies'])
def test_the_ladder_costs_no_switches_or_spills(target, name):
    ours, stock = (figures(target, REGRESSIONS / f'{name}.shader_test', policy) for policy in ('best', 'stock'))
    assert ours['thread-switches'] <= stock['thread-switches']
    assert ours['spills'] <= stock['spills']


@on_both_pis
def test_split_ranges_spill_far_less(target):
    shader = REGRESSIONS / 'v3d-tile-transform.shader_test'
    assert figures(target, shader)['spills'] <= 0.7 * figures(target, shader, 'stock')['spills']


@on_both_pis
def test_sinking_gains_threads(tmp_path, target):
    scaled = ''.join(f'vec4 s{i} = v[0] * {i + 2}.5; x = x * x + s{i};' for i in range(10))
    used = ''.join(f'x = x * x.yzwx + s{i};' for i in range(10))
    shader = write(tmp_path, f'{scaled} for (int i = 0; i < turns; i++) {{ {used} }}')
    assert [figures(target, shader, policy)['threads'] for policy in ('best', 'source', 'stock')] == [4, 2, 2]


@pytest.mark.skipif(not build.Flavour().has_crocus, reason='needs crocus')
def test_sinking_gains_simd16(tmp_path):
    used = ''.join(f'x = x * x.yzwx + v[{i}];' for i in range(15))
    shader = write(tmp_path, f'for (int i = 0; i < turns; i++) {{ {used} }}', varyings=15)
    assert ['FS SIMD16' in log('hsw', shader, policy) for policy in ('best', 'source', 'stock')] == [True, False, False]
