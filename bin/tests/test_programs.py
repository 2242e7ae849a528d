# SPDX-License-Identifier: MIT
"""Real programs, with windows, on the desktop build and the shims."""
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from command import mesa_sched
from mesa_sched.base import paths
from mesa_sched.inputs.stages import Stage, stage_of
from mesa_sched.measure import log
from mesa_sched.system import display, packages

GODOT = Path(__file__).parent / 'inputs/godot/project.godot'  # which runs scene.tscn
SCENES = ['--size=64x64', '--benchmark=:nframes=5']
VIDEO = ['--no-config', '--vo=gpu', '--profile=gpu-hq', '--frames=5', 'av://lavfi:testsrc2']
BOTH = pytest.mark.parametrize('target', ['pi5', 'a750'])
PROGRAMS = {
    'glmark2-egl': ['--', 'glmark2-es2', *SCENES],
    'glmark2-glx': ['--', 'glmark2', '--benchmark=shading:nframes=5'],
    'glmark2-wayland': ['--wayland', '--', 'glmark2-es2-wayland', '--benchmark=shading:nframes=5'],
    'godot': ['--', 'godot3-runner', '--audio-driver', 'Dummy', '--path', GODOT.parent],
    'mpv': ['--', 'mpv', '--gpu-context=x11egl', *VIDEO],
    'gtk': ['--', 'gtk4-demo', '--run=gears', '--autoquit'],
    'neverball': ['--seconds=10', '--', '/usr/games/neverball'],
    'vkcube': ['--', 'vkcube', '--c', '20'],
    'vkcube-wayland': ['--wayland', '--', 'vkcube-wayland', '--c', '20'],
    'mpv-vulkan': ['--', 'mpv', '--gpu-context=x11vk', *VIDEO],
}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    packages.require('programs')
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv('MESA_SCHED_MESA', raising=False)
    for name in ('HOME', 'XDG_CONFIG_HOME', 'XDG_DATA_HOME'):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv('XDG_CACHE_HOME', str(paths.CACHE.parent))
    monkeypatch.setenv('SDL_AUDIODRIVER', 'dummy')


def compare(target, *words):
    """The comparison, and our log."""
    run = mesa_sched('compare', '--target', target, '--json', '--keep=kept', *words)
    assert run.returncode == 0, run.stderr + run.stdout[:2000]
    comparison, = json.loads(run.stdout)['comparisons']
    file, = Path('kept/ours').iterdir()
    return comparison, log.read(file)


@BOTH
@pytest.mark.parametrize('name', PROGRAMS)
def test_a_program_runs_and_our_schedulers_compile_its_shaders(name, target):
    # As on the board itself, there is no OpenGL 3.3.
    older = ['--video-driver', 'GLES2'] * ((name, target) == ('godot', 'pi5'))
    comparison, ours = compare(target, '--seconds=60', *PROGRAMS[name], *older)
    assert comparison['counts']['compared'] >= 2 and not ours.problems
    assert not [note for note in comparison['notes'] if 'the program ended with' in note]
    assert name != 'godot' or not [note for note in comparison['notes'] if 'left out' in note]
    assert log.is_vulkan(ours.header) == ('vk' in name or 'vulkan' in name)
    assert {call.path for call in ours.calls if 'stock' not in call.fields()['policy']} == ours.paths()
    assert all('run-issue' in row for row in ours.shaders.values())
    assert any(ours.weights.values())


@BOTH
@pytest.mark.parametrize('command', [['glmark2-es2', '--benchmark=shading:nframes=20'], ['vkcube', '--c', '20']])
def test_draws_are_counted_and_the_kept_shaders_can_be_taken_again(target, command):
    _, ours = compare(target, '--', *command)
    (path, weight), = ours.weights.items()
    assert weight == 20 // (1 + max(key.variant for key in ours.shaders))
    again = mesa_sched('run', '--debug', '--target', target, 'kept/shaders')
    assert again.returncode == 0 and log.parse('', again.stdout.splitlines()).paths() == {path}


