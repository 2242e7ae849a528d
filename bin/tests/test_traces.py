# SPDX-License-Identifier: MIT
"""What the real drivers say about their schedules, held against Mesa's own disassembly and statistics."""
import functools
import re
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import pytest

from mesa_sched import build
from mesa_sched.base import paths, targets
from mesa_sched.explain import findings, page, transcript
from mesa_sched.inputs.limits import Limits
from mesa_sched.isa import elk, gp, ir3, listings, qpu
from mesa_sched.measure import drivers, scoring
from mesa_sched.measure.worker import DRIVER_OUTPUT, Worker

OURS = build.Flavour(debug=True)
ONE_OF_EACH_FAMILY = OURS.offered(['v3d42', 'a630', 'mali400', 'hsw'])
FILES = sorted(paths.SHADERS.rglob('*.shader_test'))


@functools.cache
def driver_for(target):
    return drivers.prepare(targets.lookup(target), OURS)


def compile_files(target, files, **variables):
    driver = driver_for(target)
    worker = Worker(driver.runner, listings.dumping(driver.target.family, driver.environment) | variables,
                    Limits(600, 4096), threading.Event())
    try:
        return {file: worker.compile(file) for file in files}
    finally:
        worker.close()


@functools.cache
def variants(target):
    found = {(file.stem, variant.stage, variant.number): variant
             for file, compiled in compile_files(target, FILES, MESA_SCHED_DEBUG='explain').items()
             for variant in transcript.variants(targets.lookup(target).family, compiled.events)}
    assert len(found) > 10
    return found


def steps(runs):
    return [step for run in runs for block in run.blocks for step in block.steps]


@pytest.mark.parametrize('target', ONE_OF_EACH_FAMILY)
def test_every_held_step_names_the_kind_of_its_dependency(target):
    held = [step for variant in variants(target).values() for step in steps(variant.runs)
            if step.held_by is not None]
    assert [step for step in held if not step.held_for or step.held_until is None] == []
    assert len({step.held_for for step in held}) > 1


def traced_mnemonics(family, text):
    """A text in brackets is no instruction, and says so."""
    if family == 'v3d':
        return [name for name in re.findall(r'(?:^|;)\s*(\w+)', text.partition('(')[0]) if name != 'nop']
    if family == 'mali':
        return re.findall(r'(?:^|; )(\w+)', text)
    if family == 'intel':
        return re.findall(r'^(?:\([+-]f\S+\) )?(\w+)', text)
    return [name for name in re.findall(r'^\s*(?:\([\w.]+\) ?)*([a-z][\w.]*)(?:\s|$)', text)
            if name not in ('input', 'phi', 'split', 'collect', 'prefetch')]


def listed_mnemonics(family, code, target):
    if family == 'adreno':
        return {line.decoded.opcode + line.decoded.modifiers for line in ir3.read(code, target)}
    if family == 'intel':
        return {each.opcode for each in elk.read(code)[0]}
    return {op.opcode for each in (gp.read(code) if family == 'mali' else qpu.read(code, target))
            for op in each.operations}


@pytest.mark.parametrize('target', ONE_OF_EACH_FAMILY)
def test_traces_use_the_mnemonics_of_the_disassembly(target):
    family = targets.lookup(target).family
    traced, listed = set(), set()
    for variant in variants(target).values():
        listed |= listed_mnemonics(family, variant.printed.code, target)
        traced |= {name for step in steps(run for run in variant.runs if run.name != 'nir')
                   for name in traced_mnemonics(family, step.text)}
    # Adreno's disassembler goes on with a memory access's type and size, and Mesa may invert a branch after our passes.
    listed |= {'braa', 'brao'} if listed & {'braa', 'brao'} else set()
    # Mesa 26.1 has a second name for umul24, with the same bits.
    listed |= {'umul24_rtop0'} if 'umul24' in listed else set()
    unknown = {name for name in traced if not any(f'{real}.'.startswith(f'{name}.') for real in listed)}
    assert unknown == set() and len(traced) > 10


def origins(text):
    return re.findall(r'sched trace: .* origin=(\w+) shader=(\w+) stage=(\w+)', text)


