# SPDX-License-Identifier: MIT
"""V3D: an instruction takes a cycle, and one more if it reads what the SFU was asked for just before."""

from ...isa import qpu
from ...isa.listings import Printed
from .timeline import Code, Instruction, Nops

# How many instructions after each may have to be nops.
_SHADOWS = {'thrsw': (2, 'nops in the delay slots of thrsw'), 'branch': (3, 'nops in the delay slots of a branch'),
            'unifa write': (3, 'nops after a write of unifa'), 'ldvary': (1, 'nops after ldvary'),
            'sfu': (1, 'nops after a special function')}


def read(printed: Printed, target: str) -> Code:
    decoded = qpu.read(printed.code, target)
    code = Code()
    for ip, each in enumerate(decoded):
        names = [op.opcode for op in each.operations]
        kept = {place for place, writers in each.writes.items() if any('conditional' in by for by in writers)}
        instruction = Instruction(ip, names + ['unpaired instructions'] * (len(names) == 1),
                                  set(filter(qpu.REGISTER.fullmatch, each.reads)),
                                  set(filter(qpu.REGISTER.fullmatch, each.writes)),
                                  [there for there, _ in qpu.ways_after(decoded, ip)])
        instruction.partial = kept & instruction.writes
        if not names:
            causes = (cause for trait, (reach, cause) in _SHADOWS.items()
                      if any(trait in earlier.traits for earlier in decoded[max(ip - reach, 0):ip]))
            code.nops.append(Nops(ip + 1, 1, next(causes, 'other nops')))
        code.instructions.append(instruction)
    for ip in qpu.early_reads(decoded):
        code.instructions[ip].stalls.append((1, 'stalls for a special function'))
    return code
