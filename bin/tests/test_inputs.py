# SPDX-License-Identifier: MIT
"""GLSL files and SPIR-V: finding and translating them, and measuring them on OpenGL. test_vulkan.py has the rest."""
import array
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from command import mesa_sched
from mesa_sched import build, cli
from mesa_sched.base import targets
from mesa_sched.base.errors import UserError
from mesa_sched.inputs import arguments, display, shader_test, spirv, workload
from mesa_sched.inputs.translation import Untranslatable
from mesa_sched.measure import drivers, executables, log, pairing, session
from mesa_sched.measure.worker import Event
from shader_files import FRAGMENT, KERNEL, SEVERAL_ENTRY_POINTS, VERTEX, assemble, compile_to, write

MISJUDGED = Path(__file__).parent / 'inputs/misjudged'
EMPTY = '#version 440\nvoid main() {}\n'
SHADER_TEST = f'[require]\nGLSL ES >= 3.00\n[vertex shader]\n{VERTEX}[fragment shader]\n{FRAGMENT}'


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files(contents):
    return write(Path(), contents)


def parse(*words):
    return cli.make_parser().parse_args(['run', '--target', 'a750', *map(str, words)])


def find(*words):
    args = parse(*words)
    return workload.from_arguments(args, args.paths, args.shard)


def names(*words):
    return list(map(str, find(*words).files))


def translate(*words):
    """For each program, its problem, or the lines of its request and the modules that go with it."""
    with find(*words).translated(arguments.limits_from(parse(*words)), 1) as work:
        return [f'{one.kind}: {one}' if isinstance(one, Untranslatable) else
                (one.file.read_text().splitlines(),
                 [spirv.Module(code.read_bytes()) for code in sorted(one.file.parent.glob(f'{one.file.name}.*'),
                                                                     key=lambda code: int(code.suffix[1:]))])
                for one in work.translations.values()]


def on_opengl(*words, target='v3d42'):
    with find(*words).translated(session.Limits(), 1) as work:
        driver = drivers.prepare(targets.lookup(target), build.Flavour(debug=True), workload=work)
        return {str(result.path): result.messages
                for result in session.compile_files(driver, work.files, session.Settings())}


def test_stages_with_one_stem_are_one_program():
    files({f'd/{name}': EMPTY for name in ('a.frag', 'a.vert', 'a.comp', 'a.b.frag', 'c.vert.glsl', 'c.geom.glsl',
                                           'sub/a.frag', 'x.shader_test', 'common.glsl', 'notes.txt')})
    assert names('d') == ['d/a.b.frag', 'd/a.comp', 'd/a.{vert,frag}', 'd/c.{vert,geom}.glsl', 'd/sub/a.frag',
                          'd/x.shader_test']
    assert names('d/a.frag') == ['d/a.frag']
    assert names('d/a.frag', './d/a.vert', 'd/a.frag') == ['d/a.{vert,frag}']
    assert sorted(name for number in (1, 2, 3) for name in names('d', '--shard', f'{number}/3')) == names('d')


@pytest.mark.parametrize('vertex, fragment, expected', [
    ('a.vert.spv', 'a.frag.spv', ['a.{vert,frag}.spv']), ('vert.spv', 'frag.spv', ['{vert,frag}.spv']),
    ('a_vs.spv', 'a_ps.spv', ['a_{vs,ps}.spv']), ('convert.spv', 'con.frag.spv', ['con.frag.spv', 'convert.spv']),
    ('a.vert', 'a.frag', ['a.{vert,frag}'])])
def test_spirv_is_paired_by_name_and_implies_vulkan(vertex, fragment, expected):
    compile_to(Path(vertex), EMPTY, 'vert'), compile_to(Path(fragment), EMPTY, 'frag')
    assert names('.') == expected and find('.').vulkan


def test_a_source_and_its_spirv_count_once(capsys):
    files({'x.frag': EMPTY, 'y.vert': EMPTY, 'y.frag': EMPTY})
    compile_to(Path('x.frag.spv'), EMPTY, 'frag'), compile_to(Path('y.frag.spv'), EMPTY, 'frag')
    assert names('.') == ['x.frag.spv', 'y.{vert,frag}']
    assert 'passed over: the GLSL of 1 shaders' in capsys.readouterr().err
    assert names('-DX', '.') == ['x.frag', 'y.{vert,frag}']
    assert names('x.frag', 'x.frag.spv') == ['x.frag', 'x.frag.spv']


