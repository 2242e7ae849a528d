# SPDX-License-Identifier: MIT
"""Shaders whose order once steered Mesa's allocators into wrong code or a hang, and what right code looks like.

The debug build proves each compile. These checks read Mesa's own listing and statistics, so as not to rest on that.
"""
import re
from pathlib import Path

from command import mesa_sched
from mesa_sched import build
from mesa_sched.base import releases
from mesa_sched.measure import log

INPUTS = Path(__file__).parent / 'inputs/wrong-code'
INDEXED = ('wrong-index-ours-only', 'wrong-index-stock-too', 'address-release')
GROUPS = {'group-of-128': 128, 'group-of-256': 256}


def check(target, *options):
    # Mesa 26.1 no longer offers compute shaders on a4xx.
    has_compute = target >= ('a500' if releases.branch(build.Flavour().version) >= (26, 1) else 'a400')
    # The groups need 32 KiB of shared memory, and these have 16.
    has_compute &= target not in ('a610', 'a702')
    files = [INPUTS / f'{name}.shader_test' for name in (*INDEXED, *(GROUPS if has_compute else ()))]
    run = mesa_sched('run', '--debug', '--jobs=1', '--target', target, *options, *files,
                     IR3_SHADER_DEBUG='fs', MESA_LOG_LEVEL='info')
    assert run.returncode == 0, run.stderr
    result = log.parse(target, run.stdout.splitlines())
    assert not result.problems
    shaders = {Path(key.path).stem: values for key, values in result.shaders.items()}
    assert set(shaders) == {path.stem for path in files}

    compares = re.findall(r'\.\w+ u?p0\.[xyzw], .*', run.stderr)
    assert compares and '<a0.x' in run.stderr
    assert [compare for compare in compares if 'a0.x' in compare] == []

    for name, invocations in GROUPS.items() if has_compute else ():
        # Before a6xx, a group of up to 512 runs in single waves.
        largest_wave = 128 if target >= 'a600' else 32
        assert shaders[name]['waves'] * largest_wave >= invocations, name
