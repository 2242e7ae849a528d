# SPDX-License-Identifier: MIT
"""What a trip of a loop costs on V3D, against the policy `stock`. The checkers run on every compile."""
import re
from pathlib import Path

import pytest

from command import mesa_sched
from mesa_sched.base import paths
from mesa_sched.measure import log

pytestmark = pytest.mark.parametrize('target', ['v3d42', 'v3d71'])

INPUTS = Path(__file__).parent / 'inputs'
KERNELS = paths.SHADERS / 'kernels'


def with_loops(target, path, policy='best'):
    run = mesa_sched('run', '--debug', '--figures', '--jobs=1', f'--target={target}', path, MESA_SCHED_POLICY=policy)
    assert run.returncode == 0, run.stderr
    shaders = log.parse(policy, run.stdout.splitlines()).shaders
    return {Path(key.path).stem: values for key, values in shaders.items() if values['loops']}


def only_loop(target, name):
    """The instructions from the target of the one backward branch to the end of its slots."""
    run = mesa_sched('run', '--debug', '--jobs=1', f'--target={target}', KERNELS / f'{name}.shader_test',
                     V3D_DEBUG='qpu')
    assert run.returncode == 0, run.stderr
    code = re.findall(r'0x[0-9a-f]{16} (.*)', run.stderr)
    (end, size), = [(ip + 4, int(back[1]) // 8)
                    for ip, text in enumerate(code) if (back := re.match(r'b\S* +-(\d+)', text))]
    return code[end - size:end]


def test_every_kernel_has_shorter_trips_and_no_fewer_threads(target):
    ours, stock = (with_loops(target, KERNELS, policy) for policy in ('best', 'stock'))
    assert len(ours) >= 10
    for name, values in ours.items():
        assert values['loop-cycles'] <= 0.7 * stock[name]['loop-cycles'], name
        assert values['threads'] >= stock[name]['threads'], name


def test_a_counted_trip_has_one_branch_and_neither_a_product_nor_a_mask_to_compute(target):
    trip = only_loop(target, 'plain-product')
    assert len(trip) <= 10
    assert sum(text.startswith('b') for text in trip) == 1
    assert not re.search('umul24|pushz', '\n'.join(trip))


def test_a_load_that_all_lanes_share_is_no_lookup_even_under_a_mask(target):
    trip = '\n'.join(only_loop(target, 'gravity'))
    assert trip.count('ldunifa') == 4 and 'thrsw' not in trip


@pytest.mark.parametrize('name, threads', [('max-pooling', 4), ('blocked-product', 2)])
def test_a_wide_store_costs_the_threads_only_if_the_batches_can_use_the_room(target, name, threads):
    assert with_loops(target, KERNELS / f'{name}.shader_test')[name]['threads'] == threads


def test_a_shader_that_just_fits_keeps_its_threads(target):
    name = 'v3d-half-threads'
    assert with_loops(target, INPUTS / 'regressions' / f'{name}.shader_test')[name]['threads'] == 4