def test_a_stray_module_leaves_a_corpus_on_opengl(capsys):
    files({'a.shader_test': SHADER_TEST}), compile_to(Path('b.spv'), EMPTY, 'comp')
    assert (names('.'), find('.').vulkan) == (['a.shader_test'], False)
    assert '--vulkan takes them all' in capsys.readouterr().err
    assert names('--vulkan', '.') == names('.', 'b.spv') == ['a.shader_test', 'b.spv']


def test_each_entry_point_is_a_program():
    assemble(Path('m.spv'), SEVERAL_ENTRY_POINTS)
    assert names('m.spv') == ['m.spv[blur]', 'm.spv[sharpen]', 'm.spv[vs,fs]']
    [(lines, _)] = translate('--entry', 'sharpen', 'm.spv')
    assert {'stage 32 sharpen', 'limit 512 maxComputeWorkGroupInvocations'} <= set(lines)


@pytest.mark.parametrize('name, content, what', [
    ('cache.foz', b'', 'Fossilize'), ('cache.bin', b'\x81FOSSILIZEDB\0\0\0\6', 'Fossilize'), ('a.hlsl', 'x', 'HLSL'),
    ('a.frag.hlsl', 'x', 'HLSL'), ('a.wgsl', 'x', 'WGSL'), ('a.bin', b'DXBC\0', 'Direct3D'), ('a.metal', 'x', 'Metal'),
    ('a.trace', b'at\0', 'apitrace'), ('a.rdc', b'RDOC', 'RenderDoc'), ('a.tar.gz', b'\x1f\x8b', 'an archive'),
    ('a.glsl', EMPTY, 'no stage'), ('a.txt', EMPTY, 'no stage'), ('a.glsl', '// x\n//!HOOK LUMA\n', 'mpv'),
    ('a.spv', '; SPIR-V\n', 'spirv-as'), ('a.rgen', EMPTY, 'ray tracing'), ('A.FS', EMPTY, 'Name it for its stage')])
def test_a_file_that_we_do_not_read_is_named(name, content, what):
    files({name: content})
    with pytest.raises(UserError, match=f'^{name} is .*{what}'):
        find(name)


def test_a_directory_of_such_files_is_explained(capsys):
    files({'d/a.hlsl': '', 'd/b.hlsl': '', 'd/c.glsl': ''})
    with pytest.raises(UserError, match=r'(?s)no .shader_test, .vert.*d/a.hlsl, like 1 more, is HLSL'):
        find('d')
    files({'d/e.frag': EMPTY})
    assert names('d') == ['d/e.frag']
    assert re.fullmatch(r'mesa-sched: passed over: d/a.hlsl.*\n', capsys.readouterr().err)


@pytest.mark.parametrize('declaration, is_es', [
    ('uniform float lowpass;', False), ('uniform float a_highp, mediump2, lowpass;', False),
    ('/* highp */ uniform float lowpass; // lowp', False), ('// #version 100\nuniform float lowpass;', False),
    ('/* #version 120 */ uniform/**/lowp float lowpass;', True)])
def test_the_language_of_a_capture_is_the_same_to_every_reader(declaration, is_es):
    """Only desktop GLSL has gl_Color, and only ES gl_MaxVaryingVectors."""
    built_in = 'gl_MaxVaryingVectors' if is_es else 'gl_Color'
    text = f'{declaration}\nvoid main() {{ gl_FragColor = vec4({built_in}) * lowpass; }}\n'
    capture, _ = files({'a.shader_test': f'[require]\nGLSL >= 0.00\n\n[fragment shader]\n{text}', 'a.frag': text})
    for [message] in on_opengl('.').values():
        assert log.parse_shader(message), message
    [source] = shader_test.read(capture, session.Limits())
    assert (source.language.is_es, source.first_line, source.body.strip()) == (is_es, 5, text.strip())


@pytest.mark.parametrize('old, new', [('>=', '=>'), ('[vertex', '[vertx'), ('[require]', '')])
def test_opengl_and_vulkan_refuse_a_malformed_file_alike(old, new):
    files({'a.shader_test': SHADER_TEST.replace(old, new)})
    [problem] = translate('--vulkan', '.')
    assert problem.startswith('refused: ') and on_opengl('.') == {'a.shader_test': [problem]}


