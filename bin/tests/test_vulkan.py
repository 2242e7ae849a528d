# SPDX-License-Identifier: MIT
"""Real pipelines on v3dv and Turnip, in the debug build. `test --only vulkan` runs these."""
import dataclasses
import json
import re
import subprocess
from pathlib import Path

import pytest

import wrong_code
from command import mesa_sched
from mesa_sched import build, cli
from mesa_sched.base import paths, targets
from mesa_sched.inputs import workload
from mesa_sched.isa import listings
from mesa_sched.measure import comparison, drivers, figures_adreno, log, scoring, session
from mesa_sched.system import packages
from shader_files import FRAGMENT, KERNEL, SEVERAL_ENTRY_POINTS, VERTEX, assemble, compile_to, write

FLAVOUR = build.Flavour(debug=True, vulkan=True)
PASSES = {'v3d': {'nir', 'qpu'}, 'adreno': {'ir3', 'ir3-post'}}
WITH_VULKAN = FLAVOUR.offered(name for name, target in targets.ALL.items() if target.vulkan_driver)
BOTH = ['v3d71', 'a750']
FAMILIES = {'v3d71': scoring.V3D, 'a750': scoring.ADRENO}
CLOTH = paths.SHADERS / 'compute/cloth-step.shader_test'
MISJUDGED = paths.ROOT / 'bin/tests/inputs/misjudged'
WITH_FIGURES = session.Settings(timed=False, figures=True)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    packages.require('glsl', 'spirv')
    monkeypatch.chdir(tmp_path)


def translated(*words):
    args = cli.make_parser().parse_args(['run', '--vulkan', '--target', 'a750', *map(str, words)])
    return workload.from_arguments(args, args.paths).translated(session.Limits(), build.jobs())


def collect(target, work, settings=WITH_FIGURES, **variables):
    driver = drivers.prepare(targets.lookup(target), FLAVOUR, workload=work)
    return session.collect(dataclasses.replace(driver, environment={**driver.environment, **variables}), work.files,
                           settings)


def measure(target, *words, **more):
    with translated(*words) as work:
        return collect(target, work, **more)


def by_stage(result):
    assert not result.problems
    return {key.stage: values for key, values in result.shaders.items()}


@pytest.fixture(scope='module')
def shaders():
    with translated(paths.SHADERS) as work:
        yield work


@pytest.mark.parametrize('target, policy', [*((target, 'best') for target in WITH_VULKAN),
                                            *((target, 'random') for target in ('v3d42', 'v3d71', 'a630', 'a750'))])
def test_our_shaders_go_through_our_schedulers_and_the_checkers(shaders, target, policy):
    result = collect(target, shaders, MESA_SCHED_POLICY=policy)
    family = targets.lookup(target).family
    assert sorted(problem[1:] for problem in result.problems) == [
        (log.SKIPPED, "needs OpenGL's ARB programs"),
        (log.SKIPPED, "needs OpenGL's fixed-function state (gl_TextureMatrix)"),
        *[(log.SKIPPED, 'needs tessellation shaders')] * (family == 'v3d'),
        *[(log.SKIPPED, 'needs the SPIR-V capability StorageBuffer16BitAccess')] * 2 * ('a610' <= target <= 'a640')]
    assert result.paths() == set(map(str, shaders.files))
    for path in {key.path for key in result.shaders}:
        assert {call.name for call in result.calls if call.path == path} == PASSES[family]

    for key, values in result.shaders.items():
        if family == 'v3d':  # the figures find the listing by its length, and count the stalls afresh
            assert values['inst-and-stalls'] == values['inst'] + values['recounted-stalls']
        else:
            assert values['inst'] == sum(values[f'cat{number}'] for number in range(8)) and 'before-discard' in values


@pytest.mark.parametrize('target', ['a630', 'a650', 'a660', 'a690', 'a750'])
def test_the_wave_size_that_we_derive_for_opengl_is_turnips(target):
    def source(vectors):
        return f'''#version 440
            layout(binding = 0) uniform sampler2D image;
            layout(location = 0) in vec4 at;
            layout(location = 0) out vec4 colour;
            void main() {{
               {"".join(f"vec4 v{n} = at * {n + 2}.0;" for n in range(vectors))}
               while (v0.x < at.y) {{ {"".join(f"v{n} *= v{(n + 1) % vectors};" for n in range(vectors))} }}
               colour = {" + ".join(f"v{n}" for n in range(vectors))};
            }}'''

    result = measure(target, *write(Path(), {f'{count}.frag': source(count) for count in (4, 36)}))
    assert max(values['full'] for values in result.shaders.values()) > 32
    for values in result.shaders.values():
        without = {name: value for name, value in values.items() if name != 'double-threadsize'}
        derived = figures_adreno.measure(target, 'FRAG', without, listings.Printed('', ['end']))
        assert derived['double-threadsize'] == values['double-threadsize']


