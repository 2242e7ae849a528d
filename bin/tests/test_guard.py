# SPDX-License-Identifier: MIT
"""Under `env`, a program gets the build that was asked for, or is stopped."""
import sys
from pathlib import Path

import pytest

from command import mesa_sched

APPLICATION = [sys.executable, Path(__file__).with_name('gl_application.py')]


def env(*command):
    return mesa_sched('env', '--target', 'pi5', '--debug', '--', *command)


def python(code):
    return [sys.executable, '-c', f'from ctypes import CDLL; {code}; print("went on")']


def test_a_program_that_the_build_serves_is_left_alone():
    run = env(*APPLICATION)
    assert run.returncode == 0 and '(mesa-sched ' in run.stdout, run.stderr
    assert env(*python('CDLL("libGL.so.1").glXGetProcAddress')).stdout == 'went on\n'


@pytest.mark.parametrize('command, cause', [
    # glvnd loads a named vendor at once, and otherwise when it first meets an X server.
    (['env', '__GLX_VENDOR_LIBRARY_NAME=mesa', *python('CDLL("libGL.so.1")')], 'libGLX_mesa.so.0'),
    (python('CDLL("libGL.so.1").glGetString(0)'), 'took an OpenGL function from'),
    (['env', 'LD_PRELOAD=', 'LD_LIBRARY_PATH=lib', *python('CDLL("libEGL.so.1").eglGetDisplay(None)')], 'libEGL_')])
def test_one_that_reaches_for_the_systems_mesa_is_stopped(command, cause):
    run = env(*command)
    assert (run.returncode, run.stdout) == (2, '')
    assert cause in run.stderr and '--desktop' in run.stderr
    assert env('env', '-u', 'LD_AUDIT', *command).stdout == 'went on\n'
