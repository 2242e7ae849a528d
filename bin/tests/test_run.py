# SPDX-License-Identifier: MIT
"""The runner, `run` and `compare`, on the real drivers' debug build."""
import dataclasses
import functools
import json
import subprocess
import threading
from pathlib import Path
from typing import Callable

import pytest

from command import mesa_sched
from mesa_sched import build
from mesa_sched.base import paths, targets
from mesa_sched.inputs import corpus
from mesa_sched.isa import ir3, listings
from mesa_sched.measure import drivers, figures_adreno, log, session, worker

FLAVOUR = build.Flavour(debug=True)

VERTEX = '''[vertex shader]
attribute vec4 position, colour;
uniform mat4 matrix;
void main() { gl_Position = matrix * position; gl_FrontColor = colour; }
'''
FRAGMENT = '''[fragment shader]
#define HALF(x) \\
   (0.5 * (x))
uniform sampler2D image;
uniform vec4 tints[2];
void main() {
   vec4 texel = texture2D(image, gl_Color.xy) * tints
[1];
   if (texel.a < 0.5) discard; // clear
   gl_FragColor = HALF(texel);
}
'''
REQUIRE = '[require]\nGLSL >= 1.10\n\n'
CLEAN = REQUIRE + VERTEX + FRAGMENT


@functools.cache
def driver(target: str) -> session.Driver:
    return drivers.prepare(targets.lookup(target), FLAVOUR)


def write(directory: Path, files: dict[str, str]) -> list[Path]:
    for name, text in files.items():
        (directory / f'{name}.shader_test').write_bytes(text.encode(errors='surrogateescape'))
    return [directory / f'{name}.shader_test' for name in files]


def messages(directory: Path, files: dict[str, str], target: str = 'v3d42') -> dict[str, list[str]]:
    results = session.compile_files(driver(target), write(directory, files), session.Settings())
    return {name: result.messages for name, result in zip(files, list(results))}


FORMS: dict[str, Callable[[str], str]] = {
    'crlf': lambda text: text.replace('\n', '\r\n'),
    'cr': lambda text: text.replace('\n', '\r'),
    'bom': lambda text: '\ufeff' + text,
    'latin-1 comment': lambda text: text.replace('// clear', '// \udca9 caf\udce9'),
    'no final newline': str.rstrip,
    'caf\udce9 - with spaces': lambda text: text,
    'comments': lambda text: '# title\n\n' + text.replace('1.10\n', '1.10 # old\n\n# more\n// and more\n'),
    'blanks': lambda text: text.replace('shader]\n', 'shader] \t\n').replace('GLSL >= 1.10', '  GLSL>=1.10 '),
    'piglit test section': lambda text: text + '\n[test]\ndraw rect -1 -1 2 2\n',
}


def test_ordinary_file_forms_give_the_same_statistics(tmp_path: Path) -> None:
    results = messages(tmp_path, {'clean': CLEAN, **{name: form(CLEAN) for name, form in FORMS.items()}})
    assert [bool(log.parse_shader(message)) for message in results['clean']] == [True] * 3
    assert results == dict.fromkeys(results, results['clean'])


def test_bad_files_are_named_with_the_cause(tmp_path: Path) -> None:
    cases = {
        '': 'refused: the file is empty',
        CLEAN.encode('utf-16').decode(errors='surrogateescape'): 'refused: the file holds NUL bytes',
        VERTEX: 'refused: no [require] section',
        REQUIRE: 'refused: no shader section',
        CLEAN.replace('>=', '=>'): 'refused: line 2: unknown requirement "GLSL => 1.10"',
        CLEAN.replace('[vertex', '[vertx'): 'refused: line 4: unknown section [vertx shader]',
        CLEAN.replace('1.10\n', '1.10\nBindAttribLoc colour\n'): 'refused: line 3: expected BindAttribLoc',
        REQUIRE + VERTEX * 65: 'refused: more than 64 shaders',
        CLEAN + '[vertex program]\n': 'refused: the file mixes ARB programs and GLSL',
        CLEAN.replace('1.10', '4.90'): 'skipped: needs GLSL 4.90',
        CLEAN.replace('1.10\n', '1.10\nGL_ARB_texture\n'): 'skipped: needs GL_ARB_texture',
        CLEAN.replace('discard;', 'oops;'): 'failed: fragment error: 0:',
        CLEAN.replace('void main() {\n', 'void other() {\n'): 'failed: link error: ',
        REQUIRE + '[fragment program]\n!!ARBfp1.0\nOOPS;\nEND\n': 'failed: fragment error: ',
    }
    results = messages(tmp_path, {str(i): text for i, text in enumerate(cases)})
    for [message], expected in zip(results.values(), cases.values()):
        assert message.startswith(expected)


