# SPDX-License-Identifier: MIT
"""`verify` on softpipe, with faults planted by planted.py."""
import contextlib
import errno
import html.parser
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy
import psutil
import pytest

from command import mesa_sched
from mesa_sched import build
from mesa_sched.base import paths
from mesa_sched.base.errors import UserError
from mesa_sched.build import environment
from mesa_sched.verify import comparing, report
from mesa_sched.verify.drawing import Output
from mesa_sched.verify.journal import Journal
from mesa_sched.verify.results import Result

HERE = Path(__file__).parent
VERIFY = ('verify', '--software', '--debug', '--output', 'out')
HOSTILE = '<img src=x onerror=alert(1)>"\'&'

VERTEX = '''[require]
GLSL >= 1.30
[vertex shader]
#version 130
#define FAULT 0 // VS 0
in vec4 place;
uniform float scale;
out float unseen;
void main() { gl_Position = place + vec4(999, 0, 0, 0); unseen = place.x * scale + float(FAULT) * 0.01; }
[fragment shader]
#version 130
in float unseen;
void main() { gl_FragColor = vec4(unseen > 9999.0); }
'''
FRAGMENT = f'''[require]
GLSL ES >= 1.00
[fragment shader]
#version 100
#define FAULT 0 // FS 2
// </pre>{HOSTILE}
precision highp float;
varying vec2 at;
uniform sampler2D map;
void main() {{
   vec4 colour = texture2D(map, at * 0.1);
   if (at.x < 0.5) {{
      colour *= texture2D(map, at).a;
   }} else {{
      colour *= texture2D(map, at) * vec4(1, FAULT == 1 ? 0.5 : 1.0, 1, 1);
   }}
   gl_FragColor = colour;
}}
'''
COMPUTE = '''[require]
GLSL ES >= 3.10
[compute shader]
#version 310 es
#define FAULT 0 // CS 0
layout(local_size_x = 4) in;
layout(std430) buffer Data { uint words[]; };
void main() { uint i = gl_GlobalInvocationID.x; words[i] = words[i + 8u] * 77777u + 9u + uint(FAULT == 1 && i == 5u); }
'''


def fragment(body, declarations=''):
    return ('[require]\nGLSL ES >= 1.00\n[fragment shader]\n#version 100\n'
            f'{declarations}\nprecision highp float;\nuniform vec4 u;\nvoid main() {{ {body} }}\n')


GOOD = fragment('gl_FragColor = u * u.x + u.y;')
ENDLESS = fragment('vec4 c = u * u; while (FAULT == 1 && c.x > -9.0) c = abs(c.yzwx); gl_FragColor = c;',
                   '#define FAULT 0 // FS 0')


def looking_up(body):
    return fragment(f'gl_FragColor = u; {body}', '#define FAULT 0 // OURS\nuniform sampler2D map;')


BIASED = 'texture2D(map, gl_FragCoord.xy * 0.1, -9.0 * float(FAULT))'
STRIPE = 'floor(gl_FragCoord.x) == 5.0'


def write(directory, **files):
    for name, text in files.items():
        (directory / f'{name}.shader_test').write_text(text)


def start_planted(directory, *words):
    return subprocess.Popen([sys.executable, HERE / 'planted.py', *VERIFY, '--samples', '0', *words, '.'], text=True,
                            cwd=directory, env={**os.environ, 'MESA_SCHED_POLICY': 'random'}, stdout=subprocess.PIPE,
                            stderr=subprocess.PIPE)


def planted(directory, *words):
    process = start_planted(directory, *words)
    stdout, stderr = process.communicate()
    return subprocess.CompletedProcess(words, process.returncode, stdout, stderr)


def results(directory):
    return {Path(one['path']).stem: one for one in json.loads((directory / 'out/report.json').read_text())['results']}


def verdicts(directory):
    return {name: one['verdict'] for name, one in results(directory).items()}


