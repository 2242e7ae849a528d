# SPDX-License-Identifier: MIT
"""The census: its patterns on real code, its excuses, and shaders/ against the stored census of stock."""
import re
from dataclasses import replace

import pytest

from command import mesa_sched
from mesa_sched import build, cli
from mesa_sched.base import paths, targets
from mesa_sched.census import evidence, gp, ir3, qpu, survey
from mesa_sched.measure import drivers, session

HAZARDS = paths.ROOT / 'bin/tests/inputs/hazards'
TARGETS = ('v3d42', 'v3d71', 'a307', 'a530', 'a630', 'a750', 'mali400')

# What each input once made us emit.
AVOIDED = [
    ('sfu-then-overwrite', 'v3d42 v3d71', r'timing: sfu, then .* overwrites it at'),
    ('sfu-then-overwrite-across-branch', 'v3d42 v3d71', r'timing: sfu, .* across a branch'),
    ('ldvpm-then-overwrite', 'v3d42 v3d71', r'timing: ldvpm, then .* overwrites it at'),
    ('ldtmu-in-thread-end-slot', 'v3d42', r'slot: thread end .* ldtmu'),
    ('conditional-write-over-ldunif', 'v3d71', r'timing: ldunif, then conditional arithmetic overwrites it at'),
    ('ldvary-with-tlb-write', 'v3d71', r'shares: ldvary \+ tlb write'),
    ('setmsf-with-thrsw', 'v3d42 v3d71', r'shares: setmsf \+ thrsw'),
    ('float-op-to-tmu', 'v3d42 v3d71', r'does: float arithmetic .* as a tmu'),
    ('ldvpm-in-branch-slot', 'v3d42 v3d71', r'slot: (branch|jump) .* ldvpm'),
    ('barrier-then-load', 'a630 a750', r'slot: barrier \+1 holds local load with no wait'),
    ('barrier-after-preamble', 'a750', r'shares: \(ss\) \+ barrier'),
    ('jp-end', 'a530', r'shares: \(jp\) \+ end'),
]


def census(target, *words):
    return mesa_sched('census', '--debug', '--stored-only', '--target', target, *words)


def names(finder, target, text):
    return {pattern for pattern, _ in finder.find(text.strip('\n').split('\n'), target)}


@pytest.mark.parametrize('target', TARGETS)
def test_our_code_has_no_pattern_without_evidence(target):
    run = census(target, paths.SHADERS, HAZARDS)
    assert run.returncode == 0, run.stdout + run.stderr
    assert int(re.search(r'(\d+) patterns in', run.stdout)[1]) > 100


@pytest.mark.parametrize('name, target, avoided',
                         [(name, target, avoided) for name, where, avoided in AVOIDED for target in where.split()])
def test_a_hazard_is_not_emitted(name, target, avoided):
    driver = drivers.prepare(targets.lookup(target), build.Flavour(debug=True))
    found = survey.take(driver, [HAZARDS / f'{name}.shader_test'], session.Settings())
    assert found.programs and not found.faults
    assert [pattern for pattern in found.first if re.match(avoided, pattern)] == []


def test_stock_too_has_a_barrier_straight_after_the_preamble(monkeypatch):
    monkeypatch.setenv('MESA_SCHED_POLICY', 'stock')
    driver = drivers.prepare(targets.lookup('a750'), build.Flavour(debug=True))
    found = survey.take(driver, [HAZARDS / 'barrier-opens-shader.shader_test'], session.Settings())
    assert 'slot: shpe +1 holds barrier' in found.first


def test_a_pattern_that_stock_lacks_fails_with_its_shader_and_address(tmp_path):
    stored = tmp_path / 'stock.tsv'
    stored.write_text(evidence.STORED.read_text().replace('does: packing on the add ALU as a tlb write\t', 'other\t'))
    run = census('v3d71', '--stored', stored, HAZARDS / 'float-op-to-tmu.shader_test')
    assert run.returncode == 1
    assert re.search(r'NOT EXCUSED: does: packing on the add ALU as a tlb write\n'
                     r' +\S*float-op-to-tmu.shader_test, program \d+ \(MESA_SHADER_FRAGMENT\), instruction \d+',
                     run.stdout), run.stdout


QPU_END = '\nnop ; nop ; thrsw\nnop ; nop\nnop ; nop'