@BOTH
def test_a_trace_gives_what_its_program_did(target):
    packages.require('traces')
    command = ['glmark2-es2', '--benchmark=shading:nframes=7', '--benchmark=texture:nframes=3']
    with display.hidden(wayland=False) as variables:
        made = mesa_sched('env', '--desktop', '--target', target, '--',
                          'apitrace', 'trace', '--api=egl', '--output=a.trace', *command, **variables)
    assert made.returncode == 0, made.stderr
    _, replayed = compare(target, 'a.trace')
    assert sorted(replayed.weights.values()) == [3, 7]
    assert replayed.shaders == compare(target, '--', *command)[1].shaders


@BOTH
def test_old_and_new_ways_to_draw_are_seen(target):
    _, ours = compare(target, '--', sys.executable, Path(__file__).with_name('gl_ways_to_draw.py'))
    stages = {path: {stage_of(key.stage) for key in ours.shaders if key.path == path} for path in ours.weights}
    assert not ours.problems and all('run-issue' in row for row in ours.shaders.values())
    assert {ours.weights[path]: its for path, its in stages.items() if its - {Stage.VERTEX}} == {
        # V3D compiles at the draw. Adreno does at the link, and has two variants of the fixed functions.
        3 if target == 'pi5' else 2: {Stage.VERTEX, Stage.FRAGMENT}, 5: {Stage.COMPUTE},
        7: {Stage.FRAGMENT, *[Stage.VERTEX] * (target == 'pi5')}}


@BOTH
def test_a_pipeline_is_kept_with_its_constants_and_weighed_by_what_is_submitted(target):
    Path('a.comp').write_text('#version 450\nlayout(constant_id = 0) const uint step = 1;\n'
                              'layout(constant_id = 1) const bool on = false;\n'
                              'shared uint sum; void main() { if (on) atomicAdd(sum, step); }')
    subprocess.run(['glslangValidator', '-V', 'a.comp'], check=True)
    subprocess.run(['cc', Path(__file__).with_name('vulkan_application.c'), '-lvulkan'], check=True)
    _, ours = compare(target, '--vulkan', '--', 'sh', '-c', './a.out < comp.spv')
    assert not ours.problems
    texts = {weight: subprocess.check_output(['spirv-dis', path], text=True) for path, weight in ours.weights.items()}
    assert {weight: sorted(re.findall(r'OpSpecConstant(.*)', text)) for weight, text in texts.items()} == {
        6: [' %uint 7', 'True %bool'], 0: [' %uint 9', 'False %bool']}


def test_a_program_that_never_ends_is_stopped():
    comparison, _ = compare('pi5', '--seconds=5', '--', 'vkcube')
    assert 'The program was stopped at the time limit (--seconds).' in comparison['notes']


def test_a_program_that_draws_nothing_is_an_error():
    run = mesa_sched('compare', '--target=pi5', '--', 'sh', '-c', 'echo no level; exit 3')
    assert run.returncode == 2
    assert 'compiled no shader on v3d71 before it ended, with exit status 3\nno level' in run.stderr


def test_a_glx_program_is_refused_without_the_desktop_build_and_gets_ours_with_it():
    command = ['--target=pi5', '--', 'glmark2', '--benchmark=build:nframes=1']
    with display.hidden(wayland=False) as variables:
        refused, served = (mesa_sched('env', option, *command, **variables) for option in ('--debug', '--desktop'))
    assert refused.returncode == 2 and 'libGLX_mesa.so.0, which is not of the build' in refused.stderr
    assert served.returncode == 0 and 'V3D 7.1' in served.stdout and '(mesa-sched ' in served.stdout


def test_the_desktop_build_reads_the_systems_drirc():
    run = mesa_sched('env', '--desktop', '--target=pi5', '--', 'strace', '--trace=%file',
                     sys.executable, Path(__file__).with_name('gl_application.py'))
    assert run.returncode == 0 and '"/usr/share/drirc.d"' in run.stderr and '"/etc/drirc"' in run.stderr
