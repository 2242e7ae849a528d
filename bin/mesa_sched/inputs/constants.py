# SPDX-License-Identifier: MIT
"""The values that --spec gives to specialization constants."""

import struct
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..base.errors import UserError
from .spirv import Module, Scalar

_BOOLEANS = {'true': 1, '1': 1, 'false': 0, '0': 0}
_FLOAT_FORMATS = {16: '<e', 32: '<f', 64: '<d'}


def _value(text: str, scalar: Scalar) -> int:
    if scalar.kind == 'bool':
        return _BOOLEANS[text.lower()]
    if scalar.kind == 'float':
        return int.from_bytes(struct.pack(_FLOAT_FORMATS[scalar.bits], float(text)), 'little')
    number = int(text, 16 if 'x' in text.lower() else 10)
    number.to_bytes(scalar.bits // 8, 'little', signed=scalar.kind == 'int')  # raises if it does not fit
    return number


def specialize(module: Module, files: Sequence[Path], values: Mapping[str, str]) -> set[str]:
    """Returns the keys that name a constant here. One for these files, as PATTERN:NAME, overrides one for all."""
    constants = [(name, constant) for constant in module.spec_constants()
                 for name in (str(constant.number), constant.name)]
    found = {name for name, _ in constants}
    for key in sorted(values, key=lambda key: ':' in key):
        pattern, _, wanted = key.rpartition(':')
        is_for_these = not pattern or any(file.match(pattern) or file.absolute().match(pattern) for file in files)
        for constant in (constant for name, constant in constants if name == wanted and is_for_these):
            found.add(key)
            try:
                module.specialize(constant, _value(values[key], constant.scalar))
            except (KeyError, ValueError, OverflowError):
                kind, bits = constant.scalar
                raise UserError(f'--spec {key}={values[key]}: the constant is '
                                + ('true or false' if kind == 'bool' else f'a {bits}-bit {kind}')) from None
    return found