@pytest.mark.parametrize('target', BOTH)
def test_a_kernel_with_push_and_specialization_constants_buffers_and_subgroups(target):
    compile_to(Path('kernel.spv'), KERNEL.read_text(), 'comp')

    def compare(*words):
        run = mesa_sched('compare', '--debug', '--json', '--target', target, *words, 'kernel.spv')
        assert run.returncode == 0, run.stderr
        [comparison] = json.loads(run.stdout)['comparisons']
        [shader] = comparison['shaders']
        assert shader['path'] == 'kernel.spv' and comparison['after']['header']['api'] == 'vulkan'
        assert comparison['cost']['name'] == FAMILIES[target].cost.name
        return shader

    default, longer = compare('--keep', 'logs'), compare('--spec', 'TAPS=8', '--spec', '0=128')
    assert 0 < default['cost_before'] < longer['cost_before'] and 0 < default['cost_after'] < longer['cost_after']
    assert compare('--baseline', f'logs/stock/{target}-vulkan.log') == default

    compile_to(Path('fixed.spv'), KERNEL.read_text().replace('TAPS = 2', 'TAPS = 8').replace('x = 64', 'x = 128'),
               'comp')
    assert list(by_stage(measure(target, 'fixed.spv')).values()) == [longer['after']]


@pytest.mark.parametrize('target', BOTH)
def test_a_lone_stage_is_measured_as_in_its_program_and_its_partner_is_not(target):
    in_order = FRAGMENT.replace('in vec3 tint;\nin vec2 uv;', 'in vec2 uv;\nin vec3 tint;')
    write(Path(), {'a.vert': VERTEX, 'a.frag': in_order.replace('mediump', 'highp')})
    results = [measure(target, *names) for names in (['a.vert', 'a.frag'], ['a.vert'], ['a.frag'])]
    both, vertex, fragment = map(by_stage, results)
    assert (len(vertex), len(fragment)) == (2, 1)
    assert vertex | fragment == both
    assert len(results[0].calls) == len(results[1].calls) + len(results[2].calls)


@pytest.mark.parametrize('suffix, stage, source', [
    ('tesc', 'TCS', 'layout(vertices = 4) out; layout(location = 0) in vec3 a[]; layout(location = 0) out vec3 b[];'
     'layout(location = 1) patch out vec2 c[2]; void main() { b[gl_InvocationID] = a[1]; c[1] = a[2].xy; }'),
    ('tese', 'TES', 'layout(quads) in; layout(location = 0) in vec3 a[]; layout(location = 1) patch in vec2 c[2];'
     'layout(location = 0) out vec2 d; void main() { gl_Position = a[2].xyzz; d = c[1]; }'),
    ('geom', 'GEOM', 'layout(lines) in; layout(points, max_vertices = 1) out; layout(location = 3) in ivec4 a[];'
     'layout(location = 0) flat out int b; void main() { b = a[1].w; gl_Position = vec4(a[0]); EmitVertex(); }')])
def test_a_stage_from_the_middle_gets_partners_on_both_sides(suffix, stage, source):
    assert list(by_stage(measure('a750', *write(Path(), {f'a.{suffix}': f'#version 440\n{source}'})))) == [stage]


@pytest.mark.parametrize('target', BOTH)
def test_every_kind_of_descriptor(target):
    [values] = by_stage(measure(target, *write(Path(), {'a.frag': '''#version 450
        layout(constant_id = 3) const int N = 2;
        layout(set = 2, binding = 2) uniform sampler2D combined[N];
        layout(set = 2, binding = 3) uniform texture2D image;
        layout(set = 2, binding = 4) uniform sampler filtering;
        layout(set = 2, binding = 5) uniform textureBuffer texels;
        layout(set = 2, binding = 7, r32f) uniform imageBuffer stored_texels;
        layout(set = 2, binding = 8, r32f) uniform image2D stored_image;
        layout(input_attachment_index = 1, binding = 0) uniform usubpassInput earlier;
        layout(binding = 1) uniform Uniforms { ivec2 offset; };
        layout(location = 1) out uvec4 colour;
        void main() {
           ivec2 at = ivec2(gl_FragCoord) + offset;
           colour = subpassLoad(earlier) + uvec4(texture(combined[N - 1], vec2(at)) + texelFetch(texels, at.x) +
              texture(sampler2D(image, filtering), vec2(at)) + imageLoad(stored_texels, 1) +
              imageLoad(stored_image, at));
        }'''}), '--spec', 'N=4')).values()
    assert values['lookups' if target == 'v3d71' else 'cat5'] >= 4