def test_a_shader_test_file_may_have_any_name():
    assert names(*files({'a.glsl': SHADER_TEST, 'b': SHADER_TEST})) == ['a.glsl', 'b']


@pytest.mark.parametrize('damage, cause', [
    (lambda data: data[:-3], 'cut off'), (lambda data: data[:-4], 'not valid SPIR-V'), (lambda data: b'', 'empty'),
    (lambda data: data[:12], 'cut off'), (lambda data: data[:32], 'runs past the end'),
    (lambda data: data[:200] + bytes(len(data) - 200), 'damaged'), (lambda data: b'junk' + data, 'magic number'),
    (lambda data: data[:20] + b'\x0f\0\1\0' + data[20:], 'lacks an operand')])
def test_damaged_spirv_is_refused_alone(damage, cause):
    data = compile_to(Path('good.spv'), KERNEL.read_text(), 'comp').read_bytes()
    bad, (good, _) = translate(*files({'bad.spv': damage(data)}), 'good.spv')
    assert bad.startswith('refused: ') and cause in bad and 'stage 32 main' in good


def test_the_layout_comes_from_reflection_in_either_byte_order():
    words = array.array('I', compile_to(Path('k.spv'), KERNEL.read_text(), 'comp').read_bytes())
    words.byteswap()
    (lines, _), (swapped, _) = translate('k.spv', *files({'swapped.spv': words.tobytes()}))
    assert {'binding 0 0 7 1', 'binding 1 3 7 1', 'push 40', 'limit 2 maxBoundDescriptorSets'} <= set(lines)
    assert swapped == lines


@pytest.mark.parametrize('members, size', [
    ('layout(offset = 16) vec3 a;', 28), ('mat2x3 a;', 32), ('layout(row_major) mat2x3 a;', 24), ('dvec2 a;', 16),
    ('int b; float a[2][3];', 28), ('Pair a[2]; uint b;', 36), ('float b; Pair a;', 20), ('float b; Link a;', 16),
    ('uint64_t a;', 8), ('f16vec3 a;', 8), ('float16_t a;', 4), ('float a[N];', 20)])
def test_the_size_of_push_constants(members, size):
    [(lines, _)] = translate('--vulkan', *files({'a.comp': f'''#version 450
        #extension GL_EXT_buffer_reference : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(constant_id = 0) const int N = 5;
        struct Pair {{ vec2 x; float y; }};
        layout(buffer_reference) buffer Link {{ vec4 far[9]; }};
        layout(push_constant) uniform Constants {{ {members} }};
        void main() {{}}'''}))
    assert f'push {size}' in lines


def constants_of(module):
    Path('module.spv').write_bytes(module.to_bytes())
    text = subprocess.run(['spirv-dis', 'module.spv'], capture_output=True, text=True, check=True).stdout
    return dict(re.findall(r'%([A-Z]+) = OpSpecConstant(?: %\w+ )?(\S+)', text))


def test_specialization_constants_are_typed_and_size_the_workgroup():
    [(lines, [module])] = translate('--spec=0=0x80', '--spec=TAPS=-1', '--spec=ROOT=true', '--spec=3=2', '--vulkan',
                                    KERNEL)
    assert 'limit 128 maxComputeWorkGroupInvocations' in lines
    assert constants_of(module) == {'TAPS': '-1', 'ROOT': 'True', 'GAIN': '2'}


def test_narrow_and_wide_constants():
    [(_, [module])] = translate('--vulkan', '--spec=A=-2', f'--spec=B={2 ** 40 + 1}', '--spec=C=0', *files({
        'a.comp': """#version 450
            #extension GL_EXT_shader_explicit_arithmetic_types : require
            layout(constant_id = 0) const int16_t A = 1s;
            layout(constant_id = 1) const uint64_t B = 1ul;
            layout(constant_id = 2) const bool C = true;
            void main() {}"""}))
    assert constants_of(module) == {'A': '-2', 'B': str(2 ** 40 + 1), 'C': 'False'}


def test_a_constant_for_some_files_overrides_one_for_all():
    files({name: KERNEL.read_text() for name in ('d/a.comp', 'd/b1.comp', 'd/b2.comp', 'e/a.comp')})
    results = translate('--vulkan', '--spec=./d/a.comp:TAPS=5', '--spec=b*:1=7', '--spec=TAPS=3', 'd', 'e')
    assert [constants_of(module)['TAPS'] for _, [module] in results] == ['5', '7', '7', '3']