@pytest.fixture(scope='module')
def miscompiled(tmp_path_factory):
    directory = tmp_path_factory.mktemp('miscompiled')
    write(directory, vertex=VERTEX, compute=COMPUTE, good=GOOD, **{HOSTILE: FRAGMENT})
    run = planted(directory)
    assert run.returncode == 1, run.stderr
    return directory, run


@pytest.mark.parametrize('name, stage, block, output', [
    ('vertex', 'VS', 0, 'feedback'), (HOSTILE, 'FS', 2, 'colour 0'), ('compute', 'CS', 0, 'buffer Data, integers')])
def test_a_miscompile_is_found_and_bisected(miscompiled, name, stage, block, output):
    directory, run = miscompiled
    result = results(directory)[name]
    assert result['verdict'] == 'mismatch' and output in result['reason']
    culprit = result['culprit']
    assert (culprit['stage'], culprit['passes'], culprit['blocks']) == (stage, ['nir'], [block])
    assert f'{stage} shader {culprit["shaders"][0]}, pass nir, block {block}' in run.stdout
    assert verdicts(directory)['good'] == 'same'


def test_the_page_holds_the_images_and_keeps_text_as_text(miscompiled):
    images, texts = [], []
    parser = html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: images.extend(value for name, value in attributes
                                                                   if name in ('src', 'href'))
    parser.handle_data = texts.append
    parser.feed((miscompiled[0] / 'out/report.html').read_text())
    assert len(set(images[:3])) == 3 and all(source.startswith('data:image/png;base64,') for source in images)
    assert FRAGMENT in texts and f' {HOSTILE}.shader_test' in texts


def test_what_proves_nothing_is_no_pass(tmp_path):
    write(tmp_path, noisy=fragment('gl_FragColor = vec4(NOISE) / 4096.0;', '#define NOISE 0'),
          discards=VERTEX.replace('// VS 0', '').replace('gl_FragColor', 'if (unseen < 9999.0) discard; gl_FragColor'),
          idle=COMPUTE.split('#define')[0] + 'layout(local_size_x = 1) in;\nvoid main() {}\n', broken=fragment('no'),
          divergent=looking_up(f'if ({STRIPE}) gl_FragColor = {BIASED};'))
    run = planted(tmp_path)
    assert verdicts(tmp_path) == {'noisy': 'unstable', 'discards': 'blank', 'idle': 'blank', 'broken': 'skipped',
                                  'divergent': 'undefined'}
    assert run.returncode == 2 and 'nothing was verified' in run.stderr


def test_only_divergent_pixels_are_excused(tmp_path):
    commented = (HERE / 'inputs/verify/word-in-a-comment.shader_test').read_text()
    write(tmp_path, comment=commented.replace('uv * 4.0', 'uv * 4.0, float(FAULT)').replace(
              'precision', '#define FAULT 0 // OURS\nprecision'),
          whole_quads=looking_up(f'if (gl_FragCoord.x < 6.0) gl_FragColor = {BIASED};'),
          one_quad_more=looking_up(f'if (gl_FragCoord.x < 3.0) gl_FragColor = {BIASED};'),
          not_the_level=looking_up(f'if ({STRIPE}) gl_FragColor = texture2D(map, u.xy) + float(FAULT);'),
          racing=fragment('gl_FragData[0] = u + float(FAULT); gl_FragDepthEXT = float(NOISE) / 4096.0;',
                          '#extension GL_EXT_frag_depth : require\n#define NOISE 0\n#define FAULT 0 // OURS'))
    assert planted(tmp_path, '--no-bisect').returncode == 1
    assert set(verdicts(tmp_path).values()) == {'mismatch'}
    assert ': 64 of 1024 pixels' in results(tmp_path)['one_quad_more']['reason']
    assert results(tmp_path)['not_the_level']['reason'].startswith('without mipmaps')


