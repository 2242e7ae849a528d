# SPDX-License-Identifier: MIT
"""How often each loop runs, from the NIR that a driver prints just before its back end takes it.

Mesa prints no trip counts, and stock must stay as it is. So this follows each loop's counters, in phis or in
registers, until a break is taken. Like nir_loop_analyze(), it needs constants for their start, step and limit.
A condition that is not known is taken to be whatever keeps the loop going.
"""

import contextlib
import itertools
import operator
import re
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

_MOST_TRIPS = 1 << 14  # a loop that is still running counts as one whose trips are not known
_LARGEST_EXPRESSION = 32
_MOST_UNKNOWNS = 6
_UNKNOWN = '?'  # starts the name of such a condition

_DEFINITION = re.compile(r'(?:con |div )?(\d+) +(%\d+) = @?(\w+)\S* ?(.*)')
_OPERAND = re.compile(r'%\d+')
_OPCODE = re.compile(r'([iuf]?)(\w+?)(?:32|16)?')
_FLOATS = {16: 'e', 32: 'f'}
_OPERATORS: dict[str, Callable[..., Any]] = {
    'mov': operator.pos, 'add': operator.add, 'sub': operator.sub, 'mul': operator.mul, 'neg': operator.neg,
    'and': operator.and_, 'or': operator.or_, 'not': operator.invert, 'min': min, 'max': max,
    'shl': lambda value, by: value << by % 32, 'shr': lambda value, by: value >> by % 32, '2f': float, '2i': int,
    '2u': int, 'lt': operator.lt, 'ge': operator.ge, 'eq': operator.eq, 'ne': operator.ne, 'neu': operator.ne,
    'bcsel': lambda test, then, otherwise: then if test else otherwise}
_LOGIC = ('mov', 'and', 'or', 'not', 'bcsel')