@pytest.mark.parametrize('declarations, words, size', [
    ('shared vec3 a[10]; shared uint b;', [], 124), ('shared mat2 a[2 * N + 1]; shared bool b;', ['--spec=N=3'], 116),
    ('shared float a[gl_WorkGroupSize.x], b, unused[9999];', ['--spec=0=32'], 132)])
def test_the_size_of_shared_memory(declarations, words, size):
    [(lines, _)] = translate('--vulkan', *words, *files({'a.comp': f"""#version 450
        layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const int N = 1;
        {declarations}
        void main() {{ a[0] = a[1]; b = b; }}"""}))
    assert f'limit {size} maxComputeSharedMemorySize' in lines


@pytest.mark.parametrize('fault, expected', [(log.CRASHED, (log.SKIPPED, 'needs Int16')),
                                             (log.CHECK_FAILED, (log.CHECK_FAILED, 'why'))])
def test_only_a_crash_is_put_down_to_a_capability_that_the_driver_does_not_advertise(fault, expected):
    assert executables.as_opengl('v3d', [Event('lacks', 'Int16'), Event(fault, 'why')], []) == [expected]


def test_debug_information_does_not_decide_validity():
    slang = MISJUDGED / 'slang-source-tag.comp.spv'
    subprocess.run(['glslangValidator', '-V', '--target-env', 'vulkan1.2', '-gVS', KERNEL, '-o', 'debug.spv'],
                   check=True)
    damaged = Path('debug.spv').read_bytes().replace(b'Shader.DebugInfo.100', b'Shader.DebugInfo.999')
    assert b'.999' in damaged
    for file in (slang, *files({'debug.spv': damaged})):
        [(_, [module])] = translate(file)
        assert module.to_bytes() == file.read_bytes()
    assert 'OpEntryPoint' in display.source_of(find(slang).programs[0], session.Limits())


@pytest.mark.parametrize('version, code, outcome', [
    (140, '', None), (150, '', 'remark: '), ('320 es', '', 'remark: '),
    (440, 'layout(std140, binding = 0) uniform U { layout(offset = 16) vec4 u; };\n#define v (v + u)', 'remark: '),
    (330, 'uniform sampler2D s[2];\nconst int i = 1;\n#define v texture(s[i], v.xy)', 'remark: '),
    (400, 'uniform sampler2D s[2];\n#define v texture(s[1], v.xy)', 'remark: '),
    (400, 'uniform sampler2D s[2];\n#define v texture(s[int(v.z)], v.xy)', 'skipped: needs GLSL 4.00, to index'),
    (400, 'uniform U { vec4 u; } b[2];\n#define v b[int(v.z)].u', 'skipped: needs GLSL 4.00, to index'),
    (400, 'uniform double d;\n#define v vec4(v * d)', 'skipped: needs GLSL 4.00; with that overridden')])
def test_a_pi_compiles_what_it_can_of_a_pcs_glsl_and_says_so(version, code, outcome):
    text = f'#version {version}\nin highp vec4 v; out highp vec4 c; {code}\nvoid main() {{ c = v * v; }}'
    files({'a.shader_test': f'[require]\nGLSL >= 0.00\n[fragment shader]\n{text}', 'b.frag': text})
    compiles = not (outcome or '').startswith('skipped')
    for messages in on_opengl('.', target='v3d71').values():
        assert bool(log.parse_shader(messages[0])) == compiles
        assert [message[:len(outcome or '')] for message in messages[compiles:]] == [outcome] * bool(outcome)


@pytest.mark.parametrize('words, cause', [
    (['--vulkan', '--spec', 'TAP=1', KERNEL], 'no such constant; theirs are: 0 1 2 3 GAIN ROOT TAPS'),
    (['--vulkan', '--spec', 'TAPS=1.5', KERNEL], 'a 32-bit int'), (['--vulkan', '--spec', '0=-1', KERNEL], 'uint'),
    (['--vulkan', '--spec', 'ROOT=maybe', KERNEL], 'true or false'), (['--spec', '0=1', KERNEL], 'need --vulkan'),
    (['--vulkan', '--spec', 'other.comp:TAPS=1', KERNEL], 'no file matches'), (['--spec', ':0=1', KERNEL], 'expected'),
    (['--robust-access', KERNEL], 'need --vulkan'), (['--subgroup-size', '0', KERNEL], 'must be 1 or more'),
    (['--entry', 'blur', KERNEL], '--entry blur'), (['-DX', 'a.shader_test'], '-D and -I are for'),
    (['-D', '=1', KERNEL], 'expected NAME'), (['-I', 'absent', KERNEL], 'absent is not a directory'),
    (['--vulkan', '--target', 'haswell', KERNEL], 'hsw (Intel Haswell (gen7.5)) has no Vulkan driver'),
    (['--target', 'a530', 'a.spv'], 'has no Vulkan driver')])
