# SPDX-License-Identifier: MIT
"""The little that we read from SPIR-V ourselves, because spirv-cross's reflection lacks it.

That is each entry point's own interface, with components and patch variables, its execution modes,
and the constants. The numbers are those of the SPIR-V specification.
"""

import enum
import struct
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from .stages import Stage
from .translation import Refused, Skipped, Untranslatable

MAGIC = {b'\x03\x02\x23\x07': '<', b'\x07\x23\x02\x03': '>'}
_HEADER_WORDS = 5
_KERNEL_MODEL = 6
_WORKGROUP_SIZE = 25  # a built-in
_MOST_LOCATIONS = 128
_WORKGROUP_STORAGE = 4
_LISTS_EVERY_VARIABLE = 0x10400  # the version from which an entry point's interface does
# OpSourceContinued to OpLine, OpNoLine and OpModuleProcessed
_DEBUG_OPCODES = {*range(2, 9), 317, 330}
_DEBUG_EXTENSIONS = ('SPV_KHR_non_semantic_info', 'SPV_KHR_relaxed_extended_instruction')


class Op(enum.IntEnum):
    NAME = 5
    EXTENSION = 10
    EXT_INST_IMPORT = 11
    EXT_INST = 12
    ENTRY_POINT = 15
    EXECUTION_MODE = 16
    TYPE_BOOL = 20
    TYPE_INT = 21
    TYPE_VECTOR = 23
    TYPE_MATRIX = 24
    TYPE_ARRAY = 28
    TYPE_STRUCT = 30
    TYPE_POINTER = 32
    CONSTANT = 43
    SPEC_CONSTANT_TRUE = 48
    SPEC_CONSTANT_FALSE = 49
    SPEC_CONSTANT = 50
    SPEC_CONSTANT_COMPOSITE = 51
    VARIABLE = 59
    DECORATE = 71
    MEMBER_DECORATE = 72
    EXECUTION_MODE_ID = 331
    EXT_INST_WITH_FORWARD_REFS = 4433


class Decoration(enum.IntEnum):
    SPEC_ID = 1
    BLOCK = 2
    BUILT_IN = 11
    PATCH = 15
    LOCATION = 30
    COMPONENT = 31
    INDEX = 32


class Mode(enum.IntEnum):
    LOCAL_SIZE = 17
    INPUT_POINTS = 19
    INPUT_LINES = 20
    INPUT_LINES_ADJACENCY = 21
    INPUT_TRIANGLES_ADJACENCY = 23
    LOCAL_SIZE_ID = 38


class Direction(enum.IntEnum):
    IN = 1
    OUT = 3


# The stages whose variables are arrays, with an element for each vertex.
_PER_VERTEX = {Direction.IN: (Stage.CONTROL, Stage.EVALUATION, Stage.GEOMETRY), Direction.OUT: (Stage.CONTROL,)}


class EntryPoint(NamedTuple):
    name: str
    model: int
    function: int
    interface: tuple[int, ...]

    @property
    def stage(self) -> Stage | None:
        """None for the stages that our drivers lack."""
        return list(Stage)[self.model] if self.model < len(Stage) else None


class Scalar(NamedTuple):
    kind: str  # bool, int, uint or float
    bits: int


class Slot(NamedTuple):
    """A scalar or a vector of an interface."""
    location: int
    component: int
    scalar: Scalar
    width: int
    is_patch: bool

    @property
    def locations(self) -> range:
        return range(self.location, self.location + 1 + (self.scalar.bits * self.width > 128))


class Variable(NamedTuple):
    id: int
    name: str  # by which OpenGL matches it
    slots: tuple[Slot, ...]


class SpecConstant(NamedTuple):
    id: int
    number: int  # its SpecId
    name: str
    scalar: Scalar


