# SPDX-License-Identifier: MIT
"""Groups shader files into programs, and names each for the log."""

import enum
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from . import tools
from .limits import Limits
from .spirv import Module
from .stages import BY_SUFFIX, Stage
from .translation import Untranslatable

_STAGES = '|'.join(BY_SUFFIX)
GLSL_NAME = re.compile(rf'(.*)\.({_STAGES})(?:\.glsl)?', re.S | re.I)
# a.frag.spv, a_frag.spv, a.ps.spv, and glslang's own frag.spv
_SPIRV_NAME = re.compile(rf'(.*?)(?:(?:^|[._-])(?:{_STAGES}|vertex|fragment|[vfpghdc]s)(?:\.glsl|\.hlsl)?)?'
                         r'(?:\.spv|\.spirv)?', re.S | re.I)


class Form(enum.Enum):
    SHADER_TEST = enum.auto()
    GLSL = enum.auto()
    SPIRV = enum.auto()


class Part(NamedTuple):
    file: Path
    stage: Stage | None = None  # None for a .shader_test file, and for SPIR-V that we cannot use
    entry_point: int = 0  # its place in the module
    label: str = ''  # the entry point's name, if the module has several


class Program(NamedTuple):
    form: Form
    parts: tuple[Part, ...]

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys(part.file for part in self.parts))

    @property
    def name(self) -> Path:
        """The file, or its files as a shell would write them: a.{vert,frag}. Then any entry points: a.spv[blur]."""
        names = [re.split(r'(?<=[._-])|(?=[._-])', file.name) for file in self.files]
        name = self.files[0].name
        if len(names) > 1:
            start = len(os.path.commonprefix(names))
            end = len(os.path.commonprefix([words[start:][::-1] for words in names]))
            differing = ','.join(''.join(words[start:len(words) - end]) for words in names)
            name = f'{"".join(names[0][:start])}{{{differing}}}{"".join(names[0][len(names[0]) - end:])}'
        labels = ','.join(part.label for part in self.parts if part.label)
        return self.files[0].parent / (name + f'[{labels}]' * bool(labels))


def stem(file: Path, form: Form) -> str:
    """What the files of one program share."""
    match = (GLSL_NAME if form is Form.GLSL else _SPIRV_NAME).fullmatch(file.name)
    assert match
    return os.path.join(os.path.abspath(file.parent), match[1])


def glsl_part(file: Path) -> Part:
    match = GLSL_NAME.fullmatch(file.name)
    assert match
    return Part(file, BY_SUFFIX[match[2].lower()])


def spirv_parts(file: Path, wanted: Collection[str], limits: Limits) -> list[Part]:
    """A module with one entry point is taken whatever is `wanted`."""
    try:
        entries = Module(tools.read(file, limits)).entry_points
    except Untranslatable:
        return [Part(file)]  # its translation gives the reason

    def label(number: int) -> str:
        name, stage = entries[number].name, entries[number].stage
        is_shared = sum(entry.name == name for entry in entries) > 1
        return re.sub(r'[^\w.$@-]', '_', name + f'.{stage.suffix if stage else number}' * is_shared) or '_'

    if len(entries) == 1:
        return [Part(file, entries[0].stage)]
    return [Part(file, entry.stage, number, label(number)) for number, entry in enumerate(entries)
            if not wanted or entry.name in wanted]


def group(form: Form, parts: Iterable[Part]) -> list[Program]:
    """Graphics stages with one stem are one program, unless a stage comes twice and the choice is open."""
    by_stem: dict[str, list[Part]] = defaultdict(list)
    groups: list[Sequence[Part]] = []
    for part in parts:
        if part.stage in (None, Stage.COMPUTE):
            groups.append([part])
        else:
            by_stem[stem(part.file, form)].append(part)
    for together in by_stem.values():
        if len({part.stage for part in together}) == len(together):
            groups.append([part for stage in Stage for part in together if part.stage is stage])
        else:
            groups += [[part] for part in together]
    return [Program(form, tuple(each)) for each in groups]