def test_bad_options_are_named(words, cause):
    files({'a.shader_test': SHADER_TEST, 'a.spv': ''})
    run = mesa_sched('run', '--target', 'pi5', *words)
    assert run.returncode == 2 and cause in run.stderr and 'Traceback' not in run.stderr


def test_default_targets_have_a_vulkan_driver_and_aliases_count_once():
    def chosen(*words):
        args = cli.make_parser().parse_args(['compare', *words])
        return [target.name for target in arguments.targets_from(args, vulkan=args.vulkan)]

    assert chosen('--vulkan') == ['v3d42', 'v3d71', 'a630', 'a750']
    assert chosen('--target', 'pi5', '--target', 'v3d71') == ['v3d71']


@pytest.mark.parametrize('vertex', [VERTEX, VERTEX.replace('300', '310').replace('out vec3', 'layout(location = 0) '
                                                                                 'out vec3')])
def test_opengl_stages_are_linked_by_name_for_vulkan(vertex):
    [(_, modules)] = translate('--vulkan', *files({'a.vert': vertex, 'a.frag': FRAGMENT}))
    outputs, inputs = ({variable.name: variable.slots for variable in module.variables(module.entry_points[0], way)}
                       for module, way in zip(modules, (spirv.Direction.OUT, spirv.Direction.IN)))
    assert inputs == outputs and inputs['uv'][0].location != inputs['tint'][0].location


def test_a_partner_has_the_whole_interface():
    [(_, (partner, given))] = translate('--vulkan', *files({'a.frag': '''#version 440
        layout(location = 0) in Block { vec3 a; mat2 b; } block;
        layout(location = 5, component = 2) flat in uvec2 c[2];
        layout(location = 5) flat in uint d;
        layout(location = 1) out ivec4 colour;
        void main() { colour = ivec4(block.a.x + block.b[1].y, c[1], d); }'''}))
    inputs = given.slots(given.entry_points[0], spirv.Direction.IN)
    assert [(slot.location, slot.component, slot.width) for slot in inputs] == [
        (0, 0, 3), (1, 0, 2), (2, 0, 2), (5, 0, 1), (5, 2, 2), (6, 2, 2)]
    assert partner.slots(partner.entry_points[0], spirv.Direction.OUT) == inputs


def test_samplers_of_two_stages_get_two_bindings():
    [(lines, _)] = translate('--vulkan', *files({
        'a.vert': '#version 440\nuniform samplerBuffer a; void main() { gl_Position = texelFetch(a, 1); }',
        'a.frag': FRAGMENT.replace('300 es', '440')}))
    assert sorted(line.split()[3] for line in lines if line.startswith('binding')) == ['1', '4']


def test_old_glsl_is_brought_up_to_date_for_vulkan():
    [(lines, _)] = translate('--vulkan', *files({'a.frag': """#version 120
        #extension GL_ARB_shader_texture_lod : require
        uniform sampler2D texture;
        uniform sampler2DShadow depth;
        varying vec4 at;
        void main() {
           float lit = shadow2DProj(depth, at).r;
           gl_FragData[0] = texture2DGradARB(texture, at.xy, at.zw, at.zw);
           gl_FragData[1] = vec4(lit);
        }"""}))
    assert [line for line in lines if line.startswith('colour')] == ['colour 0 37', 'colour 1 37']


def test_includes_through_a_link_and_from_above_the_root(tmp_path):
    above = '../' * (len(tmp_path.parts) + 1) + str(tmp_path / 'real/c.h')
    files({'s/a.frag': '#version 440\n#include "link/a.h"\n', 'real/a.h': '#include "b.h"\n',
           'real/b.h': 'void main() {}', 's/b.frag': f'#version 440\n#include "{above}"\n', 'real/c.h': ''})
    Path('s/link').symlink_to('../real')
    (lines, _), outside = translate('--vulkan', 's')
    assert 'stage 16 main' in lines and outside.startswith('failed: glslang: s/b.frag:2: ')


