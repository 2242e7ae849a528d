# SPDX-License-Identifier: MIT
"""Mali GP: an instruction takes a cycle and never stalls. A value is a result in flight or a register's component."""

import re

from ...census import gp
from ..listings import Printed
from .timeline import Code, Instruction, Nops


def mnemonics(line: str) -> list[str]:
    return re.findall(r'\t(?!nop)([a-z]\w*)', line)


def read(printed: Printed) -> Code:
    starts = [number for number, line in enumerate(printed.code) if not line.startswith('\t')]
    decoded = gp.decode(printed.code)
    results = {op.result for each in decoded for op in each.operations}
    code = Code()
    for ip, (each, start, end) in enumerate(zip(decoded, starts, [*starts[1:], len(printed.code)])):
        stored = [register for op in each.operations for register in op.registers]
        names = [name for line in printed.code[start:end] for name in mnemonics(line)]
        code.instructions.append(Instruction(
            start, names + ['stores to a register'] * len(stored),
            {source for op in each.operations for source in op.sources if source in results or source[0] == '$'}
            - {op.result for op in each.operations},
            {*stored, *(op.result for op in each.operations)}, [ip + 1, *each.targets]))
        if not names:
            code.nops.append(Nops(ip + 1, 1, 'empty instructions'))
    return code
