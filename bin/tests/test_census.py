# SPDX-License-Identifier: MIT
"""The census: its patterns on real code, its excuses, and shaders/ against the stored census of stock."""
import re
from dataclasses import replace

import pytest

from command import mesa_sched
from mesa_sched import build, cli
from mesa_sched.base import paths, releases, targets
from mesa_sched.census import evidence, gp, ir3, probes, qpu, survey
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
    ('ldvpm-after-sum', 'v3d42 v3d71', r'timing: arithmetic, then ldvpm reads it'),
    ('select-over-sfu-in-full-file', 'v3d42', r'timing: sfu, then conditional arithmetic overwrites it at'),
    ('tmuwt-then-select', 'v3d42', r'does: tmuwt on the add ALU into (registers|accumulators)'),
    ('jump-after-preamble', 'a630', r'slot: shpe \+1 holds jump'),
    ('jp-end', 'a530', r'shares: \(jp\) \+ end'),
]


def census(target, *words):
    return mesa_sched('census', '--debug', '--stored-only', '--target', target, *words)


def stored_for(target, version=releases.OLDEST):
    stored = evidence.read_census(evidence.STORED)
    return set().union(*(stored[release, target] for release in evidence.releases_for(stored, version, target)))


def names(finder, target, text):
    return {pattern for pattern, _ in finder.find(text.strip('\n').split('\n'), target)}


@pytest.mark.parametrize('target', TARGETS)
def test_our_code_has_no_pattern_without_evidence(target):
    run = census(target, paths.SHADERS, HAZARDS, '--probes', 0 if target == 'mali400' else 100)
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
    (qpu, 'v3d42', 'add rf5, rf4, rf4 ; nop\nldvpmv_in rf6, rf5 ; nop' + QPU_END,
     'timing: arithmetic, then ldvpm reads it at distance 1'),
    (qpu, 'v3d42', 'setmsf -, 0 ; mov.ifa rf3, r5' + QPU_END, 'shares: flag read + setmsf'),
    (qpu, 'v3d71', 'nop ; nop ; thrsw\nnop ; nop\nnop ; mov.ifa rf5, rf4', 'slot: thread end +2 holds flag read'),
    (qpu, 'v3d71', 'nop ; nop ; ldunif\nnop ; nop\nnop ; mov.ifa rf0, rf4' + QPU_END,
     'timing: ldunif, then conditional arithmetic overwrites it at distance 2'),
    (ir3, 'a530', '(jp)stgb.untyped.4d.u32.1 g[1], r1.w, r5.x, r0.w\nend', 'shares: (jp) + store'),
    (ir3, 'a630', 'add.f r0.x, r1.x, r1.y\nnop\nmov.f32f32 r2.x, r0.x\nend',
     'timing: alu, then move reads it at distance 2'),
    (ir3, 'a630', 'add.f r0.x, r1.x, r1.y\nnop\nmad.f32 r2.x, r0.x, r1.x, r1.x\nend',
     'timing: alu, then alu reads it at distance 2'),
    (ir3, 'a630', 'add.f r0.x, r1.x, r1.y\n(rpt2)nop\nrcp r2.x, r0.x\nend',
     'timing: alu, then sfu reads it at distance 4'),
    (ir3, 'a630', 'add.f r0.x, r1.x, r1.y\nsam (f32)(x)r0.x, r2.x, s#0, t#0\nend',
     'timing: alu, then texture overwrites it at distance 1'),
    (ir3, 'a630', 'mov.u16u16 hr0.x, 1\n(rpt5)nop\nsam (f32)(x)r1.x, r0.x, s#0, t#0\nend',
     'timing: move, then texture at another size reads it at distance 7'),
    (ir3, 'a630', '(rpt1)log2 r0.x, (r)r0.y\nend',
     'timing: source of sfu, then sfu without a wait overwrites it at distance 0'),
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
    for stock in (stored_for(target, version) for version in releases.BASES):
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
    assert run.returncode == 0 and evidence.read_census(stored)[build.Flavour().version, 'a530'], run.stderr

    # Our side, which is compiled first, gets stock's driver and so its fault.
    first = iter(['stock'])

    def prepare(target, flavour, real=drivers.prepare, **more):
        return real(target, replace(flavour, variant=next(first, flavour.variant)), **more)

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
    ('add.f r0.x, r1.x, r1.x\nnop\nmad.f32 r2.x, c0.x, r1.x, r0.x',
     {'timing: alu, then late source of mad reads it at distance 2'}),
    ('add.f r0.y, r1.x, r1.x\n(rpt3)nop\n(rpt1)rcp r2.x, (r)r0.x', {'timing: alu, then sfu reads it at distance 6'}),
    ('add.f r0.y, r1.x, r1.x\nnop\nswz.u32u32 r2.x, r2.y, r0.x, r0.y',
     {'timing: alu, then swap reads it at distance 3'}),
    ('cmps.f.lt r48.w, r48.x, c<a0.x>\nadd.f r49.x, r48.w, c0.x',
     {'timing: scalar alu into shared registers, then scalar alu without a wait reads it at distance 1'}),
    # As Mesa 26.1 prints them.
    ('(rpt1)add.f r0.x, (r)(last)r0.x, c0.x', set()),
    ('mova1.u a1.x, 0\n(ss)nop\nldc.1.k.imm c[a1.x], 0, 0', set()),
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


