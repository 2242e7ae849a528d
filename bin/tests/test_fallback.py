# SPDX-License-Identifier: MIT
"""After a failed proof, a release build warns, compiles the shader as stock would, and goes on."""
import re
import subprocess

import pytest

from command import mesa_sched
from mesa_sched import build
from mesa_sched.base import paths
from mesa_sched.build import environment

RELEASE = build.Flavour()
DEBUG = build.Flavour(debug=True)
SAMPLE = [paths.SHADERS / 'lighting', paths.SHADERS / 'skinning', paths.SHADERS / 'compute']
WARNING = re.compile(r'mesa-sched fell back: ([\w-]+): ([\w-]+): (shader=[0-9a-f]{64} stage=\w+)\..* report')


def compile_sample(target, flavour=RELEASE, **variables):
    """Mesa's statistics, and the warnings."""
    run = subprocess.run([build.ensure_tool('mesa-sched-runner'), *SAMPLE], capture_output=True, text=True,
                         env=environment.for_target(target, build.ensure(flavour)) | variables)
    assert run.returncode == 0, run.stderr[-2000:]
    return re.findall(r'^.* - .* shader: \d.*', run.stdout, re.M), WARNING.findall(run.stderr)


@pytest.mark.parametrize('target', RELEASE.offered(['v3d42', 'v3d71', 'a530', 'a630', 'a750', 'mali400', 'hsw']))
def test_a_release_build_warns_once_and_gives_stocks_code(target):
    ours, warnings = compile_sample(target)
    assert not warnings
    stock, _ = compile_sample(target, MESA_SCHED_POLICY='stock')
    fallen_back, warnings = compile_sample(target, MESA_SCHED_DEBUG='fallback')
    assert fallen_back == stock != ours
    shaders = [shader for _, _, shader in warnings]
    assert len(shaders) == len(set(shaders)) > 1


@pytest.mark.parametrize('name, target', [('gp', 'mali400'), *[('elk', 'hsw')] * DEBUG.has_crocus])
def test_an_illegal_order_is_replaced(name, target):
    """Only a debug build has that policy. On V3D and Adreno, Mesa's assertions would stop it."""
    stock, _ = compile_sample(target, DEBUG, MESA_SCHED_POLICY='stock')
    got, warnings = compile_sample(target, DEBUG, MESA_SCHED_POLICY=f'stock,{name}=illegal',
                                   MESA_SCHED_DEBUG='fallback')
    assert len(got) == len(stock)
    assert warnings and 'on-request' not in {rule for _, rule, _ in warnings}


def test_nocheck_turns_the_proofs_off():
    assert compile_sample('a630', MESA_SCHED_DEBUG='fallback,nocheck') == compile_sample('a630')


@pytest.mark.parametrize('words', [['run', SAMPLE[0]], ['compare', SAMPLE[0]], ['fuzz', '--count', '2']])
def test_a_fallback_is_counted_and_fails_the_command(words):
    run = mesa_sched(*words, '--target', 'a630', MESA_SCHED_DEBUG='fallback')
    assert run.returncode == 1
    assert 'fell back' in run.stdout + run.stderr
