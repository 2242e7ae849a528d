# SPDX-License-Identifier: MIT
"""Decides which programs the paths on a command line mean."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.errors import UserError, say
from ..base.paths import printable
from . import corpus, foreign, programs, spirv
from .limits import Limits
from .programs import Form, Part, Program
from .stages import Stage

_HEAD_BYTES = 1 << 14
_SPIRV_SUFFIXES = ('.spv', '.spirv')
TAKEN = f'{corpus.SUFFIX}, .vert, .tesc, .tese, .geom, .frag, .comp or .spv'


class Found(NamedTuple):
    programs: list[Program]
    vulkan: bool


def _head(path: Path) -> bytes:
    """Nothing of a pipe, which would block. An unreadable file is refused when its turn comes."""
    if not path.is_file() or not os.access(path, os.R_OK):
        return b''
    with path.open('rb') as file:
        return file.read(_HEAD_BYTES)


def form_by_name(path: Path) -> Form | None:
    if path.name.endswith(corpus.SUFFIX):
        return Form.SHADER_TEST
    if path.suffix.lower() in _SPIRV_SUFFIXES:
        return Form.SPIRV
    return Form.GLSL if programs.GLSL_NAME.fullmatch(path.name) else None


def _form(path: Path, is_named: bool) -> Form:
    """A file that is named, and is nothing else, may be a .shader_test file under any name."""
    form = form_by_name(path)
    head = _head(path) if is_named or form is Form.GLSL else b''
    if head[:4] in spirv.MAGIC:
        return Form.SPIRV
    if is_named and form is not Form.SHADER_TEST and b'[require]' not in head:
        if kind := foreign.by_content(head) or (None if form else foreign.by_suffix(path)):
            raise UserError(f'{printable(path)} is {kind}')
        if not form and b'#version' in head:
            raise UserError(f'{printable(path)} is {foreign.STAGELESS}')
    return form or Form.SHADER_TEST


def _in_directory(directory: Path) -> list[Path]:
    files, others = [], defaultdict(list)
    for path in corpus.walk(directory):
        if form_by_name(path):
            files.append(path)
        elif kind := foreign.by_suffix(path):
            others[foreign.by_content(_head(path)) or kind].append(path)

    remarks = [f'{printable(min(paths))}{f", like {len(paths) - 1} more," * (len(paths) > 1)} is {kind}'
               for kind, paths in others.items() if not (files and kind.beside_shaders)]
    if not files:
        raise UserError('\n'.join([f'{printable(directory)}: no {TAKEN} files in this directory', *remarks]))
    for remark in remarks:
        say(f'passed over: {remark}')
    return files


def _without_twins(parts: dict[Form, list[Part]], named: Collection[Path], prefer_source: bool) -> None:
    """A source and its SPIR-V in one directory are one shader, which must not count twice."""
    def key(part: Part, form: Form) -> tuple[str, bool]:
        return programs.stem(part.file, form), part.stage is Stage.COMPUTE

    stages: dict[tuple[str, bool], dict[Form, set[Stage]]] = defaultdict(lambda: defaultdict(set))
    for form in parts:
        for part in parts[form]:
            if part.stage:
                stages[key(part, form)][form].add(part.stage)

    losers = {shared: Form.GLSL if its[Form.GLSL] <= its[Form.SPIRV] and not prefer_source else Form.SPIRV
              for shared, its in stages.items() if its[Form.GLSL] & its[Form.SPIRV]}
    for form, loser, winner in ((Form.GLSL, 'GLSL', 'SPIR-V'), (Form.SPIRV, 'SPIR-V', 'GLSL')):
        kept = [part for part in parts[form] if part.file in named or losers.get(key(part, form)) is not form]
        if dropped := len(parts[form]) - len(kept):
            say(f'passed over: the {loser} of {dropped} shaders, whose {winner} is beside it')
        parts[form] = kept


def _require_entry_points(wanted: Iterable[str], parts: Sequence[Part]) -> None:
    labels = {name for part in parts for name in (part.label, part.label.rpartition('.')[0])}
    if missing := [name for name in wanted if name not in labels]:
        raise UserError(f'--entry {missing[0]}: no SPIR-V module here has several entry points and one of that name')


def find(paths: Sequence[Path], limits: Limits, vulkan: bool = False, entry_points: Collection[str] = (),
         prefer_source: bool = False) -> Found:
    given = {os.path.abspath(path) for path in paths}
    named = set()
    files: dict[Form, list[Path]] = {form: [] for form in Form}
    for file in corpus.find(paths, _in_directory):
        if os.path.abspath(file) in given:
            named.add(file)
        files[_form(file, file in named)].append(file)

    if (compiled := files[Form.SPIRV]) and not vulkan:
        # A stray module must not move a whole OpenGL corpus to Vulkan.
        vulkan = not named.isdisjoint(compiled) or not files[Form.SHADER_TEST]
        if not vulkan:
            say(f'passed over: {len(compiled)} SPIR-V files among {corpus.SUFFIX} files. --vulkan takes them all')
            compiled = []

    parts = {Form.GLSL: list(map(programs.glsl_part, files[Form.GLSL])),
             Form.SPIRV: [part for file in compiled for part in programs.spirv_parts(file, entry_points, limits)]}
    _require_entry_points(entry_points, parts[Form.SPIRV])
    _without_twins(parts, named, prefer_source)
    parts[Form.SHADER_TEST] = list(map(Part, files[Form.SHADER_TEST]))
    found = [program for form in Form for program in programs.group(form, parts[form])]
    return Found(sorted(found, key=lambda program: os.fsencode(program.name)), vulkan)
