# SPDX-License-Identifier: MIT
"""Puts what the Vulkan runner gives in the form that the OpenGL drivers give.

There, each shader's statistics follow what was printed while it compiled. A pipeline's come all at
the end, under other names, and include those of the partners that we supplied.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from ..base.errors import UserError
from ..inputs.stages import Stage, stage_of
from ..isa import listings
from . import log
from .worker import DRIVER_OUTPUT, Event

# Each executable's name in the OpenGL driver's statistics and in dumps, in the order of the log.
_NAMES = {
    'VS (Render)': 'MESA_SHADER_VERTEX', 'VS (Binning)': 'MESA_SHADER_VERTEX_BIN',
    'GS (Render)': 'MESA_SHADER_GEOMETRY', 'GS (Binning)': 'MESA_SHADER_GEOMETRY_BIN',
    'FS (Render)': 'MESA_SHADER_FRAGMENT', 'CS (Render)': 'MESA_SHADER_COMPUTE',
    'VS': 'VERT', 'Binning VS': 'BVERT', 'TCS': 'TCS', 'TES': 'TES', 'GS': 'GEOM', 'FS': 'FRAG', 'CS': 'CL',
}

_TURNIP_NAMES = {
    'Instruction Count': 'inst', 'NOPs Count': 'nops', 'MOV Count': 'mov', 'COV Count': 'cov', 'Code size': 'dwords',
    'Last interpolation instruction': 'last-baryf', 'Last helper instruction': 'last-helper',
    'Half-registers used': 'half', 'Registers used': 'full', 'Const file size': 'constlen',
    **{f'cat{number} instructions': f'cat{number}' for number in range(8)},
    'STP Count': 'stp', 'LDP Count': 'ldp', 'Estimated cycles stalled on SS': 'sstall',
    'Instructions with SS sync bit': '(ss)', 'Estimated cycles stalled on SY': 'systall',
    'Instructions with SY sync bit': '(sy)', 'Max Waves Per Core': 'waves', 'Loops': 'loops',
    'Preamble Instruction Count': 'preamble-inst', 'Early preamble': 'early-preamble',
    'Wide subgroups': 'double-threadsize',
}
_V3DV_NAMES = {'Instruction Count': 'inst', 'Thread Count': 'threads', 'QPU Read Stalls': 'sfu-stalls',
               'Compile Strategy': 'strategy'}
# v3dv gives the size of its spill buffer as "TMU Spills" and as "TMU Fills". The counts come from
# the line that its compiler prints under this switch, as does what it does not give at all.
_V3D_FLAG = 'shaderdb'
_V3D_LINE = re.compile(r'SHADER-DB-\S* - (\w+) shader: (.*)')
_FROM_V3D_LINE = ('loops', 'uniforms', 'max-temps', 'spills', 'fills', 'nops')
_ADRENO_DUMP = re.compile(r'(Native code.* unnamed (\w+) shader ).*( with \w+ \w+:)')
_ADRENO_DUMP_END = re.compile(r'; \w+: outputs')


class _Compile(NamedTuple):
    name: str
    output: list[Event]
    printed: log.Statistics


def environment(family: str, variables: Mapping[str, str]) -> Mapping[str, str]:
    return listings.dumping(family, variables, _V3D_FLAG) if family == 'v3d' else variables


def as_the_users(line: str) -> str:
    """In the heading of an Adreno's dump, a shader with no name would pass for one of the driver's own."""
    return _ADRENO_DUMP.sub(r'\1SPIR-V\3', line)


def _compiles(lines: Iterable[str]) -> tuple[list[_Compile], list[Event]]:
    """The output of each compile, as far as the driver marks their ends, and the rest."""
    compiles, output, dumped = [], list[Event](), ''
    for line in lines:
        bare = listings.without_logger(line)
        if match := _V3D_LINE.match(bare):
            compiles.append(_Compile(match[1], output, log.parse_statistics(match[2])))
            output = []
            continue
        if match := _ADRENO_DUMP.match(bare):
            dumped, line = match[2], as_the_users(line)
        elif dumped and _ADRENO_DUMP_END.match(bare):
            compiles.append(_Compile(dumped, output, {}))
            output, dumped = [], ''
        # Lines about a dump follow it.
        is_trailing = not output and compiles and not compiles[-1].printed and bare[:1] in (';', '')
        (compiles[-1].output if is_trailing else output).append(Event(DRIVER_OUTPUT, line))
    return compiles, output


def _executables(events: Iterable[Event]) -> dict[str, dict[str, int]]:
    executables: dict[str, dict[str, int]] = {}
    for kind, text in events:
        if kind == 'executable':
            values = executables[text] = {}
        elif kind == 'statistic':
            value, _, name = text.partition(' ')
            values[name] = int(value)
    if unknown := executables.keys() - _NAMES.keys():
        raise UserError(f'this Mesa has a kind of pipeline executable that we do not know: {min(unknown)}')
    return executables


def _statistics(family: str, given: Mapping[str, int], printed: log.Statistics) -> log.Statistics:
    names = _V3DV_NAMES if family == 'v3d' else _TURNIP_NAMES
    values = {ours: given[theirs] for theirs, ours in names.items() if theirs in given}
    if family == 'v3d':
        values['inst-and-stalls'] = values['inst'] + values['sfu-stalls']
        values |= {name: printed[name] for name in _FROM_V3D_LINE if name in printed}
    return values


def as_opengl(family: str, events: list[Event], stages: Collection[Stage]) -> list[Event]:
    """`stages` are the user's."""
    compiles, rest = _compiles(text for kind, text in events if kind == DRIVER_OUTPUT)
    problems = [event for event in events if event.kind in (log.SKIPPED, log.REJECTED, *log.FAULTS)]
    lacks = list(dict.fromkeys(text for kind, text in events if kind == 'lacks'))
    if lacks and problems and problems[0].kind in (log.CRASHED, log.REJECTED):
        return [Event(log.SKIPPED, f'needs {lacks[0]}')]
    if problems:
        output = [*(event for one in compiles for event in one.output), *rest]
        return problems if problems[0].kind == log.SKIPPED else output + problems

    executables = _executables(events)
    result = [Event(log.REMARK, f'the driver compiles {lack}, which it does not advertise') for lack in lacks]
    for executable, name in _NAMES.items():
        if executable in executables and stage_of(name) in stages:
            own = next((one for one in compiles if one.name == name), _Compile(name, [], {}))
            compiles = [one for one in compiles if one is not own]
            values = _statistics(family, executables[executable], own.printed)
            result += [*own.output, Event('message', log.format_shader(name, values))]
    # Turnip compiles a shader with many constants twice, and reports the first.
    result += [event for one in compiles if stage_of(one.name) in stages for event in one.output]
    return [*result, *rest, *(Event('linked', stage.value) for stage in Stage if stage in stages)]
