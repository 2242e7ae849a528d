# SPDX-License-Identifier: MIT
"""The drawing runner: every kind of input reaches the shader, on softpipe, and every driver accepts its calls."""
import json
import sys

import numpy
import pytest

from command import mesa_sched
from mesa_sched import build, cli
from mesa_sched.base import paths, releases, targets
from mesa_sched.base.errors import UserError
from mesa_sched.build import environment
from mesa_sched.system import board
from mesa_sched.verify import device, report, results, timing
from mesa_sched.verify.drawing import Drawing
from plant_faults import shader_at

FLAVOUR = build.Flavour(debug=True)
DESKTOP = '''[require]
GLSL >= 3.30
[fragment shader]
#version 330
#extension GL_ARB_texture_cube_map_array : require
#extension GL_ARB_shader_image_load_store : require
#extension GL_ARB_gpu_shader_fp64 : require
'''
ES = '''[require]
GLSL ES >= 3.10
[fragment shader]
#version 310 es
#extension GL_OES_EGL_image_external_essl3 : require
precision highp float;
'''
COMPAT = '[require]\nGLSL >= 1.20\n[fragment shader]\n#version 120\n'

# A declaration, and a value that must vary with the seed. At most eight in each list.
INPUTS = [
    (DESKTOP, [('uniform sampler1D a;', 'texture(a, p.x)'), ('uniform sampler1DArray b;', 'texture(b, p.xy * 3.)'),
               ('uniform sampler2DRect c;', 'texture(c, p.xy * 30.)'), ('uniform isampler3D d;', 'texture(d, p.xyz)'),
               ('uniform samplerCubeArray e;', 'texture(e, p * 3.)'),
               ('uniform samplerBuffer f;', 'texelFetch(f, n.x)'), ('uniform sampler2DMS g;', 'texelFetch(g, n.xy, 0)'),
               ('uniform usampler2D h[2];', 'texture(h[1], p.xy)')]),
    (DESKTOP, [('uniform sampler2DShadow a;', 'texture(a, p.xyz)'), ('uniform samplerCubeShadow b;', 'texture(b, p)'),
               ('uniform sampler2DArrayShadow c;', 'texture(c, p)'), ('uniform dmat3x2 d;', 'd[2][1]'),
               ('layout(rg16f) uniform image3D e;', 'imageLoad(e, n % 4)'), ('uniform uvec4 f[3];', 'f[2]'),
               ('layout(r32ui) uniform uimageBuffer g;', 'imageLoad(g, n.x)'),
               ('struct S { bvec4 x; mat2x4 y; }; uniform S h[2];', 'vec4(h[1].x) + h[0].y[1]')]),
    (ES, [('uniform samplerExternalOES a;', 'texture(a, p.xy)'), ('uniform samplerCube b;', 'texture(b, p.xyz - 0.5)'),
          ('layout(std140, row_major) uniform C { float c0; mat3x4 c[3]; };', 'c[2][2]'),
          ('struct S { int x; vec3 y[2]; }; layout(std430, binding = 1) buffer D { S d[]; };', 'd[4095].y[1].z'),
          ('layout(std430, binding = 2) buffer E { float e0[3]; vec4 e[]; };', 'e[4095]'),
          ('layout(binding = 1, offset = 4) uniform atomic_uint f;', 'atomicCounter(f)'),
          ('layout(rgba8, binding = 1) readonly uniform highp imageCube g;', 'imageLoad(g, n % 6)'),
          ('flat in ivec4 h;', 'h')]),
    (COMPAT, [('', 'gl_Color'), ('', 'gl_TexCoord[3]'), ('', 'gl_ModelViewProjectionMatrix[1]'),
              ('', 'gl_TextureMatrix[1][2]'), ('', 'gl_LightSource[2].diffuse'), ('varying mat3 f[2];', 'f[1][2].z')]),
]


def draw(path, variables, seed=0):
    with Drawing(path, seed, variables, 120) as drawing:
        assert drawing.problem is None
        return drawing


@pytest.fixture(scope='module')
def libdir():
    return build.ensure(FLAVOUR)