class _Value(NamedTuple):
    """A constant, a variable at the start of a trip, or an operation on such values."""
    bits: int
    what: int | str  # the constant, the variable's name or the opcode
    operands: tuple['_Value', ...] = ()
    size: int = 1

    @property
    def names(self) -> set[str]:
        """Of the variables and the unknown conditions in it."""
        leaf = {self.what} if isinstance(self.what, str) and not self.operands else set()
        return leaf.union(*(each.names for each in self.operands))

    def number(self, kind: str, variables: Mapping[str, int]) -> float:
        word = self.word(variables)
        if kind == 'f':
            return float(struct.unpack(f'<{_FLOATS[self.bits]}', word.to_bytes(self.bits // 8, 'little'))[0])
        return word - (word >> self.bits - 1 << self.bits) * (kind == 'i')

    def word(self, variables: Mapping[str, int]) -> int:
        if not self.operands:
            return self.what if isinstance(self.what, int) else variables[self.what] % (1 << self.bits)
        kind, name = str(self.what).split()
        result = _OPERATORS[name](*(each.number(kind, variables) for each in self.operands))
        if isinstance(result, float):
            return int.from_bytes(struct.pack(f'<{_FLOATS[self.bits]}', result), 'little')
        return int(-result if isinstance(result, bool) else result) % (1 << self.bits)


_Known = dict[str, _Value]


@dataclass
class _Loop:
    variables: dict[str, tuple[_Value | None, list[str]]]  # each one's start, and the names that give its next value
    back_edges: list[_Known] = field(default_factory=list)
    breaks: list[tuple[_Value, bool, int]] = field(default_factory=list)  # the condition, when it breaks, and its line

    def trips(self, middle: float, constants: _Known) -> int | None:
        """A last pass that leaves before the middle of the body is no trip."""
        steps = {name: {known.get(source) or constants.get(source) for known in self.back_edges for source in sources}
                 for name, (_, sources) in self.variables.items()}
        words = _words({name: start for name, (start, _) in self.variables.items()}, {})
        following = {name: values.pop() for name, values in steps.items() if len(values) == 1 and name in words}
        breaks = [each for each in self.breaks if not each[0].names.isdisjoint(words)]
        tests = {str(number): test for number, (test, _, _) in enumerate(breaks)}
        names = {name for test in tests.values() for name in test.names}
        unknowns = sorted(name for name in names if name.startswith(_UNKNOWN))[:_MOST_UNKNOWNS]
        cases = [dict(zip(unknowns, case)) for case in itertools.product((0, -1), repeat=len(unknowns))]
        for trip in range(_MOST_TRIPS):
            ends = []
            for case in cases:
                if not (results := _words(tests, words | case)):
                    return None
                taken = [breaks[int(at)][2] for at, word in results.items() if bool(word) == breaks[int(at)][1]]
                if not taken:
                    words = _words(following, words | case)
                    cases.sort(key=case.__ne__)  # it is likely to serve the next trip too
                    break
                ends.append(taken[0])
            else:
                return max(trip + (max(ends) > middle), 1)
        return None


def _words(values: Mapping[str, _Value | None], variables: Mapping[str, int]) -> dict[str, int]:
    """Of those that can be worked out."""
    words = {}
    for name, value in values.items():
        with contextlib.suppress(KeyError, OverflowError, ValueError):
            if value:
                words[name] = value.word(variables)
    return words


def _value(bits: int, opcode: str, given: Sequence[_Value]) -> _Value | None:
    kind, name = match.groups() if (match := _OPCODE.fullmatch(opcode.replace('b32', 'b'))) else ('', '')
    numbers = [each for each in given if not _is_unknown(each)]
    if name == 'min' and len(numbers) == 1:  # one limit bounds the trips
        return numbers[0]
    size = 1 + sum(each.size for each in given)
    is_known = name in _OPERATORS and (name in _LOGIC or numbers == given) and size <= _LARGEST_EXPRESSION
    return _Value(bits, f'{kind or "u"} {name}', tuple(given), size) if is_known and given else None


def _is_unknown(value: _Value) -> bool:
    """As a number. A select by an unknown condition may be a counter, where NIR has merged two breaks."""
    name = str(value.what).rpartition(' ')[2]
    return name.startswith(_UNKNOWN) or name in _LOGIC and any(map(_is_unknown, value.operands[name == 'bcsel':]))


class _Reader:
    def __init__(self, lines: Sequence[str]):
        self._lines = lines
        self._places = iter(range(len(lines)))
        self._constants: _Known = {}  # they outlive the loop or the arm that defines them
        self.trips: list[int | None] = []

    def _get(self, name: str, known: _Known) -> _Value | None:
        return known.get(name) or self._constants.get(name)

    def _body(self, start: int) -> Iterator[str]:
        depth = 1
        for line in self._lines[start + 1:]:
            if not (depth := depth + line.endswith('{') - line.startswith('}')):
                break
            yield line

    def _loop(self, start: int, known: _Known) -> None:
        body, inside = list(self._body(start)), dict(known)
        loop = _Loop({name: (known.get(name), [name]) for line in body if line.startswith('@store_reg')
                      for name in _OPERAND.findall(line)[1:2]})
        for phi in filter(None, map(_DEFINITION.match, itertools.takewhile(lambda line: '= phi' in line, body[1:]))):
            sources = [name for _, name in sorted((int(block), name) for block, name in
                                                  re.findall(r'b(\d+): (%\d+)', phi[4]))]
            loop.variables[phi[2]] = self._get(sources[0], known), sources[1:]
        for name, (first, _) in loop.variables.items():
            known.pop(name, None)
            inside.pop(name, None)
            if first:
                inside[name] = _Value(first.bits, name)
        self.trips.append(None)
        index = len(self.trips) - 1
        if not self.read(inside, loop, True):
            loop.back_edges.append(inside)
        self.trips[index] = loop.trips(start + len(body) / 2, self._constants)

    def _if(self, place: int, known: _Known, loop: _Loop | None, every_trip: bool) -> None:
        condition = known.get(_OPERAND.findall(self._lines[place])[0])
        arms = [dict(known), dict(known)]
        jumps = [self.read(arm, loop, False) for arm in arms]
        if loop and every_trip and condition and jumps.count('break') == 1:
            loop.breaks.append((condition, jumps[0] == 'break', place))
        going_on = [arm for arm, jump in zip(arms, jumps) if not jump] or arms
        known.clear()
        known.update(going_on[0].items() & going_on[-1].items())

    def read(self, known: _Known, loop: _Loop | None, every_trip: bool) -> str:
        """Up to the closing brace. Returns the jump that ends these lines, if any."""
        jump = ''
        for place in self._places:
            line = self._lines[place]
            name, value = '', None
            if line.startswith('}'):
                break
            if line.endswith('loop {'):
                self._loop(place, known)
            elif line.startswith('if '):
                self._if(place, known, loop, every_trip)
            elif line in ('break', 'continue'):
                jump = line
                if loop and line == 'continue':
                    loop.back_edges.append(known)
            elif line.startswith('@preamble_end'):  # Adreno's, which runs once a draw
                self.trips.clear()
            elif line.startswith('@store_reg'):
                source, name, *_ = _OPERAND.findall(line)
                value = self._get(source, known)
            elif (match := _DEFINITION.match(line)) and match[3] == 'load_const':
                word = re.match(r'\((0x\w+)', match[4])
                self._constants[match[2]] = _Value(int(match[1]), int(word[1], 16) if word else int('true' in match[4]))
            elif match and match[3] != 'phi':
                name, bits, sources = match[2], int(match[1]), _OPERAND.findall(match[4])
                given = [self._get(source, known) or _Value(bits, _UNKNOWN + source) for source in sources]
                if match[3] == 'load_reg':  # until it is stored to, each load gives the same
                    value = known.setdefault(sources[0], _Value(bits, _UNKNOWN + name))
                else:
                    value = _value(bits, match[3], given)
            if value:
                known[name] = value
            else:
                known.pop(name, None)
        return jump


def trips(output: Sequence[str]) -> list[int | None]:
    """Of the loops in the last shader that was printed, in the order of their starts. None where not known."""
    starts = [number for number, line in enumerate(output) if line.startswith('impl ')]
    if not starts:
        return []
    reader = _Reader([line.partition('//')[0].strip() for line in output[starts[-1] + 1:]])
    reader.read({}, None, False)
    return reader.trips
