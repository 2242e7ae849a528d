# SPDX-License-Identifier: MIT
"""The statistics of a log's shaders, packed: a dictionary for each of a million shaders takes gigabytes."""

import json
from array import array
from collections import Counter
from typing import Callable, Iterable, Iterator, Mapping, NamedTuple, Optional

Statistics = dict[str, int]
Column = list[Optional[int]]  # None where a shader lacks the statistic


class ShaderKey(NamedTuple):
    path: str
    stage: str
    variant: int  # counts from 0 among the file's shaders of that stage


class Block:
    """The rows that have the same names, end to end."""

    def __init__(self, number: int, names: tuple[str, ...]):
        self.number, self.names = number, names
        self.offsets = {name: offset for offset, name in enumerate(names)}
        self.json_format = '{%s}' % ', '.join(json.dumps(name).replace('%', '%%') + ': %d' for name in names)
        self.values = array('I')  # until a value does not fit
        self.rows = 0


class ShaderTable(Mapping[ShaderKey, Statistics]):
    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._blocks_by_names: dict[tuple[str, ...], Block] = {}
        self._places: dict[ShaderKey, int] = {}  # the block's number << 32 | the row in it
        self._repeats: Counter[ShaderKey] = Counter()

    def block_for(self, names: tuple[str, ...]) -> Block:
        if names not in self._blocks_by_names:
            self._blocks.append(Block(len(self._blocks), names))
            self._blocks_by_names[names] = self._blocks[-1]
        return self._blocks_by_names[names]

    def add(self, path: str, stage: str, block: Block, values: list[int]) -> None:
        """As the next variant of that file and stage."""
        try:
            block.values.fromlist(values)
        except OverflowError:
            block.values = array('q', block.values)
            block.values.fromlist(values)
        key, place = ShaderKey(path, stage, 0), block.number << 32 | block.rows
        block.rows += 1
        if self._places.setdefault(key, place) != place:
            self._repeats[key] += 1
            self._places[ShaderKey(path, stage, self._repeats[key])] = place

    def __getitem__(self, key: ShaderKey) -> Statistics:
        number, row = divmod(self._places[key], 1 << 32)
        block = self._blocks[number]
        width = len(block.names)
        return dict(zip(block.names, block.values[row * width:(row + 1) * width]))

    def as_json(self, key: ShaderKey) -> str:
        """Several times faster than encoding a dictionary."""
        if (place := self._places.get(key)) is None:
            return 'null'
        block, row = self._blocks[place >> 32], place & 0xffffffff
        width = len(block.names)
        return block.json_format % tuple(block.values[row * width:(row + 1) * width])

    def __contains__(self, key: object) -> bool:
        return key in self._places

    def __iter__(self) -> Iterator[ShaderKey]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def names(self) -> set[str]:
        return {name for block in self._blocks for name in block.names}

    def absorb(self, other: 'ShaderTable') -> None:
        """Takes the rows away from a table that is complete."""
        offset = len(self._blocks) << 32
        self._places.update((key, place + offset) for key, place in other._places.items())
        self._blocks += other._blocks
        other._places = {}

    def map_paths(self, new_path: Callable[[str], Optional[str]]) -> None:
        """Drops the shaders whose new path is None. Each old key is let go as its new one is made."""
        keys, places = list(self._places)[::-1], list(self._places.values())[::-1]
        self._places = {}
        while keys:
            (path, stage, variant), place = keys.pop(), places.pop()
            if moved := new_path(path):
                self._places[ShaderKey(moved, stage, variant)] = place

    def places(self, keys: Iterable[ShaderKey]) -> list[Optional[int]]:
        """Where each shader is, or None. Looking a key up is slow enough to be worth doing once."""
        return list(map(self._places.get, keys))

    def columns(self, places: Iterable[Optional[int]]) -> Callable[[str], Column]:
        """A function that gives one statistic for each of the shaders at these places."""
        starts, total = [], 0
        for block in self._blocks:
            starts.append(total)
            total += block.rows
        rows = [starts[place >> 32] + (place & 0xffffffff) for place in places if place is not None]

        def column(name: str) -> Column:
            whole: Column = []
            for block in self._blocks:
                offset = block.offsets.get(name)
                if offset is None:
                    whole += [None] * block.rows
                else:
                    whole += block.values[offset::len(block.names)]
            return [whole[row] for row in rows]

        return column