@pytest.mark.parametrize('head, inputs', INPUTS, ids=['samplers', 'shadows and images', 'es', 'compatibility'])
def test_each_kind_of_input_is_seeded(tmp_path, libdir, head, inputs):
    output = 'gl_FragData' if head is COMPAT else 'colours'
    (tmp_path / 'one').write_text('\n'.join([
        head, *(declaration for declaration, _ in inputs),
        *[f'out vec4 colours[{len(inputs)}];'] * (head is not COMPAT),
        'void main() { vec4 p = gl_FragCoord.xyyx / 32.0; ivec3 n = ivec3(gl_FragCoord.xyx);',
        *(f'{output}[{at}] = vec4({value});' for at, (_, value) in enumerate(inputs)), '}']))
    first, again, other = (draw(tmp_path / 'one', environment.for_softpipe(libdir), seed).outputs for seed in (0, 0, 1))
    assert first == again
    for at, (_, value) in enumerate(inputs):
        assert any(a != b for a, b in zip(first, other) if a.name.endswith(f'colour {at}')), value


def test_writes_to_images_and_integer_colours_are_read_back(tmp_path, libdir):
    (tmp_path / 'one').write_text(ES + '''layout(rgba16i, binding = 2) writeonly uniform highp iimage2DArray image;
layout(location = 1) out highp uvec4 colour;
void main() { imageStore(image, ivec3(gl_FragCoord.xy, 3), ivec4(-7)); colour = uvec4(123456789u); }''')
    outputs = {output.name: numpy.frombuffer(output.data, output.element)
               for output in draw(tmp_path / 'one', environment.for_softpipe(libdir)).outputs}
    assert (outputs['plain, round 1, colour 1'] == 123456789).all()
    assert [(layer == -7).all() for layer in outputs['plain, round 1, image image'].reshape(4, -1)] == [0, 0, 0, 1]


def test_a_lone_vertex_shader_shows_in_the_pixels_wherever_it_lands(tmp_path, libdir):
    """A Mali-400 has no transform feedback."""
    def pixels(position, varying):
        (tmp_path / 'one').write_text('[require]\nGLSL ES >= 1.00\n[vertex shader]\nattribute vec4 a; varying vec3 v;\n'
                                      f'void main() {{ gl_Position = a + vec4({position}, 0, 0, 0); '
                                      f'v = a.xyz * {varying}; }}\n')
        variables = {**environment.for_softpipe(libdir), 'MESA_GLES_VERSION_OVERRIDE': '2.0'}
        outputs = draw(tmp_path / 'one', variables).outputs
        assert {output.name.split(',')[0] for output in outputs if output.is_written} == {'steered'}
        return outputs

    assert pixels('200.0', '1.0') not in (pixels('900.0', '1.0'), pixels('200.0', '1.1'))


@pytest.mark.parametrize('target', FLAVOUR.offered(targets.DEFAULT))
def test_each_driver_takes_the_draws_and_gives_a_static_ratio(libdir, target):
    if (target, FLAVOUR.version) == ('hsw', '25.2.6'):
        pytest.skip("this release's crocus fails an assertion on these draws, with Mesa's scheduler too")
    variables = environment.for_target(target, libdir)
    shader = shader_at(paths.SHADERS / 'ui/video-frame.shader_test', None)
    variables['MESA_EXTENSION_OVERRIDE'] = '-GL_EXT_disjoint_timer_query -GL_ARB_timer_query'  # a shim answers none
    stock, ours = ({**variables, 'MESA_SCHED_POLICY': policy} for policy in ('stock', 'random'))
    assert (run := shader.run(ours)).problem is None
    if target == 'mali400':  # its shim's fences never signal, so nothing can be timed
        messages = [one.drawing.texts('message') for one in (shader.run(stock), run)]
        ratios = [timing.static_ratio(workload, *messages) for workload in ('vertex', 'fragment')]
    else:
        ratios = [sample.static_ratio for sample in shader.sample([stock, stock, ours], 0).values()]
    assert len(ratios) == 2 and all(0.5 < ratio < 4 for ratio in ratios) and ratios != [1, 1]


