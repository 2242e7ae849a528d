# SPDX-License-Identifier: MIT
"""Decides which programs the paths on a command line mean."""

import os
from collections import Counter, defaultdict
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


class _File(NamedTuple):
    path: Path
    form: Form
    is_named: bool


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


def _named(path: Path) -> _File:
    """A file that is nothing else may be a .shader_test file under any name."""
    head, form = _head(path), form_by_name(path)
    if head[:4] in spirv.MAGIC:
        return _File(path, Form.SPIRV, True)
    if form is not Form.SHADER_TEST and b'[require]' not in head:
        if kind := foreign.by_content(head) or (None if form else foreign.by_suffix(path)):
            raise UserError(f'{printable(path)} is {kind}')
        if not form and b'#version' in head:
            raise UserError(f'{printable(path)} is {foreign.STAGELESS}')
    return _File(path, form or Form.SHADER_TEST, True)


def _in_directory(directory: Path) -> list[_File]:
    files, others = [], defaultdict(list)
    for path in corpus.walk(directory):
        if form := form_by_name(path):
            is_compiled = form is Form.GLSL and _head(path)[:4] in spirv.MAGIC
            files.append(_File(path, Form.SPIRV if is_compiled else form, False))
        elif kind := foreign.by_suffix(path):
            others[foreign.by_content(_head(path)) or kind].append(path)

    remarks = [f'{printable(min(paths))}{f", like {len(paths) - 1} more," * (len(paths) > 1)} is {kind}'
               for kind, paths in others.items() if not (files and kind.beside_shaders)]
    if not files:
        raise UserError('\n'.join([f'{printable(directory)}: no {TAKEN} files in this directory', *remarks]))
    for remark in remarks:
        say(f'passed over: {remark}')
    return files


def _files(paths: Sequence[Path]) -> list[_File]:
    files: dict[str, _File] = {}
    for path in paths:
        if not path.exists():
            raise UserError(f'{path}: no such file or directory')
        for file in _in_directory(path) if path.is_dir() else [_named(path)]:
            first = files.setdefault(os.path.abspath(file.path), file)
            files[os.path.abspath(file.path)] = first._replace(is_named=first.is_named or file.is_named)
    return sorted(files.values(), key=lambda file: os.fsencode(file.path))


def _without_twins(parts: dict[Form, list[Part]], named: Collection[Path], prefer_source: bool) -> None:
    """A source and its SPIR-V in one directory are one shader, which must not count twice."""
    def key(part: Part, form: Form) -> tuple[str, bool]:
        return programs.stem(part.file, form), part.stage is Stage.COMPUTE

    stages: dict[Form, dict[tuple[str, bool], set[Stage]]] = {form: defaultdict(set) for form in parts}
    for form in parts:
        for part in parts[form]:
            if part.stage:
                stages[form][key(part, form)].add(part.stage)

    losers = {}
    for shared, source in stages[Form.GLSL].items():
        if source & (compiled := stages[Form.SPIRV][shared]):
            losers[shared] = Form.GLSL if source <= compiled and not prefer_source else Form.SPIRV
    dropped: Counter[Form] = Counter()
    for form in parts:
        kept = [part for part in parts[form] if part.file in named or losers.get(key(part, form)) is not form]
        dropped[form], parts[form] = len(parts[form]) - len(kept), kept
    for form, count in (+dropped).items():
        loser, winner = ('GLSL', 'SPIR-V') if form is Form.GLSL else ('SPIR-V', 'GLSL')
        say(f'passed over: the {loser} of {count} shaders, whose {winner} is beside it')


def _require_entry_points(wanted: Iterable[str], parts: Sequence[Part]) -> None:
    labels = {name for part in parts for name in (part.label, part.label.rpartition('.')[0])}
    if missing := [name for name in wanted if name not in labels]:
        raise UserError(f'--entry {missing[0]}: no SPIR-V module here has several entry points and one of that name')


def find(paths: Sequence[Path], limits: Limits, vulkan: bool = False, entry_points: Collection[str] = (),
         prefer_source: bool = False) -> Found:
    files = _files(paths)
    compiled = [file for file in files if file.form is Form.SPIRV]
    if compiled and not vulkan:
        # A stray module must not move a whole OpenGL corpus to Vulkan.
        vulkan = any(file.is_named for file in compiled) or all(file.form is not Form.SHADER_TEST for file in files)
        if not vulkan:
            say(f'passed over: {len(compiled)} SPIR-V files among {corpus.SUFFIX} files. --vulkan takes them all')
            compiled = []

    parts = {Form.GLSL: [programs.glsl_part(file.path) for file in files if file.form is Form.GLSL],
             Form.SPIRV: [part for file in compiled for part in programs.spirv_parts(file.path, entry_points, limits)]}
    _require_entry_points(entry_points, parts[Form.SPIRV])
    _without_twins(parts, {file.path for file in files if file.is_named}, prefer_source)
    parts[Form.SHADER_TEST] = [Part(file.path) for file in files if file.form is Form.SHADER_TEST]
    found = [program for form in Form for program in programs.group(form, parts[form])]
    return Found(sorted(found, key=lambda program: os.fsencode(program.name)), vulkan)