def test_v3dvs_spills_are_counts_and_not_bytes():
    vectors = range(24)
    write(Path(), {'a.comp': f'''#version 440
        layout(local_size_x = 16) in;
        layout(binding = 0) buffer Data {{ vec4 data[]; }};
        void main() {{
           {"".join(f"vec4 v{n} = data[gl_LocalInvocationIndex + {n}];" for n in vectors)}
           while (v0.x < 9.0) {{ {"".join(f"v{n} *= v{(n + 1) % len(vectors)};" for n in vectors)} }}
           data[gl_LocalInvocationIndex] = {" + ".join(f"v{n}" for n in vectors)};
        }}'''})
    [values] = by_stage(measure('v3d71', 'a.comp')).values()
    assert 0 < values['spills'] < values['fills'] and values['spills'] + values['fills'] <= values['lookups']
    assert values['strategy'] > 0 and 'fallbacks' not in values


def test_what_a_driver_lacks_is_a_skip_and_the_run_goes_on():
    head = '#version 450\nlayout(binding = 0) buffer B { float x; };\n'
    assemble(Path('m.spv'), SEVERAL_ENTRY_POINTS)
    write(Path(), {'a.comp': head + 'void main() { x = float(double(x) * 0.1lf); }',
                   'b.comp': head + 'layout(push_constant) uniform P { float p[99]; }; void main() { x = p[98]; }'})
    result = measure('v3d71', '.')
    assert result.problems == [('a.comp', log.SKIPPED, 'needs the SPIR-V capability Float64'),
                               ('b.comp', log.SKIPPED, 'needs maxPushConstantsSize of 396, not 128'),
                               ('m.spv[sharpen]', log.SKIPPED, 'needs maxComputeWorkGroupInvocations of 512, not 256')]
    assert [key.path for key in result.shaders] == ['m.spv[blur]', *['m.spv[vs,fs]'] * 3]


@pytest.mark.parametrize('target, shared', [('v3d71', 16384), ('a750', 32768)])
def test_real_shaders_are_measured_or_skipped_for_their_true_reason(target, shared):
    names = ['bytes-as-vector.comp', 'shared-too-large.comp', 'slang-source-tag.comp.spv']
    result = measure(target, *(MISJUDGED / name for name in names))
    assert [Path(key.path).name for key in result.shaders] == names[::2]
    assert [problem[1:] for problem in result.problems] == [
        (log.SKIPPED, f'needs maxComputeSharedMemorySize of 49152, not {shared}')]
    assert result.remarks_in_brief() == (target == 'v3d71') * [
        'In 1 file, the driver compiles the SPIR-V capability Int8, which it does not advertise.']


def test_loops_that_stock_rolls_up_again_count_by_their_trips():
    stock, ours = (measure('v3d71', MISJUDGED / 'fft-unrolled.comp', MESA_SCHED_POLICY=policy)
                   for policy in ('stock', 'best'))
    result = comparison.compare(stock, ours)
    assert result.shaders.verdicts == ['helped'] and result.estimate.total.before > 10 * result.cost.before
    assert [[row['guessed-loops'] for row in side.shaders.values()] for side in (stock, ours)] == [[0], [0]]


def test_an_unset_workgroup_size_is_remarked_on():
    [remark] = measure('v3d71', KERNEL, CLOTH).remarks
    assert remark == (str(KERNEL), log.REMARK, 'the workgroup has its default size of 64x1x1; --spec sets it')
    assert not measure('v3d71', '--spec', '0=64', KERNEL).remarks


def test_robust_access_and_a_subgroup_size_reach_the_driver():
    plain, robust = (measure('v3d71', *words, KERNEL) for words in ([], ['--robust-access']))
    assert by_stage(robust)['MESA_SHADER_COMPUTE']['inst'] > by_stage(plain)['MESA_SHADER_COMPUTE']['inst']
    assert robust.header['access'] == 'robust'
    assert [by_stage(measure('a750', '--spec=0=256', '--subgroup-size', size, KERNEL))['CL']['double-threadsize']
            for size in (64, 128)] == [0, 1]
    for size in (32, 96):
        [problem] = measure('a750', '--subgroup-size', size, KERNEL).problems
        assert problem.kind == log.SKIPPED and '--subgroup-size' in problem.reason


@pytest.mark.parametrize('target', BOTH)
def test_the_same_shader_is_compiled_each_time(target):
    result = measure(target, *write(Path(), {f'{name}.comp': KERNEL.read_text() for name in 'ab'}))
    assert [call.path for call in result.calls].count('a.comp') == len(result.calls) / 2 > 0


@pytest.mark.parametrize('target, name', [(target, name) for target in ('v3d42', 'v3d71', 'a630', 'a750')
                                          for name in sorted(PASSES[targets.lookup(target).family])])