def test_piglits_own_forms_compile(tmp_path: Path) -> None:
    rest = '[vertex shader passthrough]\n[fragment shader spirv]\nOpNop\n[fragment shader]\n'
    results = messages(tmp_path, {
        'old': REQUIRE + 'SPIRV YES\nARB_vertex_program\n' + rest + 'void main() { gl_FragColor = vec4(1.0); }',
        'es3': '[require]\nGLSL ES >= 3.00\n' + rest + '#version 300 es\nout lowp vec4 c; void main() { c = vec4(1); }',
    })
    for result in results.values():
        assert [bool(log.parse_shader(message)) for message in result] == [True] * 3


ES_FRAGMENT = '[fragment shader]\n%sprecision mediump float; varying vec4 c; void main() { gl_FragColor = c * c.x; }\n'
CAPTURED = {
    'desktop without a version': CLEAN,
    'es without a version': '[require]\nGLSL ES >= 1.00\n' + ES_FRAGMENT % '',
    'es 1.00': '[require]\nGLSL ES >= 1.00\n' + ES_FRAGMENT % '// #1\n#  version 100\n',
    'core': '[require]\nGLSL >= 4.00\n[vertex shader]\n#version 400 core\nin vec4 p; void main() { gl_Position = p; }',
}


@pytest.mark.parametrize('target', ['v3d42', 'a630', 'mali400'])
def test_mesas_own_captures_compile_as_the_originals_did(tmp_path: Path, target: str) -> None:
    def statistics(used: session.Driver, files: list[Path]) -> list[str]:
        results = session.compile_files(used, files, session.Settings())
        return sorted(message for result in results for message in result.messages if log.parse_shader(message))

    captures = tmp_path / 'captures'
    captures.mkdir()
    capturing = dataclasses.replace(
        driver(target), environment={**driver(target).environment, 'MESA_SHADER_CAPTURE_PATH': str(captures)})
    # Mesa does not capture attribute bindings.
    unbound = [file for file in (paths.ROOT / 'shaders').rglob('*.shader_test')
               if 'BindAttribLoc' not in file.read_text()]
    expected = statistics(capturing, write(tmp_path, CAPTURED) + sorted(unbound))
    assert len(expected) > len(CAPTURED)
    assert statistics(driver(target), sorted(captures.iterdir())) == expected


def test_separable_programs_keep_their_outputs(tmp_path: Path) -> None:
    unread = '[fragment shader]\nvoid main() { gl_FragColor = vec4(1.0); }\n'
    vertex = VERTEX.replace('gl_FrontColor = colour', 'extra = matrix * colour')
    vertex = vertex.replace('uniform', 'varying vec4 extra; uniform')
    results = messages(tmp_path, {'linked': REQUIRE + vertex + unread, 'alone': REQUIRE + vertex})
    linked, alone = (log.parse_statistics(result[0].partition(': ')[2])['inst'] for result in results.values())
    assert alone > linked


def test_attribute_binding_reaches_the_linker(tmp_path: Path) -> None:
    results = messages(tmp_path, {str(location): CLEAN.replace('1.10\n', f'1.10\nBindAttribLoc bones {location}\n')
                                  .replace('uniform mat4 matrix', 'attribute mat4 bones').replace('matrix *', 'bones *')
                                  for location in (2, 15)})
    assert log.parse_shader(results['2'][0])
    assert results['15'][0].startswith('failed: link error')  # a mat4 takes four of the 16 locations


def test_rejected_mali_vertex_shader_is_reported(tmp_path: Path) -> None:
    too_long = VERTEX.replace('gl_FrontColor', 'gl_Position.x = exp2(gl_Position.x);\n' * 200 + 'gl_FrontColor')
    result = messages(tmp_path, {'long': REQUIRE + too_long + FRAGMENT}, 'mali400')['long']
    assert result[-1].startswith('rejected: vertex: gpir: ') and '512' in result[-1]