def test_a_page_is_not_written_over_a_shader():
    files({'a.vert': VERTEX, 'a.frag': FRAGMENT})
    run = mesa_sched('compare', '--html', 'a.vert', 'a.frag')
    assert run.returncode == 2 and 'would overwrite a.vert' in run.stderr and Path('a.vert').read_text() == VERTEX


def test_an_include_that_never_ends_is_stopped():
    files({'a.frag': '#version 440\n#include "a.h"\n', 'a.h': '#include "a.h"\n'})
    [problem] = translate('--vulkan', '--memory-limit', '300', '--time-limit', '2', 'a.frag')
    assert problem.startswith(('refused: glslangValidator broke down', 'failed: glslang: a.h:1: '))


def test_unreadable_files_are_refused():
    os.mkfifo('a.frag')
    files({'b.frag': EMPTY.encode('utf-16'), 'c.frag': EMPTY + ' ' * 2000})
    problems = translate('--size-limit', '0.001', '.')
    for problem, cause in zip(problems, ('regular', 'UTF-16', '--size-limit'), strict=True):
        assert problem.startswith('refused: ') and cause in problem


def test_glsl_files_give_what_their_shader_test_gives_however_they_are_saved():
    forms = {'plain': lambda text: text, 'crlf': lambda text: text.replace('\n', '\r\n'),
             'bom': lambda text: '\ufeff' + text, 'no end': str.rstrip,
             '-a b': lambda text: f'// #version 460\n\n/*\n[vertex shader]\n[as in the paper]\n*/\n{text}'}
    files({'reference.shader_test': SHADER_TEST, **{f'{name}.{suffix}': form(text) for name, form in forms.items()
                                                    for suffix, text in (('vert', VERTEX), ('frag', FRAGMENT))}})
    for options in ([], ['-DUNUSED']):
        results = on_opengl(*options, '.')
        reference = results.pop('reference.shader_test')
        assert len(reference) == 3 and results == {f'{name}.{{vert,frag}}': reference for name in forms}


@pytest.mark.parametrize('target', ['v3d71', 'a650', 'a690', 'mali400', 'hsw'])
def test_a_lone_stage_is_measured_on_opengl(target):
    if not build.Flavour().offered([target]):
        pytest.skip('this Mesa has no driver for it')
    results = on_opengl(*files({
        'a.vert': 'attribute vec4 p; varying vec4 v; void main() { gl_Position = p; v = sin(p); }',
        'b.vert': 'attribute vec4 p; void main() { gl_Position = p; }',
        'c.frag': 'precision mediump float; varying vec4 v; void main() { gl_FragColor = v * v; }'}), target=target)
    with_output, without, fragment = (log.parse_shader(messages[0])[1]['inst'] for messages in results.values())
    assert with_output > without and fragment


def test_defines_and_includes():
    files({'s/a.frag': FRAGMENT.replace('void main', '#include <far.h>\n#include "../near.h"\nvoid main')
           .replace('tint.xyzx', 'SHAPE(near(tint.xyzx))'),
           'near.h': '\ufeff#ifndef NEAR\r\n#define NEAR\r\nvec4 near(vec4 x) { return x; }\r\n#endif',
           'my lib/far.h': '#include "deep/shape.h"\n', 'my lib/deep/empty.h': '',
           'my lib/deep/shape.h': '#include "empty.h"\n'
                                  '#if LEVEL > 1\n#define SHAPE sin\n#else\n#define SHAPE\n#endif\n',
           'plain.frag': FRAGMENT, 'sine.frag': FRAGMENT.replace('tint.xyzx', 'sin(tint.xyzx)')})
    plain, sine = on_opengl('plain.frag', 'sine.frag').values()
    assert plain != sine
    assert on_opengl('-I', 'my lib', '-DLEVEL=1', 's') == {'s/a.frag': plain}
    assert on_opengl('-I', 'my lib', '-D', 'LEVEL=2', 's') == {'s/a.frag': sine}
    assert re.match(r'failed: glslang: s/a.frag:7: .*far.h.*-I adds', on_opengl('s')['s/a.frag'][0])


