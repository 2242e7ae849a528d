# SPDX-License-Identifier: MIT
"""The statistics of a log's shaders, packed: a dictionary for each of a million shaders takes gigabytes."""

import json
from array import array
from typing import Iterable, Iterator, Mapping, NamedTuple, Optional

Statistics = dict[str, int]
Column = list[Optional[int]]  # None where a shader lacks the statistic


class ShaderKey(NamedTuple):
    path: str
    stage: str
    variant: int  # counts from 0 among the file's shaders of that stage


class Block:
    """The values of the shaders that have the same names, end to end."""

    def __init__(self, names: tuple[str, ...]):
        self.names = names
        self.offsets = {name: offset for offset, name in enumerate(names)}
        self.json_format = '{%s}' % ', '.join(json.dumps(name).replace('%', '%%') + ': %d' for name in names)
        self.values = array('I')  # until a value does not fit


class Row(Mapping[str, int]):
    """One shader's statistics, which it adds to a block."""
    __slots__ = ('block', 'start')

    def __init__(self, block: Block, values: list[int]):
        self.block, self.start = block, len(block.values)
        try:
            block.values.fromlist(values)
        except OverflowError:
            block.values = array('q', block.values)
            block.values.fromlist(values)

    def __getitem__(self, name: str) -> int:
        return self.block.values[self.start + self.block.offsets[name]]

    def __iter__(self) -> Iterator[str]:
        return iter(self.block.offsets)

    def __len__(self) -> int:
        return len(self.block.offsets)

    def as_json(self) -> str:
        """Several times faster than encoding a dictionary."""
        return self.block.json_format % tuple(self.block.values[self.start:self.start + len(self.block.names)])


def column(rows: Iterable[Row], name: str) -> Column:
    """As `row.get(name)` for each, without the calls."""
    return [None if (offset := row.block.offsets.get(name)) is None else row.block.values[row.start + offset]
            for row in rows]
