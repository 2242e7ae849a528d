# SPDX-License-Identifier: MIT
"""A program's source, for a page."""

import tempfile
from pathlib import Path

from ..base.paths import printable
from . import tools
from .limits import Limits
from .programs import Form, Program
from .spirv import Module
from .translation import Refused


def _text(file: Path, form: Form, limits: Limits) -> str:
    if form is not Form.SPIRV:
        return file.read_text(encoding='utf-8-sig', errors='replace')
    try:
        return tools.run(['spirv-dis', file.absolute()], file.parent, limits).stdout
    except Refused:  # it stops at debug information that is newer than it is
        with tempfile.NamedTemporaryFile() as plain:
            Path(plain.name).write_bytes(Module(file.read_bytes()).without_debug_information())
            return tools.run(['spirv-dis', plain.name], file.parent, limits).stdout


def source_of(program: Program, limits: Limits) -> str:
    texts = [_text(file, program.form, limits) for file in program.files]
    if len(texts) == 1:
        return texts[0]
    return '\n'.join(f'// {printable(file)}\n{text}' for file, text in zip(program.files, texts))