@pytest.mark.parametrize('version', ['100', '120', '300 es'])
def test_errors_name_the_users_file_and_line(version):
    files({'a.vert': f'// Title\n#version {version}\nvoid main() {{ gl_Position = vec4(0); }}',
           'a.frag': f'// Title\n#version {version}\n\nint x = typo;', 'h.h': '\nint x = typo;\n', 'good.h': '\n',
           'b.frag': f'#version {version}\n#include "h.h"\n',
           'c.frag': f'#version {version}\n#include "good.h"\ntypo;'})
    places = ('a.frag:4', 'h.h:2', 'c.frag:3')
    for [message], place in zip(on_opengl('.').values(), places, strict=True):
        assert message.startswith(f'failed: fragment error: {place}: ')
    for message, place in zip(translate('--vulkan', '.'), places, strict=True):
        assert message.startswith(f'failed: glslang: {place}: ')


@pytest.mark.parametrize('target', ['v3d71', 'a750'])
def test_vulkans_glsl_on_opengl_gets_a_hint(target):
    files({'a.frag': '#version 450\nlayout(set = 0, binding = 0) uniform U { vec4 u; };\nvoid main() {}',
           'b.frag': '#version 450\n// layout(set = 0)\ntypo'})
    [hinted], [plain] = on_opengl('.', target=target).values()
    assert hinted.endswith('''("set" is Vulkan's GLSL: add --vulkan)''') and '--vulkan' not in plain


def test_every_verb_takes_glsl_files():
    files({'a.vert': VERTEX, 'a.frag': FRAGMENT})

    def output(verb, *words):
        run = mesa_sched(verb, '--debug', '--target', 'pi5', *words, 'a.vert', 'a.frag')
        assert run.returncode == 0, run.stderr
        return run.stdout

    direct = json.loads(output('compare', '--json', '--keep', 'logs', '-DX=1'))['comparisons'][0]
    reported = json.loads(mesa_sched('report', '--json', 'logs/stock', 'logs/ours').stdout)['comparisons'][0]
    assert direct['shaders'] == reported['shaders'] and direct['after']['header']['defines'] == 'X=1'
    assert [shader['path'] for shader in direct['shaders']] == ['a.{vert,frag}'] * 3
    other = mesa_sched('compare', '--target', 'pi5', '--baseline', 'logs/stock', '-DX=2', 'a.vert', 'a.frag')
    assert other.returncode == 2 and 'has defines=X=1, and this run has defines=X=2' in other.stderr

    assert 'a.{vert,frag}' in output('bench', '--each', '--repeat', '1')
    assert 'in 3 distinct programs' in output('census')
    page = Path(output('explain').strip()).read_text()
    assert 'uniform mat4 matrix' in page and 'uniform sampler2D image' in page


@pytest.mark.parametrize('path', ['a.frag', 'a b.{vert,frag}', 'm.spv[vs,fs]', 'a - failed: b.comp',
                                  'x.shader_test - y/k.spv', 'a - FRAG shader: 1 inst.frag'])
def test_a_log_gives_back_any_name(path):
    reason = log.format_problem(log.FAILED, "b.frag - x[1] - crashed: ' - FRAG shader: 2 inst'")
    result = log.parse('log', [f'{path} - FRAG shader: 7 inst', f'{path} - figures: 1 lookups', f'{path} - {reason}',
                               f'{path} - Falling back to strategy', f'{path} - FRAG shader: 8 inst',
                               log.format_trailer(1, 2, 3)])
    assert [(key.path, values) for key, values in result.shaders.items()] == [
        (path, {'inst': 7, 'lookups': 1}), (path, {'inst': 8})]
    assert [problem[:2] for problem in result.problems] == [(path, log.FAILED)]


def test_a_report_keeps_vulkan_and_opengl_apart():
    body = f'\na.frag - FRAG shader: 7 inst\n{log.format_trailer(1, 1, 1)}\n'
    opengl, vulkan, plain = files({'both/a.log': log.format_header({'target': 'a750'}) + body,
                                   'both/b.log': log.format_header({'target': 'a750', **log.VULKAN}) + body,
                                   'shader-db.log': body})
    both = [pairing.read_by_target([Path('both')]) for _ in range(2)]
    assert [[log.is_vulkan(side.header) for side in pair] for pair in pairing.pair(*both, False)] == [
        [False, False], [True, True]]
    for other in (opengl, plain):
        with pytest.raises(UserError, match='against a750-vulkan'):
            pairing.pair(pairing.read_by_target([other]), pairing.read_by_target([vulkan]), False)
