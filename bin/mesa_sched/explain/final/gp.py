# SPDX-License-Identifier: MIT
"""Mali GP: an instruction takes a cycle and never stalls. A value is a result in flight or a register's component."""

from ...isa import gp
from ...isa.listings import Printed
from .timeline import Code, Instruction, Nops


def read(printed: Printed) -> Code:
    decoded = gp.read(printed.code)
    results = {op.result for each in decoded for op in each.operations}
    code = Code()
    for ip, each in enumerate(decoded):
        stored = [register for op in each.operations for register in op.registers]
        code.instructions.append(Instruction(
            each.line, [op.opcode for op in each.operations] + ['stores to a register'] * len(stored),
            {source for op in each.operations for source in op.sources if source in results or source[0] == '$'}
            - {op.result for op in each.operations},
            {*stored, *(op.result for op in each.operations)}, [ip + 1, *each.targets]))
        if not each.operations:
            code.nops.append(Nops(ip + 1, 1, 'empty instructions'))
    return code