def test_the_illegal_policy_is_caught_in_each_file(target, name):
    # Turnip compiles shaders of its own when it starts, so the policy is for one shader's hash alone.
    [file] = write(Path(), {'again.shader_test': CLOTH.read_text()})
    with translated(CLOTH, file) as work:
        hashes = {call.fields()['shader'] for call in collect(target, work).calls}
        result = collect(target, work, MESA_SCHED_POLICY=f'{name}=illegal', MESA_SCHED_SHADER_BISECT_LO=min(hashes),
                         MESA_SCHED_SHADER_BISECT_HI=max(hashes))
    assert [(problem.kind, problem.reason.partition(':')[0]) for problem in result.problems] == [
        (log.CHECK_FAILED, name.removesuffix('-post'))] * 2


def test_no_uniform_load_rides_on_the_write_of_a_sample_mask():
    result = measure('v3d71', KERNEL.with_name('sample-mask-among-loads.shader_test'))
    assert list(by_stage(result)) == ['MESA_SHADER_FRAGMENT']


def test_a_test_of_the_sample_mask_stays_after_a_demote():
    """The proof ends the compile if it does not."""
    result = measure('v3d71', KERNEL.with_name('elect-after-demote.frag'))
    assert list(by_stage(result)) == ['MESA_SHADER_FRAGMENT']


def test_a_limit_costs_only_its_file():
    result = measure('a750', CLOTH, KERNEL, settings=session.Settings(limits=session.Limits(memory_mb=1)))
    assert [problem.kind for problem in result.problems] == [log.OUT_OF_MEMORY] * 2


@pytest.mark.parametrize('target', ['v3d42', 'a630'])
def test_driconf_selects_stock_and_the_pipeline_cache_follows(target, tmp_path):
    def outcome(policy, **more):
        with translated(CLOTH) as work:
            driver = drivers.prepare(targets.lookup(target), FLAVOUR)
            run = subprocess.run([driver.runner, '--serve'], input=f'{work.translations[CLOTH].file}\0', text=True,
                                 env={**driver.environment, 'MESA_SCHED_DEBUG': 'stats', 'MESA_SCHED_POLICY': policy,
                                      **more}, capture_output=True)
        assert run.returncode == 0 and f'(mesa-sched {paths.version()});' in run.stdout, run.stdout + run.stderr
        return 'policy=stock:' in run.stderr, re.search('pipeline cache (.*)', run.stdout)[1]

    (tmp_path / 'test.conf').write_text('''<driconf><device><engine engine_name_match="^mesa-sched$">
        <option name="mesa_sched_policy" value="stock"/></engine></device></driconf>''')
    best, stock = outcome(''), outcome('stock')
    assert stock[0] and not best[0] and stock[1] != best[1]
    assert outcome('', DRIRC_CONFIGDIR=str(tmp_path)) == stock
    assert outcome('best', DRIRC_CONFIGDIR=str(tmp_path)) == best


@pytest.mark.parametrize('target, mnemonic', [('v3d71', 'thrsw'), ('a750', 'bary.f')])
def test_the_other_verbs(target, mnemonic):
    write(Path(), {'a.vert': VERTEX, 'a.frag': FRAGMENT})

    def output(verb, *words):
        run = mesa_sched(verb, '--vulkan', '--debug', '--target', target, *words)
        assert run.returncode == 0, run.stdout + run.stderr
        return run.stdout

    assert mnemonic in Path(output('explain', 'a.vert', 'a.frag').strip()).read_text()
    assert 'in 1 distinct programs' in output('census', 'a.frag')
    [row] = json.loads(output('bench', '--json', '--repeat', '1', 'a.frag'))['rows']
    assert all(row['milliseconds']) and not row['notes']


@pytest.mark.parametrize('target', ['v3d42', 'v3d71', 'a630', 'a650', 'a750'])
def test_generated_shaders_pass_the_checkers(target):
    run = mesa_sched('fuzz', '--vulkan', '--debug', '--target', target, '--count', 25)
    assert run.returncode == 0, run.stdout + run.stderr
    counts = re.findall(rf'^{target} +\w+ +25 +(\d+)', run.stdout, re.M)
    assert len(counts) == 2 and min(map(int, counts)) >= 25


@pytest.mark.parametrize('target', [name for name in WITH_VULKAN if targets.lookup(name).family == 'adreno'])
def test_the_inputs_that_once_gave_wrong_code_compile_to_right_code(target):
    wrong_code.check(target, '--vulkan')


@pytest.mark.parametrize('policy', ['best', 'random'])
@pytest.mark.parametrize('target', ['a660', 'a750'])
def test_the_code_of_every_subgroup_macro_is_proved(target, policy):
    result = measure(target, paths.ROOT / 'bin/tests/inputs/vulkan/subgroup-macros.comp', MESA_SCHED_POLICY=policy)
    assert len(by_stage(result)) == 1