@pytest.mark.parametrize('finder, target, code, planted', [
    (qpu, 'v3d42', 'recip rf5, rf4 ; nop\nnop ; mov.ifa rf5, rf6' + QPU_END,
     'timing: sfu, then conditional arithmetic overwrites it at distance 1'),
    (qpu, 'v3d71', 'bu.allna  8, r:unif\nnop ; nop\nnop ; nop\nrsqrt rf5, rf4 ; nop\nnop ; nop\n'
                   'nop ; nop ; ldunifrf.rf5 (push[0])' + QPU_END,
     'timing: sfu, then ldunifrf overwrites it across a branch at distance 1'),
    (qpu, 'v3d42', 'nop ; fmul tmut, rf4, rf5' + QPU_END,
     'does: float arithmetic on the mul ALU as a tmu parameter write'),
    (qpu, 'v3d71', 'setmsf.ifa -, rf4 ; nop ; thrsw\nnop ; nop\nnop ; nop' + QPU_END, 'shares: setmsf + thrsw'),
    (ir3, 'a630', 'add.f r0.x, r1.x, r1.y\n(rpt1)nop\nrcp r2.x, r0.x\nend',
     'timing: alu, then sfu reads it at distance 3'),
    (ir3, 'a630', 'sam (f32)(xyzw)r2.x, r0.x, s#0, t#0\nmov.f16f16 hr0.x, hr5.z\nend',
     'timing: texture, then move without a wait at another size reads it at distance 1'),
    (ir3, 'a530', 'rcp r2.x, r0.x\nbr p0.x, #l3\n(ss)nop\nl3:\n(jp)mov.f32f32 r0.y, r2.x\nend',
     'timing: sfu, then move without a wait reads it across a branch at distance 2'),
    (ir3, 'a750', 'ldc.offset0.1.imm r0.x, 0, 1\nbary.f (ei)r1.x, 0, r0.x\nend',
     'timing: load, then varying without a wait reads it at distance 1'),
    (gp, 'mali400', '000:\tcomplex1.m01 ^2 a0.x a0.y a0.z a0.w\n001:\tmov.a0 ^6/v0.x ^2',
     'timing: complex1, then adder move reads it at distance 1'),
])
def test_a_planted_pattern_is_found_and_has_no_excuse(finder, target, code, planted):
    stock = evidence.read_census(evidence.STORED)[target]
    assert planted in names(finder, target, code) - stock
    assert evidence.excuse_for(planted, target, stock, evidence.read_excuses()) is None


def test_a_jump_by_a_distance_is_followed_and_not_fallen_through():
    code = 'rcp r2.x, r0.x\nbr p0.x, #l3\n(ss)nop\nl3:\njump #{}\nmov.f32f32 r0.y, r2.x\nend'
    hazard = 'timing: sfu, then move without a wait reads it across a branch at distance'
    assert not any(name.startswith(hazard) for name in names(ir3, 'a630', code.format(2)))
    assert f'{hazard} 2' in names(ir3, 'a630', 'rcp r2.x, r0.x\njump #2\n(ss)nop\nmov.f32f32 r0.y, r2.x\nend')


@pytest.mark.parametrize('second, reached', [('br p0.x', False), ('br p0.y', True), ('br !p0.x', True),
                                             ('l2:\nbr p0.x', True)])
def test_no_thread_passes_both_a_branch_and_its_opposite(second, reached):
    code = f'add.f r0.x, r1.x, r1.x\nbr !p0.x, #l4\n{second}, #l4\nadd.f r0.y, r0.x, r0.x\nl4:\nend'
    assert ('timing: alu, then alu reads it at distance 1' in names(ir3, 'a630', code)) == reached


def test_a_fault_of_stocks_is_no_evidence(tmp_path, monkeypatch, capsys):
    stored, shader = tmp_path / 'stock.tsv', HAZARDS / 'barrier-then-load.shader_test'
    words = ['--debug', '--stored', str(stored), '--target', 'a530', str(shader)]
    run = mesa_sched('census', '--record', *words)
    assert run.returncode == 0 and evidence.read_census(stored)['a530'], run.stderr

    # Our side gets stock's driver, and so its fault.
    def prepare(target, flavour, real=drivers.prepare, **more):
        return real(target, replace(flavour, variant='stock') if flavour.variant == 'ours' else flavour, **more)

    monkeypatch.setattr(drivers, 'prepare', prepare)
    args = cli.make_parser().parse_args(['census', *words])
    assert args.verb_main(args) == 1
    assert 'NOT EXCUSED: slot: barrier +1 holds local load with no wait' in capsys.readouterr().out


