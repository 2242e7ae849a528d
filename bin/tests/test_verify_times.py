# SPDX-License-Identifier: MIT
"""What `verify` makes of times, on seeded ones."""
import random

import pytest

from mesa_sched.verify import timing


def measured(rng, noise, ours, control=1, samples=None):
    """The machine's speed drifts from sample to sample, and each process has a bias of its own."""
    def sample(_):
        drift = rng.uniform(1, 2)
        return {'fragment': timing.Sample('clock', [drift * factor * rng.lognormvariate(0, noise)
                                                    for factor in (1, control, ours)])}

    return timing.measure(sample, samples)[0]


def verdicts(rng, noise, ours, control=1, files=20, samples=None):
    timings = [measured(rng, noise, ours, control, samples) for _ in range(files)]
    timing.judge(timings)
    return {one.verdict for one in timings}


@pytest.mark.parametrize('noise', [0.01, 0.05, 0.3])
def test_stock_against_stock_names_a_shader_in_at_most_one_run_of_twenty(noise):
    rng = random.Random(1)
    assert sum(verdicts(rng, noise, 1) != {'unclear'} for _ in range(20)) <= 1


@pytest.mark.parametrize('ours, control, samples, verdict', [
    (1.1, 1, 7, 'slower'), (0.9, 1, 7, 'faster'), (1.1, 1.15, 7, 'unclear'), (0.9, 0.85, 7, 'unclear'),
    (2, 1, 1, 'unclear'), (1.005, 1, 99, 'unclear')])
def test_a_change_counts_only_beyond_its_interval_and_the_control(ours, control, samples, verdict):
    assert verdicts(random.Random(1), 0.005, ours, control, samples=samples) == {verdict}


def test_a_tenth_is_found_through_noise_that_seven_samples_cannot_see_through():
    def found(samples):
        rng = random.Random(1)
        return sum(verdicts(rng, 0.05, 1.1, files=1, samples=samples) == {'slower'} for _ in range(40))

    assert found(7) <= 20 and found(None) >= 36


@pytest.mark.parametrize('noise, ours, asked, taken', [(0.005, 1.1, None, 7), (1, 9, None, 70), (1, 9, 3, 3)])
def test_only_noise_adds_samples_and_only_by_default(noise, ours, asked, taken):
    assert len(measured(random.Random(1), noise, ours, samples=asked).our_seconds) == taken


def test_each_side_goes_first_in_turn():
    assert [timing.turns(number) for number in range(4)] == [[0, 1, 2], [1, 2, 0], [2, 0, 1], [0, 1, 2]]


@pytest.mark.parametrize('freedom, confidence, bound', [(1, 0.95, 12.706), (2, 0.99, 9.925), (6, 0.99, 3.707),
                                                        (7, 0.999, 5.408), (60, 0.95, 2.000)])
def test_students_bound_is_that_of_the_tables(freedom, confidence, bound):
    assert timing.student_bound(freedom, confidence) == pytest.approx(bound, abs=0.001)
