# SPDX-License-Identifier: MIT
"""The estimate of run time, on programs whose answer is worked out here."""
import re

import pytest

from command import mesa_sched
from mesa_sched.base import paths
from mesa_sched.isa import nir
from mesa_sched.measure import comparison, estimate, log
from test_figures import NOP, THREAD_END, THRSW, heading, measure, v3d

FILLER = ['32 %90 = fsin %91'] * 9


def counted(start, test, limit, step, by, bits=32):
    """A loop with its test at the top, as NIR prints it."""
    return [f'{bits} %1 = load_const ({start:#x})', f'{bits} %2 = load_const ({limit:#x} = 7)',
            f'{bits} %3 = load_const ({by:#x})', 'con loop {', 'con block b1:  // preds: b0 b4',
            'div 32x4 %8 = phi b0: %70, b4: %71', f'con {bits} %4 = phi b0: %1 (0x0), b4: %6',
            f'con 1 %5 = {test} %4, %2 (0x7)', 'if %5 {', 'break', '} else {', '}', *FILLER,
            f'con {bits} %6 = {step} %4, %3 (0x1)', '}']


def shader(*lines):
    return ['impl main {', *lines, '}']


@pytest.mark.parametrize('loop, trips', [
    (counted(0, 'ige', 7, 'iadd', 1), 7),
    (counted(1, 'uge', 512, 'ishl', 3), 3),  # 1, 8, 64
    (counted(9, 'ilt', 0, 'iadd', 0xfffe, bits=16), 5),  # 9, 7, 5, 3, 1
    (counted(0, 'fge', 0x40000000, 'fadd', 0x3e800000), 8),  # to 2.0 by 0.25
    (counted(1, 'ieq', 0, 'iadd', 2), None),  # it never ends
    (counted(0, 'ige', 7, 'iadd', 1)[1:], None), (counted(0, 'ige', 7, 'fsin', 1), None)])
def test_trips_come_from_a_constant_start_step_and_limit(loop, trips):
    assert nir.trips(shader(*loop)) == [trips]


@pytest.mark.parametrize('lines, step, trips', [
    (['%7 = ior %5, %80'], 'mov %9', 7), (['%7 = iand %5, %80'], 'mov %9', None),
    # As NIR merges two breaks, with the unknown condition in a register.
    (['%20 = @load_reg (%80)', '%21 = b32csel %20, %1, %5', '%22 = @load_reg (%80)', '%7 = ior %21, %22'],
     'b32csel %22, %1, %9', 7),
    (['%20 = inot %5', '%21 = iand %20, %80', '%7 = ior %21, %5'], 'mov %9', 7),
    (['%7 = mov %5'], 'bcsel %5, %4, %9', 7), (['%7 = mov %5'], 'bcsel %80, %4, %9', None),
    (['%20 = imin %80, %2', '%7 = ige %4, %20'], 'mov %9', 7),
    (['%20 = iand %80, %2', '%7 = ige %4, %20'], 'mov %9', None)])
def test_a_loop_with_another_way_out_takes_its_most_trips(lines, step, trips):
    loop = counted(0, 'ige', 7, 'iadd', 1)
    loop[-2:-1] = [loop[-2].replace('%6', '%9'), f'32 %6 = {step}']
    loop[loop.index('if %5 {'):loop.index('break')] = [*(f'32 {line}' for line in lines), 'if %7 {']
    loop = [line.replace('con 1 ', 'con 32 ') for line in loop]
    assert nir.trips(shader(*loop)) == [trips]


def test_a_constant_outlives_the_loop_that_defines_it():
    first, second = counted(0, 'ige', 7, 'iadd', 1), counted(0, 'ige', 7, 'iadd', 2)
    first.insert(-1, second.pop(2))
    assert nir.trips(shader(*first, *second))[1] == 4


def test_a_loop_of_the_preamble_is_left_out():
    preamble, main = (counted(0, 'ige', limit, 'iadd', 1) for limit in (7, 3))
    assert nir.trips(shader(*preamble, '@preamble_end_ir3', *main)) == [3]


def test_v3d_counts_each_trip_and_shares_each_lookup_among_threads():
    body = ['nop ; mov tmua, rf1', THRSW, NOP, NOP, 'nop ; nop ; ldtmu.rf2', 'recip rf3, rf2 ; nop',
            'fadd rf4, rf3, rf3 ; nop', 'bu.anyap  -88, r:unif', NOP, NOP, NOP]
    for printed, trips in ((shader(*counted(0, 'ige', 7, 'iadd', 1)), 7), ([], 10)):
        found = v3d([NOP, *body, *THREAD_END], 1, (printed, []))
        # A trip is 11 instructions and a stall, and reads its lookup 4 instructions into the 64.
        busy, waits = 4 + 12 * trips, 60 * trips
        for threads in (2, 4):
            time = estimate.of_v3d('', {**found, 'threads': threads}, True)
            assert time == (busy + waits / threads, busy, busy + waits)
        assert found['guessed-loops'] == (not printed)


@pytest.mark.parametrize('double, expected', [
    # 1 + 5 * (1 + 4 + 1 + 1) + 1 slots issue, and 5 * 3 are nops. A texel takes 51 cycles, less the 4 slots after it.
    (0, (37 + (15 + 5 * 47) / 4, 37, 37 + 15 + 5 * 47)),
    # For twice the invocations, fp16 takes half as long, and a texel 58 cycles, which are 29 slots.
    (1, (27 + (15 + 5 * 25) / 4, 27, 27 + 15 + 5 * 25))])
