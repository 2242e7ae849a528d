# SPDX-License-Identifier: MIT
"""Our fixes of Mesa's own faults, as the real drivers' disassembly shows them. See docs/mesa-fixes.md.

Each test first finds the construct that it is about, so that it fails if the shader stops producing it.
"""
import re
import subprocess
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pytest

from mesa_sched import build
from mesa_sched.build import environment

HAZARDS = Path(__file__).parent / 'inputs/hazards'
FLAVOUR = build.Flavour(debug=True)
LARGE_A5XX_GROUPS = FLAVOUR.version == '25.0.7'  # later Mesa stops at 512
PREDICATING = ['a660', 'a750']
BARRIERS = ('bar', 'fence', 'ccinv')
BRANCHES = ('jump', 'br', 'braa', 'brao', 'bany', 'ball', 'getone', 'getlast')
CACHE_LINE = 16
INSTRUCTION = re.compile(r'^(?:MESA: info: )? *((?:\(\w+\) ?)*)([a-z][\w.]*)( .*)?$', re.M)
# Orders that a fault needs are found among the random ones, so that no test rests on what the search prefers.
ORDERS = ['best', 'source', *(f'random:{seed}' for seed in range(6))]


class Instruction(NamedTuple):
    flags: set
    opcode: str
    operands: str

    @property
    def cycles(self):
        return 1 + sum(int(flag[3:]) for flag in self.flags if flag.startswith(('rpt', 'nop')))

    @property
    def target(self):
        """Labels are named after their addresses."""
        return int(self.operands.rpartition('#l')[2])


def compile_shader(target, name, flavour=FLAVOUR, **variables):
    variables |= {'MESA_LOG_LEVEL': 'info', 'MESA_SHADER_CACHE_DISABLE': 'true'}
    run = subprocess.run([build.ensure_tool('mesa-sched-runner'), HAZARDS / f'{name}.shader_test'],
                         env=environment.for_target(target, build.ensure(flavour)) | variables,
                         stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=120)
    assert run.returncode == 0, run.stdout[-2000:]
    return run.stdout


def disassemble(target, name, stage='fs', policy='best'):
    """The instructions of the last variant of that stage, by address."""
    output = compile_shader(target, name, IR3_SHADER_DEBUG=stage, MESA_SCHED_POLICY=policy)
    listing = re.split(r'Native code.* shader GLSL.*', output)[-1]
    program = []
    for flags, opcode, operands in INSTRUCTION.findall(listing):
        program.append(Instruction(set(re.findall(r'\w+', flags)), opcode, operands))
        if opcode in ('end', 'chsh'):
            return program
    pytest.fail(f'no program in:\n{output[-2000:]}')


def addresses(program, *opcodes):
    found = [address for address, each in enumerate(program) if each.opcode.partition('.')[0] in opcodes]
    assert found, f'the shader has no {" or ".join(opcodes)}'
    return found


def waits_at(program, address):
    """The flags up to the first instruction that does any work. A nop carries (ss) for one that cannot."""
    flags = set()
    for each in program[address:]:
        flags |= each.flags
        if each.opcode != 'nop':
            return flags & {'ss', 'sy'}


def between(program, opens, closes):
    """The opcodes after an instruction that `opens` accepts, up to the next that `closes` does."""
    inside = False
    for each in program:
        if inside:
            yield each.opcode
        inside = opens(each) or (inside and not closes(each))


def predicated(program):
    return list(between(program, lambda each: each.opcode in ('predt', 'predf'), lambda each: each.opcode == 'prede'))


@pytest.mark.parametrize('target', ['a530', 'a630', 'a750'])
def test_a_barrier_keeps_its_wait_when_its_jump_goes(target):
    for policy in ORDERS:
        program = disassemble(target, 'barrier-then-load', 'cs', policy)
        for address in addresses(program, *BARRIERS):
            assert waits_at(program, address + 1) == {'ss', 'sy'}, policy


@pytest.mark.parametrize('target', PREDICATING)
def test_a_fence_keeps_its_wait_when_its_predf_goes(target):
    program = disassemble(target, 'fence-ends-predicated-block', 'cs')
    assert 'fence' in {opcode.partition('.')[0] for opcode in predicated(program)}
    for address in addresses(program, *BARRIERS):
        assert waits_at(program, address + 1) == {'ss', 'sy'}


@pytest.mark.parametrize('name, stage', [('jp-end', 'fs'), ('if-ends-shader', 'cs')])
def test_a5xx_does_not_reconverge_on_end(name, stage):
    *body, end = disassemble('a530', name, stage)
    assert 'jp' not in end.flags
    assert 'jp' in body[body[addresses(body, 'br')[-1]].target].flags


@pytest.mark.skipif(FLAVOUR.version != '25.0.7', reason='later Mesa folds a vote on uniforms, and has both fixes')
@pytest.mark.parametrize('target', PREDICATING)
def test_a_vote_follows_its_compare_and_is_not_predicated(target):
    """Mesa's validator, which a debug build runs, stops on a use before its definition."""
    program = disassemble(target, 'vote-on-uniforms')
    assert addresses(program, 'bany', 'ball')
    assert not set(predicated(program)) & set(BRANCHES)


@pytest.mark.parametrize('target, delay', [('a660', 6), ('a750', 5)])
def test_an_address_keeps_its_delay_across_a_vote(target, delay):
    crossings = 0
    for policy in ORDERS:
        program = disassemble(target, 'vote-in-address-delay', policy=policy)
        for address in addresses(program, 'mova'):
            cycles, at = 0, address + 1
            while '<a0.x' not in program[at].operands:
                cycles += program[at].cycles
                # The shortest path takes every branch.
                crossings += program[at].opcode in BRANCHES
                at = program[at].target if program[at].opcode in BRANCHES else at + 1
            assert cycles >= delay, policy
    assert crossings