def test_a_wrong_patch_and_a_fallback_are_failures(tmp_path):
    write(tmp_path, **{kind: fragment('gl_FragColor = u * u + float(FAULT);', f'#define FAULT 0 // {kind}')
                       for kind in ('PATCH', 'FALLBACK')})
    run = planted(tmp_path)
    assert run.returncode == 1 and verdicts(tmp_path) == {'PATCH': 'mismatch', 'FALLBACK': 'fallback'}
    assert 'bisected: it needs none of our schedulers' in run.stdout and 'fell back: nir: planted' in run.stdout
    setup = json.loads((tmp_path / 'out/report.json').read_text())['setup']
    assert 'mesa-sched' in setup['Driver'] and 'mesa-sched' not in setup['Against']


def test_the_installed_driver_can_be_the_reference(tmp_path):
    """Stock's libraries stand in for the system's, and then ours do."""
    write(tmp_path, good=GOOD)
    for variant, status, text in (('stock', 0, 'the installed driver, OpenGL'), ('ours', 2, 'is ours')):
        (tmp_path / variant).symlink_to(build.ensure(build.Flavour(debug=True, variant=variant)))
        run = mesa_sched(*VERIFY, '--samples', '0', '--against', 'system', 'good.shader_test', cwd=tmp_path,
                         LD_LIBRARY_PATH=str(tmp_path / variant))
        assert run.returncode == status and text in run.stdout + run.stderr


@pytest.mark.parametrize('variables, status, text', [
    ({'MESA_SCHED_POLICY': 'stock'}, 2, 'our schedulers order nothing'),
    ({'MESA_SCHED_SHADER_BISECT_LO': 'ffffffff'}, 2, 'our schedulers ordered no block'),
    ({'MESA_SCHED_POLICY': 'stock', 'MESA_SCHED_VARIANT': 'ours'}, 0, 'Nothing of our schedulers was verified')])
def test_a_run_without_our_code_is_bad_input_unless_bisect_asks_for_it(tmp_path, variables, status, text):
    write(tmp_path, good=GOOD)
    run = mesa_sched(*VERIFY, '--samples', '0', '.', cwd=tmp_path, **variables)
    assert run.returncode == status and text in run.stdout + run.stderr


def test_a_full_disk_is_named_and_leaves_no_empty_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, 'No space')

    with pytest.raises(UserError, match='cannot write .*journal.jsonl: No space'):
        with Journal(tmp_path / 'journal.jsonl') as journal:
            monkeypatch.setattr(os, 'fsync', full)
            journal.announce('key', 'path', 'step')
    assert not any(tmp_path.iterdir())


def test_an_older_journal_and_report_still_open(tmp_path, capsys):
    """Version 0.2.0 wrote both. The machine went down in the journal's last file."""
    shutil.copy(HERE / 'inputs/verify/older-journal.jsonl', tmp_path / 'journal')
    with Journal(tmp_path / 'journal') as journal:
        assert [one.verdict for one in journal.results.values()] == ['skipped', 'mismatch', 'undefined', 'same', 'hang']
    assert 'z.shader_test: the last run never came back' in capsys.readouterr().err

    old = json.loads((HERE / 'inputs/verify/older-report.json').read_text())
    found = report.Report(old['setup'], [Result.from_json(one) for one in old['results']])
    assert 'pass nir, block 0' in found.text() and '1 of 4 files draw the same' in found.html()

    def holds(new, old):
        if isinstance(old, dict):
            return all(holds(new[key], old[key]) for key in old)
        return all(map(holds, new, old)) if isinstance(old, list) else new == old
    assert holds(json.loads(found.json()), old)


def test_a_hang_is_named_and_the_rest_go_on(tmp_path):
    write(tmp_path, a=ENDLESS, b=GOOD)
    run = planted(tmp_path, '--time-limit', '8')
    assert run.returncode == 1 and 'hang: a.shader_test: with our schedulers: no answer in 8 s' in run.stdout
    assert verdicts(tmp_path) == {'a': 'hang', 'b': 'same'}