@pytest.mark.parametrize('target', ['v3d71', 'a750'])
def test_the_estimate_beside_a_time_is_the_one_that_compare_gives(libdir, target, tmp_path):
    file, variables = paths.SHADERS / 'compute/cloth-step.shader_test', environment.for_target(target, libdir)
    estimates = shader_at(file, None).estimates(device.probe(variables).text('renderer'),
                                                {**variables, 'MESA_SCHED_POLICY': 'stock'}, variables)
    for name in ('stock', 'best'):
        run = mesa_sched('run', '--debug', '--figures', '--target', target, file, MESA_SCHED_POLICY=name)
        (tmp_path / name).write_text(run.stdout)
    [compared] = json.loads(mesa_sched('report', '--json', tmp_path / 'stock', tmp_path / 'best').stdout)['comparisons']
    ratios = [compared['estimate'][end]['ratio'] for end in ('total', 'hidden', 'exposed')]
    assert estimates == {'compute': ratios} and ratios[0] < 1

    timed = timing.from_samples('compute', [timing.Sample('a clock', [1, 1, 1])])
    timed.estimate = estimates['compute']
    text = report.Report({}, [results.Result('a', results.SAME, timings=[timed])]).text()
    assert text.count('{:.3f} ({:.2f} to {:.2f})'.format(*ratios)) == 2  # the file's, and the mean


@pytest.mark.parametrize('target', FLAVOUR.offered(['v3d71', 'a630', 'mali400', 'hsw']))
def test_a_shim_is_known_for_its_gpu_and_is_refused(libdir, target):
    variables = environment.for_target(target, libdir)
    with pytest.raises(UserError, match='draws nothing'):
        device.require_drawing(device.probe(variables), allow_software=False)

    run = mesa_sched('env', '--target', target, '--debug', '--', sys.executable, '-c',
                     'from mesa_sched.system import board; print(*board.kernel_drivers()); board.find_gpu()',
                     cwd=paths.ROOT / 'bin')
    assert {'v3d': 'v3d', 'a63': 'msm', 'mal': 'lima', 'hsw': 'i915'}[target[:3]] in run.stdout.split()
    assert 'a drm-shim is preloaded' in run.stderr


def test_a_gpu_is_named_and_a_software_renderer_is_refused(libdir, monkeypatch, capfd):
    monkeypatch.setattr(board, 'kernel_drivers', lambda: ['amdgpu', 'v3d'])
    monkeypatch.setattr(build, 'ensure', lambda flavour: libdir)
    monkeypatch.setenv('LIBGL_ALWAYS_SOFTWARE', 'true')
    args = cli.make_parser().parse_args(['env', '--hardware', 'true'])
    with pytest.raises(UserError, match='softpipe, a software renderer'):
        device.chosen_from(args)

    monkeypatch.setattr(device, '_SOFTWARE_RENDERERS', ())
    assert device.chosen_from(args).gpu == 'v3d'
    assert 'GPU: softpipe (' in capfd.readouterr().err


@pytest.mark.skipif(bool(board.kernel_drivers()), reason='this machine has a GPU')
@pytest.mark.parametrize('words', [['verify'], ['env', '--hardware', '--', 'true'],
                                   ['bisect', '--hardware', '--', 'true']])
def test_without_a_gpu_nothing_is_built_or_run(tmp_path, words):
    run = mesa_sched(*words, cwd=tmp_path)
    assert run.returncode == 2 and 'no GPU' in run.stderr and 'building' not in run.stderr
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize('gpu, words, mesa', [
    ('v3d', [], releases.NEWEST), ('msm', ['--vulkan'], releases.NEWEST), ('v3d', ['--x11'], releases.NEWEST),
    ('v3d', ['--mesa', '25.0.7'], '25.0.7'), ('i915', [], '25.0.7')])
def test_a_gpu_gets_the_desktop_build_of_the_newest_mesa_with_its_driver(monkeypatch, gpu, words, mesa):
    monkeypatch.setattr(board, 'kernel_drivers', lambda: [gpu])
    monkeypatch.setattr(build.flavour, '_has_opencl_c', lambda: False)
    monkeypatch.delenv('MESA_SCHED_MESA', raising=False)
    args = cli.make_parser().parse_args(['verify', *words])
    flavour = device.find_gpu(args, args.vulkan).flavour
    assert flavour.tree.name == f'{mesa}-release-desktop' + '-intel' * (gpu == 'i915')
    assert flavour.options == build.Flavour(mesa, desktop=True, intel=gpu == 'i915').options
    assert {'--prefix=/usr', '-Dglvnd=enabled', '-Dplatforms=x11,wayland'} <= set(flavour.options)
    assert {'libGLX_mesa.so.0', 'libEGL_mesa.so.0', 'libvulkan_broadcom.so'} <= set(flavour.libraries)
