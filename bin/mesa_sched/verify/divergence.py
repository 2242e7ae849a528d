# SPDX-License-Identifier: MIT
"""Finds the pixels that take a derivative in divergent flow, and so have no defined value.

The four pixels of a quad get their derivatives, and so a lookup's level, from each other. If only some of them reach
the instruction, the others' registers hold whatever the schedule left there.

The evidence comes from running a *witness*: a copy of the fragment shader in which each pixel hashes the derivatives
that it executes, and which draws only the quads whose hashes differ. The text decides no more than where the probes
go. One in a comment, in dead code or in flow that a whole quad takes draws nothing, and so excuses nothing.
"""
import re
from collections.abc import Iterator, Sequence

import numpy

from ..inputs.source import without_comments
from .comparing import Array
from .drawing import UNWRITTEN_BYTE, Output

_DERIVATIVES = r'(?:dFd[xy]|fwidth)(?:Fine|Coarse)?|textureQueryL(?:od|OD)'
_LOOKUPS = r'(?:texture|shadow)(?:[123]D|Cube)?(?:Array)?(?:Proj)?(?:Offset)?(?:EXT|ARB|OES)?'
_CALL = re.compile(r'\b(\w+)\s*\(')
_MACRO = re.compile(r'^[ \t]*#[ \t]*define[ \t]+(\w+)(?:\([^)\n]*\))?(.*)', re.M)
_FUNCTION = re.compile(r'\b(?!(?:if|for|while|switch|main)\b)(\w+)\s*\([^(){};]*\)\s*\{')
# What stands before a name on its line, if that name is being declared.
_DECLARING = re.compile(r'(?![ \t]*#[ \t]*define[ \t]+\w).*\b(?!(?:return|else|do)\b)\w+[ \t]+')

_PRELUDE = '''#ifdef GL_ES
#if __VERSION__ < 300
#extension GL_OES_standard_derivatives : enable
#endif
#define MESA_SCHED_FLOAT mediump float
#else
#define MESA_SCHED_FLOAT float
#endif
MESA_SCHED_FLOAT mesa_sched_path = 0.5;
bool mesa_sched_gone = false;
bool mesa_sched_reach(MESA_SCHED_FLOAT mesa_sched_site) {
   if (!mesa_sched_gone)
      mesa_sched_path = fract(mesa_sched_path * 1.7 + mesa_sched_site);
   return true;
}
'''
# A coarse derivative leaves out one pixel of the quad, so each also fetches a neighbour's hash to hold against its own.
_MAIN = '''
void main() {
   mesa_sched_main();
   MESA_SCHED_FLOAT own = mesa_sched_path;
   MESA_SCHED_FLOAT beside = abs(dFdx(own * mod(floor(gl_FragCoord.x), 2.0)));
   MESA_SCHED_FLOAT above = abs(dFdy(own * mod(floor(gl_FragCoord.y), 2.0)));
   if (fwidth(own) + abs(beside - own) + abs(above - own) == 0.0)
      discard;
}
'''


def closing(text: str, start: int) -> int:
    """Just past the bracket that closes the one at `start`, or else the end of the text."""
    depth, pair = 0, {'(': '()', '{': '{}', '[': '[]'}[text[start]]
    for found in re.compile(f'[{re.escape(pair)}]').finditer(text, start):
        depth += 1 if found[0] == pair[0] else -1
        if not depth:
            return found.end()
    return len(text)


def _probed_names(text: str, built_in: str) -> set[str]:
    """Functions and macros too, since two branches that call one function take its derivatives apart."""
    calls = [(found[1], set(_CALL.findall(text, found.end(), closing(text, found.end() - 1))))
             for found in _FUNCTION.finditer(text)]
    calls += [(name, {*_CALL.findall(body), body.strip()}) for name, body in _MACRO.findall(text)]
    names = set(re.findall(rf'\b(?:{built_in})\b', text)) & {*_CALL.findall(text), *(n for _, c in calls for n in c)}
    while more := {name for name, called in calls if called & names} - names:
        names |= more
    return names


def _probe(place: int) -> str:
    return f'mesa_sched_reach({place * 0.618034 % 1:.4f})'


def _call_probes(text: str, names: set[str]) -> Iterator[tuple[int, str]]:
    statements = {name for name, body in _MACRO.findall(text) if re.search('[;{]|\\b(if|for)\\b', body)}
    definitions = {found.start(1) for pattern in (_MACRO, _FUNCTION) for found in pattern.finditer(text)}
    for call in _CALL.finditer(text):
        if (call[1] in names - statements and call.start() not in definitions
                and not _DECLARING.fullmatch(text, text.rfind('\n', 0, call.start()) + 1, call.start())):
            yield call.start(), f'({_probe(call.start())}, '
            yield closing(text, call.end() - 1), ')'


def _loop_probes(text: str, names: set[str]) -> Iterator[tuple[int, str]]:
    """Two pixels that reach a lookup in different trips take it apart. A discarded pixel runs on, but not for ever."""
    for loop in re.finditer(r'\b(?:(for|while)\s*\(|do\b)', text):
        end = closing(text, loop.end() - 1) if loop[1] else loop.end()
        if loop[1] == 'while':
            yield loop.end(), '!mesa_sched_gone && ('
            yield end - 1, ')'
        elif loop[1] and len(parts := text[loop.end():end - 1].split(';')) == 3:
            condition = loop.end() + len(parts[0]) + 1
            yield condition, '!mesa_sched_gone && (' + 'true' * (not parts[1].strip())
            yield condition + len(parts[1]), ')'
        if (brace := re.compile(r'\s*\{').match(text, end)) and \
                names.intersection(_CALL.findall(text, end, closing(text, brace.end() - 1))):
            yield brace.end(), f'{_probe(end)};'


def witness(body: str, with_lookups: bool) -> str | None:
    """What goes below the #version line, or None if the shader has no derivative. Without mipmaps, no lookup is one."""
    text = without_comments(body).replace('\\\n', '')
    names = _probed_names(text, f'{_DERIVATIVES}|{_LOOKUPS}' if with_lookups else _DERIVATIVES)
    if not names:
        return None
    pieces, done = [], 0
    for place, insertion in sorted([*_call_probes(text, names), *_loop_probes(text, names)], key=lambda pair: pair[0]):
        pieces += [text[done:place], insertion]
        done = place
    text = re.sub(r'\bdiscard\b', 'mesa_sched_gone = true', ''.join([*pieces, text[done:]]))
    text = re.sub(r'\blayout\s*\(\s*early_fragment_tests\s*\)\s*in\s*;', '', text)
    return _PRELUDE + re.sub(r'\bmain\b', 'mesa_sched_main', text) + _MAIN


def drawn_quads(outputs: Sequence[Output]) -> dict[str, Array]:
    """For each of a witness's draws, the pixels of the quads in which it drew anything."""
    masks: dict[str, Array] = {}
    for output in outputs:
        if output.role == 'pixels' and output.is_written:
            half = output.width // 2
            quads = (numpy.frombuffer(output.data, 'uint8') != UNWRITTEN_BYTE).reshape(half, 2, half, -1).any((1, 3))
            masks[output.draw] = masks.get(output.draw, False) | quads.repeat(2, 0).repeat(2, 1)
    return masks