@pytest.mark.parametrize('target, is_watched', [('a630', True), ('a702', True), ('a750', False), ('a830', True)])
def test_only_a7xx_has_the_shorter_latency(target, is_watched):
    found = names(ir3, target, 'add.f r0.x, r1.x, r1.y\n(rpt5)nop\nrcp r2.x, r0.x')
    assert ('timing: alu, then sfu reads it at distance 7' in found) == is_watched


def test_another_name_excuses_only_if_stock_has_that_name():
    excuses = evidence.read_excuses()
    pattern = 'timing: alu, then alu reads it across a branch at distance 5'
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
    stored.write_bytes(b'\xef\xbb\xbf# mine\r\n\r\nshares: a + b\t25.0.7: v3d42 a630\t26.1.6: a530\r\n')
    assert evidence.record(stored, '25.0.7', 'a630', ['shares: a + b', 'shares: c + d']) == 1
    assert evidence.read_census(stored) == {('25.0.7', 'v3d42'): {'shares: a + b'},
                                            ('26.1.6', 'a530'): {'shares: a + b'},
                                            ('25.0.7', 'a630'): {'shares: a + b', 'shares: c + d'}}


def test_a_census_that_names_no_release_stays_whole_and_counts_for_all(tmp_path):
    stored = tmp_path / 'stock.tsv'
    stored.write_text('# Each pattern that stock Mesa has been seen to emit, and for which GPUs.\n'
                      'shares: (jp) + alu\ta307 a630\ntiming: alu, then alu reads it at distance 4\ta630\n')
    before = evidence.read_census(stored)
    assert [len(before[evidence.ANY_RELEASE, target]) for target in ('a307', 'a630')] == [1, 2]

    evidence.record(stored, '26.1.6', 'a630', ['shares: (jp) + alu'])
    after = evidence.read_census(stored)
    assert after == {**before, ('26.1.6', 'a630'): {'shares: (jp) + alu'}}
    assert evidence.releases_for(after, '25.0.7', 'a630') == [evidence.ANY_RELEASE]
    assert evidence.releases_for(after, '26.1.6', 'a630') == ['26.1.6', evidence.ANY_RELEASE]


@pytest.mark.parametrize('version, target, counted', [
    ('25.0.7', 'a630', ['25.0.7']), ('26.1.6', 'a630', ['26.1.6', '25.0.7']),
    ('26.1.2', 'a630', ['26.1.6', '25.0.7']),
    ('25.2.6', 'a630', ['25.2.6', '25.0.7']), ('26.1.6', 'v3d42', ['25.0.7']), ('25.0.7', 'a750', []),
])
def test_a_pattern_never_counts_for_an_earlier_release(tmp_path, version, target, counted):
    (tmp_path / 'stock.tsv').write_text('shares: a + b\t25.0.7: a630 v3d42\t25.2.6: a630\t26.1.6: a630 a750\n')
    assert evidence.releases_for(evidence.read_census(tmp_path / 'stock.tsv'), version, target) == counted


def test_the_stored_census_names_a_release_for_every_pattern():
    assert {release for release, _ in evidence.read_census(evidence.STORED)} <= releases.RELEASES.keys()


def test_a_probe_is_the_same_however_many_are_written(tmp_path):
    few, many = (probes.write(tmp_path / str(count), count, 310) for count in (3, 30))
    assert [file.read_text() for file in few] == [file.read_text() for file in many[:3]]
    assert len({file.read_text() for file in many}) == 30


def test_bad_input_is_refused(tmp_path):
    (tmp_path / 'stock.tsv').write_text('shares: a + b\n')
    for run, cause in ((census('hsw', paths.SHADERS), 'covers V3D, Adreno and Mali'),
                       (census('v3d42', '--stored', tmp_path / 'stock.tsv', paths.SHADERS), 'stock.tsv:1'),
                       (census('v3d42', '--stored', tmp_path / 'none.tsv', paths.SHADERS), 'none.tsv'),
                       (census('v3d42'), 'give shader files, or --probes'),
                       (census('mali400', '--probes', 1), 'needs GLSL ES 3.00'),
                       (census('mali400', paths.SHADERS / 'compute'), 'give no code')):
        assert (run.returncode, cause in run.stderr) == (2, True), run.stderr