@pytest.mark.parametrize('target', ['v3d42', 'a630', 'mali400'])
def test_threads_give_the_same_statistics(target: str) -> None:
    def statistics(threads: int) -> list[str]:
        output = subprocess.run([driver(target).runner, f'--threads={threads}', paths.SHADERS / 'lighting',
                                 paths.SHADERS / 'ui'], env=driver(target).environment,
                                stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
        assert sum(line.startswith('Thread ') for line in output) == threads
        return output[:-threads]

    alone = statistics(1)
    assert sum(' shader: ' in line for line in alone) > 4
    assert statistics(4) == alone


@pytest.mark.parametrize('target', ['v3d42', 'v3d71'])
def test_v3d_figures_read_the_real_dump(target: str, tmp_path: Path) -> None:
    loop = FRAGMENT.replace('// clear', 'while (texel.x < tints[0].x) texel.x += exp2(sin(texel.x));')
    result = session.collect(driver(target), write(tmp_path, {'loop': REQUIRE + VERTEX + loop}),
                             session.Settings(timed=False, figures=True))
    *_, fragment = result.shaders.values()
    assert [fragment[name] for name in ('lookups', 'batches', 'lookups-before-discard', 'loops')] == [1, 1, 1, 1]
    assert 0 < fragment['after-lock'] < fragment['inst'] < fragment['loop-cycles'] / 2
    assert fragment['recounted-stalls'] == fragment['sfu-stalls']


@pytest.mark.parametrize('target', ['a530', 'a750'])
def test_adreno_cycle_count_agrees_with_mesa(target: str) -> None:
    environment = session.with_flag(driver(target).environment, 'IR3_SHADER_DEBUG', 'fs')
    runner = worker.Worker(driver(target).runner, environment, worker.Limits(), threading.Event())
    try:
        transcripts = list(map(runner.compile, corpus.find([paths.SHADERS / 'lighting'])))
    finally:
        runner.close()

    counted = {one.texts('message')[-1]: listings.split('adreno', one.texts(worker.DRIVER_OUTPUT))[-1].code
               for one in transcripts if 'fragment' in one.texts('linked')}
    assert counted
    for message, code in counted.items():
        cycles = figures_adreno.cycles_until(ir3.main_program(code, target), lambda each: each.opcode == 'end') + 1
        assert message.startswith(f'FRAG shader: {cycles} inst')


def test_run_exit_status(tmp_path: Path) -> None:
    good, bad, skipped = write(tmp_path, {'good': CLEAN, 'bad': '', 'skipped': CLEAN.replace('1.10', '4.90')})
    run = functools.partial(mesa_sched, 'run', '--debug', '--mesa', FLAVOUR.mesa, '--target', 'v3d42')

    result = run(good, skipped)
    assert result.returncode == 0 and '1 skipped: needs GLSL 4.90' in result.stderr
    result = run(good, bad)
    assert result.returncode == 1 and f'{bad}: refused' in result.stderr and f'{good} - MESA_SHADER' in result.stdout
    assert run(skipped).returncode == 1
    assert run(tmp_path / 'typo').returncode == 2


def test_compare_agrees_with_report_on_its_kept_logs(tmp_path: Path) -> None:
    [file] = write(tmp_path, {'clean': CLEAN})
    compare = functools.partial(mesa_sched, 'compare', '--debug', '--mesa', FLAVOUR.mesa, '--target', 'a630',
                                '--json', file)
    runs = [compare('--keep', tmp_path), mesa_sched('report', '--json', tmp_path / 'stock', tmp_path / 'ours'),
            compare('--untimed', '--baseline', tmp_path / 'stock')]
    assert [run.returncode for run in runs] == [0, 0, 0]

    direct, reported, reused = (json.loads(run.stdout)['comparisons'][0] for run in runs)
    assert direct['shaders'] == reported['shaders'] == reused['shaders']
    assert direct['shaders'][1]['stage'] == 'FRAG' and direct['shaders'][1]['before']['before-discard'] > 0
    assert direct['before']['cpu_seconds'] > 0 and direct['after']['peak_kb'] > 0
    assert reused['after']['cpu_seconds'] is None