def stop_in_the_hang(directory, number):
    write(directory, b=ENDLESS)
    process, journal = start_planted(directory), directory / 'out/journal.jsonl'
    while not (journal.exists() and '"b.shader_test", "step": "our schedulers"' in journal.read_text()):
        assert process.poll() is None, process.communicate()
        time.sleep(0.05)
    command = psutil.Process(process.pid)
    command.suspend()
    runners = command.children(recursive=True)
    process.send_signal(number)
    command.resume()
    process.communicate()
    for runner in runners:
        with contextlib.suppress(psutil.NoSuchProcess):
            runner.kill()
    return journal


def test_after_a_reboot_the_next_run_names_the_culprit_and_goes_on(tmp_path):
    write(tmp_path, a=GOOD, c=GOOD)
    journal = stop_in_the_hang(tmp_path, signal.SIGKILL)
    with journal.open('a') as stream:
        stream.write('{"key": "cut off by the po')
    run = planted(tmp_path)
    assert run.returncode == 1 and 'b.shader_test: the last run never came back from our schedulers' in run.stderr
    assert verdicts(tmp_path) == {'a': 'same', 'b': 'hang', 'c': 'same'}
    assert journal.read_text().count('"a.shader_test", "step": "our schedulers"') == 1

    with Journal(journal) as reopened:
        assert reopened.results == {}, 'a run that finished is not resumed'


def test_an_interrupted_run_blames_no_file(tmp_path):
    stop_in_the_hang(tmp_path, signal.SIGINT)
    write(tmp_path, b=GOOD)
    run = planted(tmp_path)
    assert run.returncode == 0 and 'never came back' not in run.stderr


def test_an_illegal_order_is_stopped_and_bisected(tmp_path):
    # The policy breaks edges by chance, so one block gets enough of them to fail by itself.
    write(tmp_path, one=FRAGMENT.replace('gl_FragColor = colour', f'gl_FragColor = {"sin(" * 16}colour{")" * 16}'))
    run = mesa_sched(*VERIFY, '.', cwd=tmp_path, MESA_SCHED_POLICY='illegal')
    result = results(tmp_path)['one']
    assert run.returncode == 1 and result['verdict'] == 'crash' and 'sched check failed: nir' in result['reason']
    assert result['culprit']['is_confirmed'] and len(result['culprit']['blocks']) == 1


def test_our_shaders_and_generated_ones_are_the_same_and_are_timed(tmp_path):
    names = ('compute/luminance-histogram', 'lighting/arb-lightmap', 'world/wireframe-geometry', 'ui/video-frame')
    run = mesa_sched(*VERIFY, '--json', '--samples', '2', '--generated', '3',
                     *(paths.SHADERS / f'{name}.shader_test' for name in names), cwd=tmp_path)
    assert run.returncode == 0, run.stdout + run.stderr
    found = json.loads(run.stdout)['results']
    assert len(found) == 7 and all(one['verdict'] == 'same' and one['blocks_scheduled'] for one in found[:4])
    assert {one['verdict'] for one in found[4:]} - {'blank'} == {'same'}
    timings = [each for one in found for each in one['timings']]
    assert {each['workload'] for each in timings} == {'vertex', 'fragment', 'compute'}
    assert all(len(each['our_seconds']) == len(each['control_seconds']) == 2
               and 0 < each['interval'][0] <= each['ratio'] <= each['interval'][1] for each in timings)
    assert 'from a software renderer, and mean nothing' in (tmp_path / 'out/report.txt').read_text()


