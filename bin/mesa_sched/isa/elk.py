# SPDX-License-Identifier: MIT
"""Intel code, from the text that INTEL_DEBUG prints."""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

WORDS = 8  # of 32 bits, in a register
_BYTES = {'B': 1, 'UB': 1, 'W': 2, 'UW': 2, 'HF': 2, 'DF': 8, 'Q': 8, 'UQ': 8}  # any other type has 4

_START = re.compile(r'\s*START (B\d+).*\((\d+) cycles\)')
_END = re.compile(r'\s*END (B\d+)(.*)')
_INSTRUCTION = re.compile(r'(\([+-]f\S*\) )?([a-z]\w*)[^(]*\((\d+)\)(.*)')
_OPERAND = re.compile(r'\bg(\d+)(?:\.(\d+))?<(?:(\d+),(\d+),)?(\d+)>(?:\.[xyzw]+)?([A-Z]+)')
_LENGTHS = re.compile(r'mlen (\d+).* rlen (\d+)')


class Instruction(NamedTuple):
    line: int  # in the listing
    opcode: str
    reads: set[str]  # words of the register file
    writes: set[str]
    predicated: bool  # so that it may leave its destination as it was


class Block(NamedTuple):
    span: range
    exits: list[str]
    cycles: int | None  # Mesa's estimate, if it prints one


def _cells(first_word: int, words: int) -> set[str]:
    return set(map(str, range(first_word, first_word + words)))


def _region(operand: re.Match[str], channels: int) -> set[str]:
    size = _BYTES.get(operand[6], 4)
    vertical, width, horizontal = int(operand[3] or 0), int(operand[4] or channels), int(operand[5])
    elements = {int(operand[2] or 0) + channel // width * vertical + channel % width * horizontal
                for channel in range(channels)}
    return {cell for element in elements
            for cell in _cells(int(operand[1]) * WORDS + element * size // 4, max(size // 4, 1))}


def _instruction(number: int, found: re.Match[str], next_line: str) -> Instruction:
    predicate, opcode, channels, rest = found.groups()
    reads: set[str] = set()
    writes: set[str] = set()
    lengths = _LENGTHS.search(next_line) if opcode.startswith('send') else None
    # Before Sandy Bridge a send names its first message register, and its payload is there.
    payload_in_mrf = re.match(r' \d+ ', rest)
    for operand in _OPERAND.finditer(rest):
        cells, first_word = _region(operand, int(channels)), int(operand[1]) * WORDS
        if not operand[3]:
            writes = _cells(first_word, int(lengths[2]) * WORDS) if lengths else cells
        elif lengths and not payload_in_mrf:
            reads |= _cells(first_word, int(lengths[1]) * WORDS)
        elif opcode == 'pln':  # a plane's coefficients, then two coordinates for each channel
            reads |= _cells(int(min(cells, key=int)), 4 if len(cells) == 1 else 2 * len(cells))
        else:
            reads |= cells
    return Instruction(number, opcode, reads, writes, bool(predicate) and opcode != 'sel')


def read(lines: Sequence[str]) -> tuple[list[Instruction], dict[str, Block]]:
    code: list[Instruction] = []
    blocks: dict[str, Block] = {}
    stated: dict[str, int] = {}
    first = 0
    for number, (line, next_line) in enumerate(itertools.pairwise([*lines, ''])):
        if start := _START.match(line):
            stated[start[1]] = int(start[2])
        elif found := _INSTRUCTION.match(line):
            code.append(_instruction(number, found, next_line))
        elif end := _END.match(line):
            blocks[end[1]] = Block(range(first, len(code)), re.findall(r'B\d+', end[2]), stated.get(end[1]))
            first = len(code)
    return code, blocks