def test_adreno_knows_the_size_of_a_wave(double, expected):
    code = ['mov.u32u32 r0.x, 0', 'l1:', 'sam (f32)(x)r1.x, r0.x, s#0, t#0', '(rpt3)mul.f hr8.x, hr8.x, hr9.x',
            '(sy)(nop3) add.f r0.x, r1.x, r1.x', 'br p0.x, #l1', 'end', 'nop', 'nop']
    statistics = {'waves': 8, 'double-threadsize': double}  # in pairs, so 4 take turns
    found = measure('a630', 'FRAG', statistics, [*shader(*counted(0, 'ige', 5, 'iadd', 1)), heading('FRAG'), *code])
    assert estimate.of_adreno('FRAG', statistics | found, True) == expected


@pytest.mark.parametrize('back_edges, count, loops', [
    ([(0, 9), (0, 5)], 2, [(0, 9), (0, 5)]), ([(0, 9), (0, 5)], 1, [(0, 9)]),  # nested, or a continue
    ([(0, 5), (2, 9)], 2, [(0, 9), (2, 9)]), ([(0, 5), (5, 9)], 1, [(0, 5), (5, 9)])])
def test_back_edges_make_loops(back_edges, count, loops):
    assert estimate.loops([range(*edge) for edge in back_edges], count, 0) == [range(*loop) for loop in loops]


def test_the_schedulers_have_the_same_default():
    header = (paths.ROOT / 'include/sched/estimate.h').read_text()
    assert re.search(rf'#define SCHED_LOOP_TRIPS +{estimate.DEFAULT_TRIPS}\n', header)


def line(path, issue, memory=0, threads=4, cost=100, loops=0, guessed=0):
    return [f'{path} - MESA_SHADER_COMPUTE shader: {threads} threads, {loops} loops, {cost} inst-and-stalls',
            f'{path} - figures: {cost} thread-switches, {issue} run-issue, 0 run-half, 0 run-stalls, '
            f'{memory} run-memory, {guessed} guessed-loops']


def compare(before, after, threshold=None):
    return comparison.compare(*(log.parse('log', side, allow_partial=True) for side in (before, after)), threshold)


@pytest.mark.parametrize('issue, verdict', [(145, 'helped'), (150, 'same'), (155, 'hurt')])
def test_more_threads_pay_for_as_much_as_they_hide(issue, verdict):
    """100 + 200 / 2 is 150 + 200 / 4."""
    result = compare(line('a', 100, 200, threads=2), line('a', issue, 200, cost=issue))
    assert (result.shaders.verdicts, result.shaders.verdicts_by_cost) == ([verdict], ['same'])
    assert (result.estimate.hidden.ratio, result.estimate.exposed.ratio) == (issue / 100, (issue + 200) / 300)


def test_the_threshold_goes_by_trips_and_not_by_size():
    rolled, unrolled = line('a', 300, loops=1), line('a', 270, cost=270)
    assert compare(rolled, unrolled, 0).failures == []
    assert compare(unrolled, rolled, 10).failures == ['estimate is more than 10% worse']


def test_weights_count_in_the_total_estimate_alone():
    before, after = line('a', 100) + line('b', 100), line('a', 50, cost=50) + line('b', 110, cost=110)
    assert compare(before, after).estimate.total.ratio == 160 / 200
    result = compare(before, [*after, 'b - weight: 9'], 1)
    assert (result.estimate.total.ratio, result.cost.ratio) == ((50 + 990) / 1000, 160 / 200)
    assert result.failures == ['estimate is more than 1% worse']


def test_figures_count_only_if_both_sides_have_them():
    result = compare(line('a', 900, loops=1)[:1], line('a', 900, loops=1))
    assert result.estimate.total.ratio == 1 and 'counts loops once' in result.notes[0]


@pytest.mark.parametrize('loops, guessed, is_noted', [(3, 1, False), (3, 0, True), (1, 0, True), (2, 2, False)])
def test_trips_that_one_side_alone_shows_are_noted(loops, guessed, is_noted):
    """Unrolling a loop may repeat one of unknown length, and cannot remove it."""
    result = compare(line('a', 900, loops=3, guessed=1), line('a', 90, loops=loops, guessed=guessed))
    assert result.estimate.total.ratio == (1 if is_noted else 0.1)
    assert ["one side alone shows a loop's trips" in note for note in result.notes] == [True] * is_noted


@pytest.mark.parametrize('target', ['v3d42', 'v3d71', 'a530', 'a750'])
def test_trips_are_read_from_the_real_dump(target, tmp_path):
    """Each further trip adds the same work, in either loop. The last loop's trips depend on the input."""
    for name, outer, inner in (('a', 100, 40), ('b', 200, 40), ('c', 300, 40), ('d', 100, 80), ('e', 100, 120)):
        (tmp_path / f'{name}.frag').write_text(f'''#version 300 es
            precision highp float; uniform sampler2D t; in vec4 at; out vec4 s;
            void main() {{
               s = at;
               for (int i = 0; i < {outer} && s.y < 9.0; i++)
                  for (float f = 0.0; f < {inner / 4}; f += 0.25) s += texture(t, s.xy + f);
               while (s.x > 1.0) s = sin(s);
            }}''')
    run = mesa_sched('run', '--debug', '--figures', '--target', target, tmp_path, MESA_SCHED_POLICY='stock')
    shaders = list(log.parse('log', run.stdout.splitlines()).shaders.values())
    a, b, c, d, e = (one['run-issue'] for one in shaders)
    assert c - b == b - a > 0.99 * a and e - d == d - a > 0.9 * a
    assert {one['guessed-loops'] for one in shaders} == {1}