@pytest.mark.parametrize('api', ['gl', 'es'])
def test_a_trace_replays_and_compares(tmp_path, api):
    variables = environment.for_softpipe(build.ensure(build.Flavour(debug=True)))
    for name, colour in (('lit', 'vec4(at * 0.5 + 0.5, 0.25, 1.0)'), ('dark', 'vec4(0.0)')):
        subprocess.run(['apitrace', 'trace', '--api', 'egl', '--output', tmp_path / f'{name}.trace', sys.executable,
                        HERE / 'spinning_triangle.py', api, colour], env=variables, check=True, capture_output=True)
    assert mesa_sched(*VERIFY, '--samples', '1', '.', cwd=tmp_path).returncode == 0
    assert verdicts(tmp_path) == {'lit': 'same', 'dark': 'blank'}
    assert [one['workload'] for one in results(tmp_path)['lit']['timings']] == ['frame']
    if api == 'gl':
        return

    # Mesa swaps in the changed shader, on our side alone.
    subprocess.run(['eglretrace', '--headless', 'lit.trace'], cwd=tmp_path, check=True, capture_output=True, env={
        **variables, 'WAFFLE_PLATFORM': 'surfaceless_egl', 'MESA_SHADER_DUMP_PATH': str(tmp_path)})
    shader, = tmp_path.glob('FS_*.glsl')
    shader.write_text(shader.read_text().replace('0.25', '0.75'))
    (tmp_path / 'eglretrace').write_text(f'''#!/bin/sh
[ -z "$MESA_SCHED_POLICY" ] || export MESA_SHADER_READ_PATH=.
exec {shutil.which("eglretrace")} "$@"\n''')
    (tmp_path / 'eglretrace').chmod(0o755)
    run = mesa_sched(*VERIFY, '--no-bisect', 'lit.trace', cwd=tmp_path, PATH=f'{tmp_path}:{os.environ["PATH"]}')
    assert run.returncode == 1 and 'mismatch: lit.trace: frame 0' in run.stdout
    assert 'B: stock 64, ours 191' in results(tmp_path)['lit']['differences'][2]['detail']


@pytest.mark.parametrize('words, cause', [
    (['absent'], 'absent: no such file'), (['empty'], 'empty: no .shader_test'),
    (['junk.trace'], 'not a trace'), (['junk.shader_test'], 'no [require] section'),
    (['--output', 'junk.trace'], 'junk.trace is a file')])
def test_bad_input_is_named(tmp_path, words, cause):
    (tmp_path / 'empty').mkdir()
    for name in ('junk.trace', 'junk.shader_test'):
        (tmp_path / name).write_text('junk\n')
    run = mesa_sched(*VERIFY, *words, cwd=tmp_path)
    assert run.returncode == 2 and cause in run.stderr and 'Traceback' not in run.stderr


@pytest.mark.parametrize('element, stock, ours, verdict', [
    ('float32', numpy.nan, -numpy.nan, 'same'), ('float32', 0.0, -0.0, 'same'),
    ('float32', 1000, 1000.5, 'close'), ('float32', 0, 1e-6, 'close'), ('uint8', 255, 254, 'close'),
    ('float32', 1000, 1002, 'mismatch'), ('float32', 1, numpy.nan, 'mismatch'),
    ('float32', numpy.inf, -numpy.inf, 'mismatch'), ('uint8', 0, 255, 'mismatch'), ('uint16', 9, 7, 'mismatch'),
    ('uint32', 1 << 30, (1 << 30) + 1, 'mismatch'), ('int32', -1, 0, 'mismatch'),
    ('float32', 3e38, numpy.inf, 'mismatch')])
@pytest.mark.parametrize('width', [0, 2])
def test_the_tolerance(element, stock, ours, verdict, width):
    sides = [numpy.array([7, value], element).tobytes() for value in (stock, ours)]
    found = comparing.compare(*([Output('x', 'pixels', True, element, width, 1, data)] for data in sides))
    assert ('same' if found.is_identical else 'mismatch' if found.differences else 'close') == verdict


def test_the_planted_slowdown_draws_the_same(tmp_path):
    shutil.copy(HERE / 'inputs/verify/a-tenth-slower.shader_test', tmp_path)
    assert planted(tmp_path).returncode == 0
