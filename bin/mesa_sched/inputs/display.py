# SPDX-License-Identifier: MIT
"""A program's source, for a page."""

from pathlib import Path

from ..base.paths import printable
from . import tools
from .limits import Limits
from .programs import Form, Program


def _text(file: Path, form: Form, limits: Limits) -> str:
    if form is Form.SPIRV:
        return tools.run(['spirv-dis', file.absolute()], file.parent, limits).stdout
    return file.read_text(encoding='utf-8-sig', errors='replace')


def source_of(program: Program, limits: Limits) -> str:
    texts = [_text(file, program.form, limits) for file in program.files]
    if len(texts) == 1:
        return texts[0]
    return '\n'.join(f'// {printable(file)}\n{text}' for file, text in zip(program.files, texts))