@pytest.mark.parametrize('code, timings', [
    ('mov.u16u16 hr0.y, 1\nnop\nmov.u16u16 hr0.z, 1\nstp.u16 p[r2.x+16], r0.y, 1',
     {'timing: move, then store reads it at distance 3'}),
    ('ldl.u16 r0.y, l[r2.x], 1\n(ss)mov.u16u16 hr3.x, hr0.y',
     {'timing: local load, then move with (ss) reads it at distance 1'}),
    ('(rpt1)add.f r0.x, (neg)(r)r0.x, (last)(r)r0.x', set()),
    ('add.f r0.y, r1.x, r1.x\n(rpt1)add.f r2.x, (abs)(r)r0.x, r1.x', {'timing: alu, then alu reads it at distance 2'}),
    ('and.b hp0.x, hr0.x, hr0.y\nkill p0.x',
     {'timing: alu into predicate registers, then kill reads it at distance 1'}),
    ('and.b hup0.x, hr48.x, hr48.y\nkill p0.x',
     {'timing: scalar alu into predicate registers, then kill without a wait reads it at distance 1'}),
    ('ldc.offset0.1.imm r63.x, 0, 1\nbary.f (ei)r63.x, 0, r0.x', set()),
    ('ldc.offset0.1.imm r0.x, 0, 1\nbary.f (ei)r63.x, 0, r0.x',
     {'timing: load, then varying into nothing without a wait reads it at distance 1'}),
])
def test_an_adreno_operand_is_the_register_that_the_hardware_takes(code, timings):
    assert {name for name in names(ir3, 'a750', code) if name.startswith('timing')} == timings


def test_another_name_excuses_only_if_stock_has_that_name():
    excuses = evidence.read_excuses()
    pattern = 'timing: alu, then move reads it across a branch at distance 5'
    assert evidence.excuse_for(pattern, 'a630', {'timing: alu, then alu reads it at distance 4'}, excuses)
    assert not evidence.excuse_for(pattern, 'a630', {'timing: alu, then alu reads it at distance 6'}, excuses)
    assert not evidence.excuse_for(pattern, 'a630', set(), excuses)


def test_evidence_holds_only_for_the_gpus_that_it_names():
    pattern, excuses = 'does: integer arithmetic on the add ALU as a tmu data write', evidence.read_excuses()
    assert evidence.excuse_for(pattern, 'v3d42', set(), excuses)
    assert not evidence.excuse_for(pattern, 'v3d71', set(), excuses)


def test_every_excuse_has_a_reason_a_source_and_real_targets():
    known = {*targets.ALL, *survey.FINDERS}
    for excuse in evidence.read_excuses():
        assert excuse.why and excuse.source and excuse.targets and set(excuse.targets) <= known, excuse.name


def test_a_census_keeps_what_it_had_however_it_was_saved(tmp_path):
    stored = tmp_path / 'stock.tsv'
    stored.write_bytes(b'\xef\xbb\xbf# mine\r\n\r\nshares: a + b\tv3d42 a630\r\n')
    assert evidence.record(stored, 'a630', ['shares: a + b', 'shares: c + d']) == 1
    read = evidence.read_census(stored)
    assert (read['v3d42'], read['a630']) == ({'shares: a + b'}, {'shares: a + b', 'shares: c + d'})


def test_bad_input_is_refused(tmp_path):
    (tmp_path / 'stock.tsv').write_text('shares: a + b\n')
    for run, cause in ((census('hsw', paths.SHADERS), 'covers V3D, Adreno and Mali'),
                       (census('v3d42', '--stored', tmp_path / 'stock.tsv', paths.SHADERS), 'stock.tsv:1'),
                       (census('v3d42', '--stored', tmp_path / 'none.tsv', paths.SHADERS), 'none.tsv'),
                       (census('mali400', paths.SHADERS / 'compute'), 'give no code')):
        assert (run.returncode, cause in run.stderr) == (2, True), run.stderr