def _string(words: tuple[int, ...]) -> tuple[str, tuple[int, ...]]:
    """And the words after it."""
    text = struct.pack(f'<{len(words)}I', *words).partition(b'\0')[0]
    return text.decode(errors='replace'), words[len(text) // 4 + 1:]


def _damaged(what: str) -> Untranslatable:
    return Refused(f'the SPIR-V is cut off or damaged: {what}')


class Module:
    """Anything but the entry points may be asked only of a valid module."""

    def __init__(self, data: bytes):
        if data[:4] not in MAGIC:
            raise Refused("not SPIR-V: it does not start with SPIR-V's magic number")
        if len(data) % 4 or len(data) <= 4 * _HEADER_WORDS:
            raise _damaged(f'it is {len(data)} bytes long')
        self._words = list(struct.unpack(f'{MAGIC[data[:4]]}{len(data) // 4}I', data))
        self.entry_points: list[EntryPoint] = []
        self._specialized: set[int] = set()
        self._debug_words: set[int] = set()  # by place
        self._debug_sets: set[int] = set()  # of extended instructions
        self._places: dict[int, int] = {}  # of the constants
        self._names: dict[int, str] = {}
        self._modes: dict[int, dict[int, tuple[int, ...]]] = defaultdict(dict)
        self._definitions: dict[int, tuple[int, tuple[int, ...]]] = {}
        # By id and member, the place of each decoration's last word, which holds its value if it has one.
        self._decorations: dict[tuple[int, int | None], dict[int, int]] = defaultdict(dict)

        place = _HEADER_WORDS
        while place < len(self._words):
            length, opcode = divmod(self._words[place], 1 << 16)
            if not length or place + length > len(self._words):
                raise _damaged(f'the instruction at byte {4 * place} {"runs past the end" if length else "is empty"}')
            try:
                self._note(opcode, tuple(self._words[place + 1:place + length]), place)
            except IndexError:
                raise _damaged(f'the instruction at byte {4 * place} lacks an operand') from None
            place += length

        if not self.entry_points:
            raise Refused('the SPIR-V has no entry point: it is a library, or cut off')
        if any(entry.model == _KERNEL_MODEL for entry in self.entry_points):
            raise Refused('this SPIR-V is for OpenCL. Compile its source for Vulkan with clspv')

    def _note(self, opcode: int, operands: tuple[int, ...], place: int) -> None:
        last = place + len(operands)
        if opcode == Op.EXT_INST_IMPORT and _string(operands[1:])[0].startswith('NonSemantic.'):
            self._debug_sets.add(operands[0])
        if (opcode in _DEBUG_OPCODES or (opcode == Op.EXT_INST_IMPORT and operands[0] in self._debug_sets)
                or (opcode in (Op.EXT_INST, Op.EXT_INST_WITH_FORWARD_REFS) and operands[2] in self._debug_sets)
                or (opcode == Op.EXTENSION and _string(operands)[0] in _DEBUG_EXTENSIONS)):
            self._debug_words.update(range(place, last + 1))

        if opcode == Op.NAME:
            self._names[operands[0]] = _string(operands[1:])[0]
        elif opcode == Op.ENTRY_POINT:
            name, interface = _string(operands[2:])
            self.entry_points.append(EntryPoint(name, operands[0], operands[1], interface))
        elif opcode in (Op.EXECUTION_MODE, Op.EXECUTION_MODE_ID):
            self._modes[operands[0]][operands[1]] = operands[2:]
        elif opcode == Op.DECORATE:
            self._decorations[operands[0], None][operands[1]] = last
        elif opcode == Op.MEMBER_DECORATE:
            self._decorations[operands[0], operands[1]][operands[2]] = last
        elif Op.TYPE_BOOL <= opcode <= Op.TYPE_POINTER:
            self._definitions[operands[0]] = opcode, operands[1:]
        elif Op.CONSTANT <= opcode <= Op.SPEC_CONSTANT_COMPOSITE or opcode == Op.VARIABLE:
            self._definitions[operands[1]] = opcode, (operands[0], *operands[2:])
            self._places[operands[1]] = place

    def to_bytes(self) -> bytes:
        return struct.pack(f'<{len(self._words)}I', *self._words)

    def without_debug_information(self) -> bytes:
        """For Khronos's tools, which refuse what is newer than they are. A driver gets it all: Mesa reads OpSource."""
        words = [word for place, word in enumerate(self._words) if place not in self._debug_words]
        return struct.pack(f'<{len(words)}I', *words)

    def decoration(self, target: int, which: Decoration, member: int | None = None) -> int | None:
        place = self._decorations.get((target, member), {}).get(which)
        return None if place is None else self._words[place]

    def modes(self, entry: EntryPoint) -> dict[int, tuple[int, ...]]:
        return self._modes[entry.function]

    def _scalar(self, type_id: int) -> Scalar:
        opcode, operands = self._definitions[type_id]
        if opcode == Op.TYPE_INT:
            return Scalar('int' if operands[1] else 'uint', operands[0])
        if opcode == Op.TYPE_POINTER:
            return Scalar('uint', 64)
        return Scalar('bool', 32) if opcode == Op.TYPE_BOOL else Scalar('float', operands[0])

    def spec_constants(self) -> list[SpecConstant]:
        return [SpecConstant(target, number, self._names.get(target, ''), self._scalar(operands[0]))
                for target, (_, operands) in self._definitions.items()
                if (number := self.decoration(target, Decoration.SPEC_ID)) is not None]

    def specialize(self, constant: SpecConstant, value: int) -> None:
        """Makes the value its default, which is all that specialization does to a driver."""
        place = self._places[constant.id]
        if constant.scalar.kind == 'bool':
            self._words[place] = 3 << 16 | (Op.SPEC_CONSTANT_TRUE if value else Op.SPEC_CONSTANT_FALSE)
        for word in range((self._words[place] >> 16) - 3):
            self._words[place + 3 + word] = value >> 32 * word & 0xffffffff
        self._specialized.add(constant.id)

    def size(self, constant: int) -> int:
        """The value of a constant that gives the size of something."""
        if self._definitions.get(constant, (0, ()))[0] not in (Op.CONSTANT, Op.SPEC_CONSTANT):
            raise Skipped('the pipeline depends on a size that is computed from specialization '
                          'constants; fold it with spirv-opt --freeze-spec-const '
                          '--fold-spec-const-op-composite')
        return int(self._words[self._places[constant] + 3])

    def _workgroup_constants(self, entry: EntryPoint) -> tuple[int, ...]:
        for target, (opcode, operands) in self._definitions.items():
            if opcode != Op.VARIABLE and self.decoration(target, Decoration.BUILT_IN) == _WORKGROUP_SIZE:
                return operands[1:]
        return self.modes(entry).get(Mode.LOCAL_SIZE_ID, ())

    def workgroup_size(self, entry: EntryPoint) -> list[int]:
        return list(map(self.size, self._workgroup_constants(entry)) if self._workgroup_constants(entry) else
                    self.modes(entry).get(Mode.LOCAL_SIZE, ()))

    def leaves_workgroup_unset(self, entry: EntryPoint) -> bool:
        settable = {constant.id for constant in self.spec_constants()}.intersection(self._workgroup_constants(entry))
        return bool(settable) and settable.isdisjoint(self._specialized)

    def _packed_bytes(self, type_id: int) -> int:
        opcode, operands = self._definitions[type_id]
        if opcode == Op.TYPE_STRUCT:
            return sum(map(self._packed_bytes, operands))
        if opcode in (Op.TYPE_VECTOR, Op.TYPE_MATRIX, Op.TYPE_ARRAY):
            count = self.size(operands[1]) if opcode == Op.TYPE_ARRAY else operands[1]
            return count * self._packed_bytes(operands[0])
        return self._scalar(type_id).bits // 8

    def shared_types(self, entry: EntryPoint) -> list[int]:
        """Of the variables in shared memory. Before SPIR-V 1.4, they are those of every entry point."""
        return [self._definitions[operands[0]][1][1] for target, (opcode, operands) in self._definitions.items()
                if opcode == Op.VARIABLE and operands[1] == _WORKGROUP_STORAGE
                and (target in entry.interface or self._words[1] < _LISTS_EVERY_VARIABLE)]

    def least_shared_bytes(self, entry: EntryPoint) -> int:
        """Without padding, as Turnip lays them out. Blocks overlap, and other entry points' variables may be there."""
        types = self.shared_types(entry)
        sizes = [0, *map(self._packed_bytes, types)]
        may_be_others = len(self.entry_points) > 1 and self._words[1] < _LISTS_EVERY_VARIABLE
        overlap = any(self.decoration(each, Decoration.BLOCK) for each in types)
        return max(sizes) if may_be_others or overlap else sum(sizes)

    def _slots(self, type_id: int, location: int, component: int, is_patch: bool) -> Iterator[Slot]:
        opcode, operands = self._definitions[type_id]
        if location > _MOST_LOCATIONS:
            raise Skipped(f'needs over {_MOST_LOCATIONS} locations between two stages')
        if opcode == Op.TYPE_VECTOR:
            yield Slot(location, component, self._scalar(operands[0]), operands[1], is_patch)
        elif opcode in (Op.TYPE_MATRIX, Op.TYPE_ARRAY):
            count = operands[1] if opcode == Op.TYPE_MATRIX else self.size(operands[1])
            for _ in range(min(count, _MOST_LOCATIONS + 2)):
                for slot in self._slots(operands[0], location, component, is_patch):
                    location = slot.locations.stop
                    yield slot
        elif opcode == Op.TYPE_STRUCT:
            for member, member_type in enumerate(operands):
                if self.decoration(type_id, Decoration.BUILT_IN, member) is not None:
                    continue
                stated = self.decoration(type_id, Decoration.LOCATION, member)
                for slot in self._slots(member_type, location if stated is None else stated,
                                        self.decoration(type_id, Decoration.COMPONENT, member) or 0, is_patch):
                    location = slot.locations.stop
                    yield slot
        else:
            yield Slot(location, component, self._scalar(type_id), 1, is_patch)

    def _element(self, type_id: int) -> int:
        while self._definitions[type_id][0] == Op.TYPE_ARRAY:
            type_id = self._definitions[type_id][1][0]
        return type_id

    def variables(self, entry: EntryPoint, direction: Direction) -> list[Variable]:
        """The inputs or the outputs, without the built-in ones."""
        found = []
        for target in entry.interface:
            pointer, storage, *_ = self._definitions[target][1]
            if storage != direction or self.decoration(target, Decoration.BUILT_IN) is not None:
                continue
            type_id = self._definitions[pointer][1][1]
            element = self._element(type_id)
            is_patch = bool(self.decoration(target, Decoration.PATCH) or self.decoration(element, Decoration.PATCH, 0))
            if entry.stage in _PER_VERTEX[direction] and not is_patch and element != type_id:
                type_id = self._definitions[type_id][1][0]
            if slots := tuple(self._slots(type_id, self.decoration(target, Decoration.LOCATION) or 0,
                                          self.decoration(target, Decoration.COMPONENT) or 0, is_patch)):
                named = element if self.decoration(element, Decoration.BLOCK) else target
                found.append(Variable(target, self._names.get(named, ''), slots))
        return found

    def slots(self, entry: EntryPoint, direction: Direction) -> list[Slot]:
        return sorted(slot for variable in self.variables(entry, direction) for slot in variable.slots)

    def move(self, variable: Variable, location: int) -> None:
        """One whose members have locations of their own stays where its author put it."""
        if place := self._decorations[variable.id, None].get(Decoration.LOCATION):
            self._words[place] = location


class Shader(NamedTuple):
    """One stage of a pipeline."""
    module: Module
    entry: EntryPoint

    def slots(self, direction: Direction) -> list[Slot]:
        return self.module.slots(self.entry, direction)
