# SPDX-License-Identifier: MIT
"""Which pixels a witness marks on softpipe, and what the seeded inputs reach."""
import numpy
import pytest

import plant_faults
from mesa_sched import build
from mesa_sched.base import paths
from mesa_sched.build import environment
from mesa_sched.verify import shaders

HEAD = '''[require]\r
GLSL >= 1.30
[fragment shader]
#version 130
#define ALIAS texture
#define TAP(at) texture(map, at)
#define ADD(at) c += TAP(at);
uniform sampler2D map;
uniform vec4 u;
vec4 fetch(vec2 at);
vec4
fetch(vec2 at) { return texture(map, at); }
void main() {
   vec2 p = gl_FragCoord.xy;
   vec4 c = u;
   bool odd = floor(p) == vec2(%d, %d);
'''


@pytest.fixture(scope='module')
def softpipe():
    return environment.for_softpipe(build.ensure(build.Flavour(debug=True, variant='stock')))


def marked(directory, variables, body, flat=False, odd=(5, 3)):
    (directory / 'one').write_text(f'{HEAD % odd}{body}\ngl_FragColor = c; }}\n[test]\n')
    masks = plant_faults.shader_at(directory / 'one', directory).undefined_pixels(variables, flat)
    return numpy.argwhere(masks.get('plain, round 0', False)).tolist()


QUAD = [[2, 4], [2, 5], [3, 4], [3, 5]]


@pytest.mark.parametrize('body', [
    'c = odd ? ALIAS(map, p) : u;', 'if (odd) { ADD(p) }', 'if (odd) c = fetch(p); else c = fetch(-p);',
    'for (int i = 0; i < 2; i++) { if (odd == (i == 0)) c += TAP(p); }',
    'while (true) { if (odd) discard; if (p.x > 0.0 && !odd) break; } c = texture(map, p);'])
def test_the_one_divergent_quad_is_marked(tmp_path, softpipe, body):
    assert marked(tmp_path, softpipe, body) == QUAD


@pytest.mark.parametrize('odd', [(4, 2), (5, 2), (4, 3)])
def test_any_pixel_of_the_quad_may_be_the_odd_one(tmp_path, softpipe, odd):
    assert marked(tmp_path, softpipe, 'if (odd) c = vec4(dFdx(p.x));', True, odd) == QUAD


@pytest.mark.parametrize('body, flat', [
    ('if (odd) p *= 2.0; c = fetch(p); /* if (odd) c = fetch(p); */', False),
    ('if (odd) c = textureLod(map, p, 1.0);', False), ('c = fetch(p); if (odd) discard;', False),
    ('if (odd) c = fetch(p);', True)])
def test_nothing_else_is(tmp_path, softpipe, body, flat):
    assert marked(tmp_path, softpipe, body, flat) == []


@pytest.mark.parametrize('term', [
    'smoothstep(20.0, 200.0, length(u.xyz * v.xyz))', 'float(texture(map, p / 32.0).r > 1.5)',
    'float(!gl_FrontFacing)'], ids=['far fog', 'bright texel', 'back face'])
def test_halving_a_term_that_plain_inputs_miss_is_caught(tmp_path, softpipe, term):
    for name, factor in (('one', '1.0'), ('planted', '0.5')):
        (tmp_path / name).write_text((HEAD % (0, 0)).replace('uniform vec4 u', 'uniform vec4 u, v') +
                                     f'gl_FragColor = c + {factor} * {term}; }}\n')
    assert plant_faults.verdict(tmp_path / 'one', tmp_path / 'planted', softpipe) == 'mismatch'


def test_faults_planted_in_our_own_shaders_are_caught(softpipe):
    planted, caught = plant_faults.measure(sorted((paths.SHADERS / 'ui').iterdir()), softpipe, 6, 0)
    assert len(planted) > 1 and caught.total() >= 5


@pytest.mark.parametrize('glsl, is_tame', [
    ('for (float x = -r; x < r; x += step) {}', True), ('while (a) {}', True), ('m = bones[int(a.x)];', True),
    ('for (int i = 0; i < 4; ++i) c += w[i]; // while (1)', False)])
def test_inputs_stay_moderate_where_they_may_steer_a_loop(glsl, is_tame):
    assert shaders.needs_tame_inputs(glsl) == is_tame