@pytest.mark.parametrize('target', ONE_OF_EACH_FAMILY)
def test_start_up_clears_and_blits_are_the_drivers_own(target):
    run = subprocess.run([sys.executable, Path(__file__).with_name('clear_and_blit.py')], capture_output=True,
                         text=True, env={**driver_for(target).environment, 'MESA_SCHED_DEBUG': 'trace'}, timeout=120)
    assert run.returncode == 0, run.stderr[-2000:]
    assert {origin for origin, _, _ in origins(run.stderr)} == {'driver'}
    # Those from TGSI have a hash, and Mesa does not flag them. Mali and Intel blit by other means.
    assert target in ('mali400', 'hsw') or any(int(shader, 16) for _, shader, _ in origins(run.stderr))


@pytest.mark.parametrize('target', ONE_OF_EACH_FAMILY)
def test_glsl_and_assembly_programs_are_the_applications(target):
    files = [paths.SHADERS / f'lighting/{name}.shader_test'
             for name in ('gouraud-lights', 'normal-map', 'arb-lightmap')]
    # The first file's output also holds what the driver compiles as it starts.
    first, *others = [origins('\n'.join(compiled.texts(DRIVER_OUTPUT)))
                      for compiled in compile_files(target, files, MESA_SCHED_DEBUG='trace').values()]
    assert first[-1][0] == 'application'
    for found in others:
        assert {origin for origin, _, _ in found} == {'application'}
        assert {stage for _, _, stage in found} <= {'VS', 'FS'}


def test_clones_and_hoisted_work_are_marked():
    runs = [run for variant in variants('a630').values() for run in variant.runs]
    assert findings.clones([run for run in runs if run.name == 'ir3'])
    assert not findings.clones([run for run in runs if run.name == 'ir3-post'])
    hoists = [note for run in runs for block in run.blocks for note in run.notes_of(block) if note.kind == 'hoist']
    assert hoists and len(hoists) == sum(len(run.texts('hoist')) for run in runs)


@pytest.mark.parametrize('target', OURS.offered(['hsw']))
def test_each_simd_width_gets_its_own_runs(target):
    widths = Counter()
    for variant in variants(target).values():
        assert bool(variant.runs) == ('SIMD' in variant.stage)
        for run in variant.runs:
            widths[variant.stage.split()[1]] += 1
            sizes = Counter(size for step in steps([run]) for size in re.findall(r'\w\((\d+)\) ', step.text))
            assert (sizes['8'] > sizes['16']) == ('SIMD8' in variant.stage)
    assert widths['SIMD8'] and widths['SIMD16']


@pytest.mark.parametrize('target', OURS.offered([*ONE_OF_EACH_FAMILY, 'v3d71', 'a530', 'a750']))
def test_the_final_code_takes_the_cycles_that_mesa_counts_and_fits_its_registers(target):
    wrong = {}
    for name, variant in variants(target).items():
        if not (timeline := page.timeline_of(variant, targets.lookup(target), OURS.version)):
            assert 'vec4' in variant.stage
            continue
        statistics = variant.statistics
        cost = scoring.family_of([statistics]).cost.of(statistics)
        if 'full' in statistics:
            registers = 4 * statistics['full'] + 2 * statistics['half']
        elif 'threads' in statistics:
            registers = 6 + 128 // statistics['threads']
        else:
            registers = 128
        assert timeline.peak <= registers, name
        # Mesa cannot disassemble a5xx's shrm and its kin, which hides their waits and nops.
        if any(line.strip().startswith('raw ') for line in variant.printed.code):
            continue
        # Later releases carry waits along edges between blocks, some of which no listing shows.
        if abs(timeline.cycles - cost) > (0 if OURS.version.startswith('25.0') else cost / 10):
            wrong[name] = (timeline.cycles, cost)
    assert wrong == {}


@pytest.mark.parametrize('target', ['a530', 'a630', 'a750'])
def test_the_curve_is_near_the_pressure_that_the_first_pass_planned(target):
    """The one is inferred from text, and the other counted in SSA form, in half registers."""
    inferred = planned = 0
    for variant in variants(target).values():
        inferred += 2 * page.timeline_of(variant, targets.lookup(target), OURS.version).peak
        planned += max(block.peak for block in variant.runs[0].blocks)
    assert 0.8 < inferred / planned < 1.2
