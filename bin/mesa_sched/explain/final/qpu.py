# SPDX-License-Identifier: MIT
"""V3D: an instruction takes a cycle, and one more if it reads what the SFU was asked for just before."""

import re

from ...census import qpu
from ..listings import Printed
from .timeline import Code, Instruction, Nops

_REGISTER = re.compile(r'rf?\d+')
# How many instructions after each may have to be nops.
_SHADOWS = {'thrsw': (2, 'nops in the delay slots of thrsw'), 'branch': (3, 'nops in the delay slots of a branch'),
            'unifa write': (3, 'nops after a write of unifa'), 'ldvary': (1, 'nops after ldvary'),
            'sfu': (1, 'nops after a special function')}


def mnemonics(line: str) -> list[str]:
    words = (re.match(r'\s*(\w*)', part) for part in line.partition('(')[0].split(';'))
    return [word[1] for word in words if word and word[1] not in ('', 'nop')]


def read(printed: Printed, target: str) -> Code:
    decoded = [qpu.decode(line.partition('(')[0], 'r5' if target == 'v3d42' else 'rf0') for line in printed.code]
    code = Code()
    for ip, (line, each) in enumerate(zip(printed.code, decoded)):
        names = mnemonics(line)
        kept = {place for place, writers in each.writes.items() if any('conditional' in by for by in writers)}
        instruction = Instruction(ip, names + ['unpaired instructions'] * (len(names) == 1),
                                  set(filter(_REGISTER.fullmatch, each.reads)),
                                  set(filter(_REGISTER.fullmatch, each.writes)),
                                  [there for there, _ in qpu.ways_after(decoded, ip)])
        instruction.partial = kept & instruction.writes
        if ip and any('sfu' in decoded[ip - 1].writes.get(place, ()) for place in each.reads):
            instruction.stalls.append((1, 'stalls for a special function'))
        if not names:
            causes = (cause for trait, (reach, cause) in _SHADOWS.items()
                      if any(trait in earlier.traits for earlier in decoded[max(ip - reach, 0):ip]))
            code.nops.append(Nops(ip + 1, 1, next(causes, 'other nops')))
        code.instructions.append(instruction)
    return code