def test_a_geometry_shader_starts_with_both_waits():
    stores_first = 0
    for policy in ORDERS:
        program = disassemble('a630', 'geometry-starts-with-store', 'gs', policy)
        stores_first += next(each.opcode for each in program if each.opcode != 'nop').startswith('stib')
        assert waits_at(program, 0) == {'ss', 'sy'}, policy
    assert stores_first


def test_an_alias_table_shares_a_cache_line_with_its_lookup():
    program = disassemble('a750', 'alias-tables')
    aliases = [address for address, each in enumerate(program) if each.opcode.startswith('alias.tex')]
    assert len(aliases) > CACHE_LINE
    assert [address for address in aliases if (address + 1) % CACHE_LINE == 0] == []


def test_no_alias_stands_between_a_mova_and_its_last_use():
    lookups = 0
    for policy in ORDERS:
        program = disassemble('a750', 'alias-beside-mova', policy=policy)
        opcodes = list(between(program, lambda each: each.opcode == 'mova', lambda each: 'ul' in each.flags))
        lookups += any(opcode.startswith('sam') for opcode in opcodes)
        assert not any(opcode.startswith('alias') for opcode in opcodes), policy
    assert lookups


def test_no_alias_is_predicated():
    opcodes = predicated(disassemble('a750', 'alias-in-predicated-block'))
    assert any(opcode.startswith('sam') for opcode in opcodes)
    assert not any(opcode.startswith('alias') for opcode in opcodes)


@pytest.mark.parametrize('target, releaser', [('a630', 'flat.b'), ('a750', 'bary.f')])
def test_a7xx_releases_flat_varyings_with_bary(target, releaser):
    program = disassemble(target, 'flat-input-last')
    assert addresses(program, 'flat')
    assert [each.opcode for each in program if '(ei)' in each.operands] == [releaser]


@pytest.mark.parametrize('target', PREDICATING)
def test_a_predicate_that_is_reloaded_after_its_loop_reads_no_shared_register(target):
    program = disassemble(target, 'predicate-after-loop')
    back_edge = max(address for address in addresses(program, *BRANCHES) if program[address].target < address)
    shared = re.compile(r'r(4[89]|5\d)\.')
    assert any(each.opcode == 'add.u' and shared.search(each.operands) for each in program[:back_edge])
    reloads = [each.operands for each in program[back_edge:] if each.opcode == 'cmps.s.lt']
    assert reloads and not any(map(shared.search, reloads))


# Under spillall, stock Mesa 26.1 stops on the lookup for another reason.
@pytest.mark.parametrize('target, name, variables', [('a750', 'atomic-in-full-file', {}),
                                                     ('a750', 'atomic-in-full-file', {'IR3_SHADER_DEBUG': 'spillall'}),
                                                     ('a530', 'lookup-in-full-file', {}),
                                                     *[('a530', 'reload-in-full-half-file', {}),
                                                       ('a530', 'result-inside-spilled-source', {})]
                                                     * LARGE_A5XX_GROUPS])
def test_a_result_finds_room_beside_its_live_operand(target, name, variables):
    for policy in ORDERS:
        assert 'CL shader' in compile_shader(target, name, MESA_SCHED_POLICY=policy, **variables)


@pytest.mark.parametrize('target', ['a630', 'a750'])
def test_a_lookup_does_not_straddle_the_vector_that_it_reads(target):
    """The allocator's assertions, which a debug build has, stop on intervals that do not nest."""
    for policy in ORDERS:
        assert 'TCS shader' in compile_shader(target, 'chained-gradients', MESA_SCHED_POLICY=policy)


@pytest.mark.parametrize('target', ['v3d42', 'v3d71'])
def test_a_ubo_load_may_end_its_block(target):
    """It takes Mesa's own order to put the load there."""
    output = compile_shader(target, 'ubo-load-ends-block', replace(FLAVOUR, variant='checked-stock'), V3D_DEBUG='qpu')
    assert output.count('ldunifa') >= 3


def test_a_read_under_updated_flags_keeps_the_older_value_live():
    """The proof ends the compile if it does not."""
    assert '2 loops' in compile_shader('v3d42', 'break-after-masked-write')


def test_a_fill_survives_the_next_fill():
    """The proof ends the compile if a value is read from an accumulator after a switch. It takes Mesa's own order."""
    output = compile_shader('v3d42', 'two-fills-in-one-store', FLAVOUR, V3D_DEBUG='qpu', MESA_SCHED_POLICY='stock')
    assert output.count('add tmuau') > 2


@pytest.mark.parametrize('target', ['v3d42', 'v3d71'])
def test_a_postponed_spill_keeps_the_lanes_that_were_not_written(target):
    """The proof ends the compile if it does not."""
    assert re.search(r' [1-9]\d*:\d+ spills:fills', compile_shader(target, 'postponed-conditional-spill'))


@pytest.mark.parametrize('target, wave', [*[('a530', 64)] * LARGE_A5XX_GROUPS, ('a630', 128), ('a750', 128)])
def test_an_array_leaves_a_large_group_resident(target, wave):
    waves = re.search(r'CL shader: .* (\d+) waves', compile_shader(target, 'array-in-large-group'))[1]
    assert int(waves) * wave >= 1024


@pytest.mark.skipif(FLAVOUR.version != '25.0.7', reason='Mesa 26.1 offers no compute shaders on a4xx')
def test_a_gather_and_an_image_have_texture_slots_of_their_own():
    program = disassemble('a420', 'a4xx-gather', 'cs')
    slots = [{program[address].operands.rpartition('t#')[2] for address in addresses(program, opcode)}
             for opcode in ('gather4r', 'isam')]
    assert slots == [{'1'}, {'2'}]
