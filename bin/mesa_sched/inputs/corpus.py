# SPDX-License-Identifier: MIT
"""Finds the shader files of a run, and splits them into shards."""

import os
from pathlib import Path
from typing import Callable, Iterator, NamedTuple, Optional, Sequence, TypeVar

from ..base.errors import UserError

SUFFIX = '.shader_test'

_Item = TypeVar('_Item')


class Shard(NamedTuple):
    number: int  # from 1, as GitLab's CI_NODE_INDEX is
    total: int

    def __str__(self) -> str:
        return f'{self.number}/{self.total}'

    @classmethod
    def parse(cls, text: str) -> 'Shard':
        number, _, total = text.partition('/')
        if not (number.isdecimal() and total.isdecimal() and 1 <= int(number) <= int(total)):
            raise ValueError(f'a shard is I/N with 1 <= I <= N, not {text!r}')
        return cls(int(number), int(total))


def _refuse_unreadable(error: OSError) -> None:
    raise UserError(f'cannot read {error.filename}: {error.strerror}')


def walk(root: Path) -> Iterator[Path]:
    visited = set()
    for directory, subdirectories, names in os.walk(root, onerror=_refuse_unreadable, followlinks=True):
        if os.path.realpath(directory) in visited:
            subdirectories.clear()
            continue
        visited.add(os.path.realpath(directory))
        subdirectories.sort()
        yield from (Path(directory, name) for name in names)


def take_shard(ordered: list[_Item], shard: Optional[Shard]) -> list[_Item]:
    if not shard:
        return ordered
    if shard.total > len(ordered):
        raise UserError(f'cannot split {len(ordered)} files into {shard.total} shards')
    # Dealt in turn, because one application's slow shaders sit side by side.
    return ordered[shard.number - 1::shard.total]


def _shader_tests(directory: Path) -> list[Path]:
    if found := [file for file in walk(directory) if file.name.endswith(SUFFIX)]:
        return found
    raise UserError(f'{directory}: no {SUFFIX} files in this directory')


def find(paths: Sequence[Path], in_directory: Callable[[Path], list[Path]] = _shader_tests) -> list[Path]:
    """The files named and those under the directories named, sorted, each once."""
    files: dict[str, Path] = {}
    for path in paths:
        if not path.exists():
            raise UserError(f'{path}: no such file or directory')
        for file in in_directory(path) if path.is_dir() else [path]:
            files.setdefault(os.path.abspath(file), file)
    return sorted(files.values(), key=os.fsencode)
