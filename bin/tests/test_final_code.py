# SPDX-License-Identifier: MIT
"""Live registers and idle cycles, on listings in Mesa's syntax. test_traces.py holds them to the real dumps."""
from collections import Counter

from mesa_sched.explain import findings
from mesa_sched.explain.final import elk, gp, ir3, qpu
from mesa_sched.explain.final.timeline import Timeline
from mesa_sched.isa.listings import Printed


def live(timeline):
    return [timeline.entry, *(point.live for point in timeline.points.values())]


def adreno(*code, target='a630', mesa='25.0.7', inputs=()):
    printed = Printed('VERT shader', list(code), [*inputs, '; VERT: outputs: r2.x (position)'])
    return Timeline(ir3.read(printed, target, mesa))


def test_an_input_that_is_also_an_output_is_live_throughout():
    assert live(adreno('nop', 'end', inputs=['@in(r2.x)\tin0 (wrmask=0x7)'])) == [3, 3, 0]


def test_a_value_that_a_loop_reads_is_live_throughout_it():
    timeline = adreno('mov.u32u32 r0.x, 1', 'l1:', 'add.f r1.x, r0.x, r0.x', 'add.f r2.x, r1.x, r1.x',
                      'br p0.x, #l1', 'end')
    assert live(timeline) == [0, 1, 2, 2, 2, 0]


def test_one_arm_of_a_predicated_if_does_not_overwrite_for_the_other():
    timeline = adreno('mov.u32u32 r2.x, 1', 'predt', 'mov.u32u32 r2.x, 2', 'predf', 'mov.u32u32 r1.x, 3',
                      'prede', 'end')
    assert live(timeline) == [0, 1, 1, 1, 1, 1, 1, 0]


def test_vectors_halves_and_waits_on_adreno():
    for target in ('a530', 'a630'):
        timeline = adreno('(rpt1)mov.u32u32 r0.x, 1', '(rpt5)nop', 'sam (f16)(xy)hr6.x, r0.x, s#0, t#0',
                          '(sy)add.f r2.x, hr6.x, hr6.y', 'end', target=target)
        assert live(timeline) == [0, 2, 2, 1, 1, 0]
        assert timeline.causes == {'nops waiting for arithmetic': 6, '(sy) stalls for sam': 53}
        assert timeline.idle == [(2, 6), (9, 53)]


def test_only_later_releases_carry_a_wait_into_the_next_block():
    code = ('rcp r2.x, r0.x', 'l1:', '(ss)mov.u32u32 r2.x, r2.x', 'end')
    assert (adreno(*code).cycles, adreno(*code, mesa='26.1.6').cycles) == (3, 13)


def test_a_conditional_write_keeps_the_old_value_on_v3d():
    timeline = Timeline(qpu.read(Printed('', [
        'recip rf1, rf0 ; nop', 'fadd rf2, rf1, rf1 ; nop ; ldunif', 'nop ; nop', 'nop ; mov.ifa rf2, r5',
        'stvpmv 0, rf2 ; nop']), 'v3d42'))
    assert live(timeline) == [1, 1, 2, 2, 1, 0]
    assert timeline.causes == {'stalls for a special function': 1, 'other nops': 1}
    assert (timeline.cycles, timeline.counts['unpaired instructions']) == (6, 3)


def test_a_subgroup_operation_stalls_its_reader_on_v3d():
    timeline = Timeline(qpu.read(Printed('', ['shuffle rf1, rf2, rf3 ; nop', 'nop ; mov rf4, rf1']), 'v3d71'))
    assert (timeline.cycles, timeline.causes) == (3, {'stalls for a special function': 1})


def test_results_in_flight_and_registers_count_on_mali():
    timeline = Timeline(gp.read(Printed('', ['000:\tmov.a0 ^0/$0.x a0.x', '\tmul.m0 ^2 a0.y t[0].x', '001:\tnop',
                                             '002:\tadd.a0 ^12/v0.x ^2 $0.x'])))
    assert (live(timeline), timeline.causes) == ([0, 2, 2, 0], {'empty instructions': 1})


def test_regions_messages_and_a_block_with_no_start_on_intel():
    timeline = Timeline(elk.read(Printed('', [
        'mov(16)         g4<1>F          g2.1<0,1,0>F    { align1 1H };',
        'send(16)        g8<1>UW         g4<8,8,1>UD     0x04440001',
        '                            sampler MsgDesc: sample SIMD16 mlen 2 rlen 4 { align1 1H };',
        '   END B0 ->B1', '   START B1 <-B0 (10 cycles)',
        'add(16)         g20<1>F         g8<8,8,1>F      g10<8,8,1>F     { align1 1H };', '   END B1']), 50))
    assert live(timeline) == [1 / 8, 2, 4, 0]
    assert [point.cycle for point in timeline.points.values()] == [0, 20, 40]


def test_the_largest_differences_come_first_and_the_rows_add_up():
    stock, ours = Counter({'same': 5, 'gone': 30}), Counter({'same': 5, **{f'op{n}': n for n in range(1, 12)}})
    rows = findings.differences(stock, ours)
    assert rows[:2] == [('gone', 30, 0), ('op11', 0, 11)] and rows[-1] == ('5 others', 0, 15)
    assert sum(row.ours - row.stock for row in rows) == ours.total() - stock.total()
