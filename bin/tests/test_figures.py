# SPDX-License-Identifier: MIT
"""The false-win figures, on listings in Mesa's syntax. test_run.py holds them to the real dumps."""
import pytest

from mesa_sched.base import targets
from mesa_sched.measure import figures, log
from mesa_sched.measure.worker import DRIVER_OUTPUT, Event, Transcript

NOP = 'nop ; nop'
THRSW = 'nop ; nop ; thrsw'
THREAD_END = [THRSW, NOP, NOP]


def dump(code: list[str]) -> list[str]:
    return ['MESA_SHADER_FRAGMENT prog 1/1 QPU:', *(f'0x{0:016x} {line}' for line in code)]


def heading(stage: str) -> str:
    return f'Native code for unnamed {stage} shader GLSL1'


def measure(target: str, stage: str, statistics: dict[str, int], lines: list[str]) -> dict[str, int]:
    events = [*(Event(DRIVER_OUTPUT, line) for line in lines), Event('message', log.format_shader(stage, statistics))]
    return next(figures.measure(targets.ALL[target], Transcript(events)))


def v3d(code: list[str], loops: int = 0, around: tuple[list[str], list[str]] = ([], [])) -> dict[str, int]:
    statistics = {'inst': len(code), 'nops': code.count(NOP), 'loops': loops}
    return measure('v3d42', 'MESA_SHADER_FRAGMENT', statistics, [*around[0], *dump(code), *around[1]])


def test_switches_batches_and_discards() -> None:
    found = v3d(['mov tmut, rf1 ; mov tmus, rf2', THRSW, NOP, 'nop ; mov tmuau, rf3',  # still before the switch
                 'setmsf.ifa -, 0 ; nop',
                 'mov tmuslod, rf1 ; nop (tmus in a comment)', THRSW, THRSW, NOP,
                 'nop ; mov tlb, rf1', *THREAD_END])
    assert [found[name] for name in ('thread-switches', 'lookups', 'batches', 'lookups-before-discard',
                                     'after-lock')] == [2, 3, 2, 2, 4]


def test_cover_runs_from_each_lookup_to_its_switch() -> None:
    lookup = 'nop ; mov tmus, rf2'
    assert v3d([lookup, NOP, THRSW, NOP, lookup, lookup, NOP, *THREAD_END])['lookup-cover'] == 4 + 0 + 0


def test_early_tile_buffer_read_moves_the_lock() -> None:
    assert v3d([THRSW, NOP, NOP, 'nop ; nop ; ldtlb.rf1', THRSW, THRSW, NOP, *THREAD_END])['after-lock'] == 7


def test_stalls_are_reads_not_writes() -> None:
    assert v3d(['recip rf1, rf2 ; nop', 'nop ; fmul rf3, rf2, rf1.l',
                'exp rf1, rf2 ; nop', 'fadd rf1, rf10, rf11 ; nop'])['recounted-stalls'] == 1


def test_early_vpm_reads_are_counted_apart_from_stalls() -> None:
    found = v3d(['ldvpmv_in rf1, 0 ; nop', 'ldvpmv_in rf2, 1 ; fmul rf3, rf1, rf1', NOP, 'stvpmv 0, rf2 ; nop',
                 'ldvpmv_in rf4, 2 ; nop', 'stvpmv rf4, rf3 ; nop'])
    assert (found['early-vpm-reads'], found['recounted-stalls']) == (2, 0)


def test_subgroup_operations_stall_too() -> None:
    assert v3d(['shuffle rf1, rf2, rf3 ; nop', 'ballot rf2, rf1 ; nop', 'ror rf4, rf2, rf1 ; nop',
                'nop ; mov rf5, rf4'])['recounted-stalls'] == 2


def test_nested_loops_multiply() -> None:
    inner = [NOP, 'bu.anyap  -40, r:unif', NOP, NOP, NOP]
    outer = [NOP, *inner, 'bu  -80, r:unif', NOP, NOP, NOP]
    assert v3d([NOP, *outer, NOP], loops=2)['loop-cycles'] == 2 + 5 * 10 + 5 * 100
    assert v3d([NOP, *outer, NOP], loops=1)['loop-cycles'] == 2 + 10 * 10


def test_the_strategy_kept_is_measured() -> None:
    fallback = ["Falling back to strategy 'x' for MESA_SHADER_FRAGMENT prog 1/1"]
    found = v3d(THREAD_END, around=(dump([NOP] * 9) + fallback, fallback + dump([NOP] * 5)))
    assert (found['loop-cycles'], found['fallbacks']) == (3, 2)


def test_cycles_before_discard() -> None:
    lines = ['Native code for an internal shader', 'kill p0.x', heading('FRAG'), '@in(r0.x)\tin0',
             'shps #l3', '(rpt3)nop', '(sy)(ss)shpe', 'l3:', '(jp)(rpt2)nop', 'bary.f r0.x, (r)2, (r)r0.x',
             '(nop1) cmps.f.lt p0.x, r0.x, c0.x', '(ss)kill p0.x', 'demote p0.x']
    statistics = {'full': 1, 'half': 0, 'waves': 16}
    assert measure('a630', 'FRAG', statistics, lines)['before-discard'] == 3 + 4 + 2


@pytest.mark.parametrize('first, stall', [('(rpt3)nop', 39 - 4), ('sam (f32)(x)r2.x, r0.x, s#0, t#0', 0)])
def test_prefetch_stall(first: str, stall: int) -> None:
    lines = [heading('FRAG'), '@tex(r0.z)\tsrc=0, samp=0, tex=0, wrmask=0x1, opc=sam',
             '@tex(r1.x)\tsrc=0, samp=1, tex=1, wrmask=0xf, opc=sam', first, '(sy)end']
    assert measure('a630', 'FRAG', {'full': 1, 'half': 0, 'waves': 16}, lines)['prefetch-stall'] == stall


@pytest.mark.parametrize('target, stage, full, half, line, double', [
    ('a630', 'FRAG', 48, 0, '', 1), ('a630', 'FRAG', 48, 1, '', 0), ('a660', 'FRAG', 33, 0, '', 0),
    ('a650', 'FRAG', 33, 0, '', 0), ('a690', 'FRAG', 33, 0, '', 0),
    ('a530', 'FRAG', 24, 9, '', 1), ('a630', 'VERT', 1, 0, '', 0),
    ('a630', 'CL', 1, 0, 'workgroup_size: 8, 8, 1', 0), ('a630', 'CL', 1, 0, 'workgroup_size: 8, 8, 2', 1),
    ('a630', 'FRAG', 1, 0, '; FRAG prog 1/1: 16 max_waves, 0 double_threadsize', 0)])
def test_double_threadsize(target: str, stage: str, full: int, half: int, line: str, double: int) -> None:
    found = measure(target, stage, {'full': full, 'half': half, 'waves': 2},
                    [line, heading(stage), 'end', '; FRAG: outputs', line])
    assert found['double-threadsize'] == double
