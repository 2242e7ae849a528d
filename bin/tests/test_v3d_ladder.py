# SPDX-License-Identifier: MIT
"""What V3D's strategy ladder makes of the NIR scheduler's pressure, in the debug build."""
import re

import pytest

from command import mesa_sched

pytestmark = pytest.mark.parametrize('target', ['v3d42', 'v3d71'])

TEMPLATE = '''[require]
GLSL ES >= 3.00

[vertex shader]
#version 300 es
in vec4 p; out float v;
void main() {{ v = p.x; gl_Position = p; }}

[fragment shader]
#version 300 es
precision highp float;
in float v; out vec4 color;
uniform float u[24];
layout(std140) uniform Block {{ vec4 block[24]; }};
void main() {{ float x = v; {body} color = vec4(x); }}
'''


def holding(count, middle=''):
    """Makes values in one order and uses them in the other, so that every schedule holds them all."""
    return (''.join(f'float x{i} = x; x = sin(x);' for i in range(count)) + middle +
            ''.join(f'x = sin(x) + x{i};' for i in reversed(range(count))))


def compile_fragment(tmp_path, target, body):
    shader = tmp_path / 'ladder.shader_test'
    shader.write_text(TEMPLATE.format(body=body))
    run = mesa_sched('run', '--debug', '--jobs=1', f'--target={target}', shader, V3D_DEBUG='nir')
    assert run.returncode == 0, run.stderr
    output = run.stdout + run.stderr
    statistics = re.search(r'FRAGMENT shader: .* (\d+) threads, .* (\d+):\d+ spills', output)
    assert statistics, output
    return {
        'threads': int(statistics[1]),
        'spills': int(statistics[2]),
        'attempts': 1 + output.count(' - Falling back'),
        'generated': len(re.findall(r'FRAGMENT prog \d+/\d+ NIR:', output)),
    }


def test_an_attempt_that_cannot_fit_generates_no_code(tmp_path, target):
    assert compile_fragment(tmp_path, target, holding(48)) == {'threads': 2, 'spills': 0, 'attempts': 2, 'generated': 1}


def test_a_shader_that_must_spill_is_generated_once(tmp_path, target):
    result = compile_fragment(tmp_path, target, holding(76))
    assert result['spills'] > 0
    assert result['attempts'] > 2
    assert result['generated'] == 1


def test_uniforms_are_reloaded_before_anything_spills(tmp_path, target):
    much_used = ''.join(f'x = x * u[{i}] + u[{i + 1}];' for i in range(0, 24, 2)) * 30
    assert compile_fragment(tmp_path, target, holding(54, much_used))['spills'] == 0


def test_block_loads_are_sorted_only_as_far_as_there_is_room(tmp_path, target):
    backwards = ''.join(f'x = sin(dot(block[{i}], vec4(x, v, -x, 2.0)));' for i in reversed(range(24)))
    result = compile_fragment(tmp_path, target, backwards)
    assert (result['threads'], result['attempts']) == (4, 1)
