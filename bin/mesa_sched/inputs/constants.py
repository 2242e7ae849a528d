# SPDX-License-Identifier: MIT
"""The values that --spec gives to specialization constants."""

import struct
from collections.abc import Mapping

from ..base.errors import UserError
from .spirv import Module, Scalar, SpecConstant

_BOOLEANS = {'true': 1, '1': 1, 'false': 0, '0': 0}
_FLOAT_FORMATS = {16: '<e', 32: '<f', 64: '<d'}


def _bits(text: str, scalar: Scalar) -> int:
    if scalar.kind == 'bool':
        return _BOOLEANS[text.lower()]
    if scalar.kind == 'float':
        return int.from_bytes(struct.pack(_FLOAT_FORMATS[scalar.bits], float(text)), 'little')
    number = int(text, 16 if 'x' in text.lower() else 10)
    return int.from_bytes(number.to_bytes(scalar.bits // 8, 'little', signed=scalar.kind == 'int'), 'little')


def names_of(constant: SpecConstant) -> tuple[str, str]:
    return str(constant.number), constant.name


def specialize(module: Module, values: Mapping[str, str]) -> None:
    for constant in module.spec_constants():
        for key in (key for key in values if key in names_of(constant)):
            try:
                module.specialized[constant.id] = _bits(values[key], constant.scalar)
            except (KeyError, ValueError, OverflowError):
                kind, bits = constant.scalar
                raise UserError(f'--spec {key}={values[key]}: the constant is '
                                + ('true or false' if kind == 'bool' else f'a {bits}-bit {kind}')) from None
