# SPDX-License-Identifier: MIT
"""Intel: the listing gives Mesa's estimate of each block's cycles, which its instructions here share evenly."""

import re

from ..listings import Printed
from .timeline import Code, Instruction

_WORDS = 8  # of 32 bits, in a register
_BYTES = {'B': 1, 'UB': 1, 'W': 2, 'UW': 2, 'HF': 2, 'DF': 8, 'Q': 8, 'UQ': 8}  # any other type has 4

_START = re.compile(r'\s*START (B\d+).*\((\d+) cycles\)')
_END = re.compile(r'\s*END (B\d+)(.*)')
_INSTRUCTION = re.compile(r'(\([+-]f\S*\) )?([a-z]\w*)[^(]*\((\d+)\)(.*)')
_OPERAND = re.compile(r'\bg(\d+)(?:\.(\d+))?<(?:(\d+),(\d+),)?(\d+)>(?:\.[xyzw]+)?([A-Z]+)')
_LENGTHS = re.compile(r'mlen (\d+).* rlen (\d+)')


def mnemonics(line: str) -> list[str]:
    return [found[2]] if (found := _INSTRUCTION.match(line)) else []


def _cells(first_word: int, words: int) -> set[str]:
    return set(map(str, range(first_word, first_word + words)))


def _region(operand: re.Match[str], channels: int) -> set[str]:
    size = _BYTES.get(operand[6], 4)
    vertical, width, horizontal = int(operand[3] or 0), int(operand[4] or channels), int(operand[5])
    elements = {int(operand[2] or 0) + channel // width * vertical + channel % width * horizontal
                for channel in range(channels)}
    return {cell for element in elements
            for cell in _cells(int(operand[1]) * _WORDS + element * size // 4, max(size // 4, 1))}


def _instruction(number: int, found: re.Match[str], next_line: str) -> Instruction:
    predicate, opcode, channels, rest = found.groups()
    instruction = Instruction(number, [opcode], set(), set(), [])
    lengths = _LENGTHS.search(next_line) if opcode.startswith('send') else None
    # Before Sandy Bridge a send names its first message register, and its payload is there.
    payload_in_mrf = re.match(r' \d+ ', rest)
    for operand in _OPERAND.finditer(rest):
        cells, first_word = _region(operand, int(channels)), int(operand[1]) * _WORDS
        if not operand[3]:
            instruction.writes = _cells(first_word, int(lengths[2]) * _WORDS) if lengths else cells
        elif lengths and not payload_in_mrf:
            instruction.reads |= _cells(first_word, int(lengths[1]) * _WORDS)
        elif opcode == 'pln':  # a plane's coefficients, then two coordinates for each channel
            instruction.reads |= _cells(int(min(cells, key=int)), 4 if len(cells) == 1 else 2 * len(cells))
        else:
            instruction.reads |= cells
    if predicate and opcode != 'sel':
        instruction.partial = instruction.writes
    return instruction


def read(printed: Printed, total_cycles: int) -> Code:
    code = Code(cells_per_register=_WORDS)
    blocks: dict[str, range] = {}
    exits: dict[str, list[str]] = {}
    stated: dict[str, int] = {}
    first = 0
    for number, (line, next_line) in enumerate(zip(printed.code, [*printed.code[1:], ''])):
        if start := _START.match(line):
            stated[start[1]] = int(start[2])
        elif found := _INSTRUCTION.match(line):
            code.instructions.append(_instruction(number, found, next_line))
            code.instructions[-1].successors = [len(code.instructions)]
        elif end := _END.match(line):
            blocks[end[1]], exits[end[1]] = range(first, len(code.instructions)), re.findall(r'B\d+', end[2])
            first = len(code.instructions)

    # Mesa prints no START for some blocks. They share the cycles that are left.
    unstated = sum(len(block) for name, block in blocks.items() if name not in stated)
    left = total_cycles - sum(cycles for name, cycles in stated.items() if blocks.get(name))
    for name, block in blocks.items():
        if not block:
            continue
        cycles = stated[name] if name in stated else left * len(block) / unstated
        code.block_cycles[f'block {name}'] = round(cycles)
        for position in block:
            code.instructions[position].cycles = cycles / len(block)
        code.instructions[block[-1]].successors = [blocks[each].start if each in blocks else block.stop
                                                   for each in exits[name]]
    return code
