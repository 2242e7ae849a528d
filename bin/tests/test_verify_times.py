# SPDX-License-Identifier: MIT
"""What `verify` makes of times, on seeded ones."""
import random

import pytest

from mesa_sched.verify import timing


def verdicts(rng, noise, ours, control=1, files=100, samples=7):
    """The machine's speed drifts from sample to sample, and each process has a bias of its own."""
    def sample():
        drift = rng.uniform(1, 2)
        return timing.Sample('clock', [drift * factor * rng.lognormvariate(0, noise) for factor in (1, control, ours)])

    timings = [timing.from_samples('fragment', [sample() for _ in range(samples)]) for _ in range(files)]
    timing.judge(timings)
    return {one.verdict for one in timings}


@pytest.mark.parametrize('noise', [0.01, 0.3])
def test_stock_against_stock_names_a_shader_in_at_most_one_run_of_twenty(noise):
    rng = random.Random(1)
    assert sum(verdicts(rng, noise, 1) != {'unclear'} for _ in range(20)) <= 1


@pytest.mark.parametrize('ours, control, samples, verdict', [
    (1.1, 1, 7, 'slower'), (0.9, 1, 7, 'faster'), (1.1, 1.15, 7, 'unclear'), (0.9, 0.85, 7, 'unclear'),
    (2, 1, 1, 'unclear'), (1.005, 1, 99, 'unclear')])
def test_a_change_counts_only_beyond_its_interval_and_the_control(ours, control, samples, verdict):
    assert verdicts(random.Random(1), 0.005, ours, control, samples=samples) == {verdict}


def test_each_side_goes_first_in_turn():
    assert [timing.turns(number) for number in range(4)] == [[0, 1, 2], [1, 2, 0], [2, 0, 1], [0, 1, 2]]
