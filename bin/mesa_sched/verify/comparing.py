# SPDX-License-Identifier: MIT
"""Decides whether two runs wrote the same, and pictures where they did not."""
import base64
import io
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray
from PIL import Image

from .drawing import Output
from .results import Difference

TOLERANCE = ('Integers must be equal. A colour or a depth may differ by one step, and a float by 1/1024 of its size '
             'or by 1/262144. A schedule changes no arithmetic, so equal bits are the rule. But a driver that is short '
             'of registers compiles again with other optimisations, which may round differently, and 1/1024 is one '
             'step of a mediump float.')
_RELATIVE, _ABSOLUTE = 2.0 ** -10, 2.0 ** -18
_MOST_SHOWN = 3

Array = NDArray[Any]


class Comparison(NamedTuple):
    is_identical: bool
    differences: list[Difference]  # the first few that are beyond the tolerance, and not excused
    unequal: frozenset[str]  # each resource that differs at all


class Excuses(NamedTuple):
    resources: frozenset[str] = frozenset()  # in which stock differs from itself
    pixels: Mapping[str, Array] = {}  # of each draw, those that have no defined value


def _values(output: Output) -> Array:
    values = numpy.frombuffer(output.data, output.element)
    return values.reshape(-1, output.width, output.channels) if output.width else values


def _unequal(stock: Array, ours: Array) -> Array:
    """A NaN's bits and a zero's sign are the hardware's choice."""
    return numpy.asarray((stock != ours) & ((stock == stock) | (ours == ours)))


def _beyond_tolerance(stock: Array, ours: Array) -> Array:
    if stock.dtype.itemsize == 4 and stock.dtype.kind != 'f':
        return _unequal(stock, ours)
    with numpy.errstate(invalid='ignore'):
        a, b = stock.astype(float), ours.astype(float)
        allowed = numpy.maximum(_RELATIVE * numpy.minimum(abs(a), abs(b)), _ABSOLUTE) if stock.dtype.kind == 'f' else 1
        return numpy.asarray(_unequal(stock, ours) & ~((abs(a - b) <= allowed) & numpy.isfinite(a - b)))


def _data_uri(pixels: Array) -> str:
    stream = io.BytesIO()
    Image.fromarray(pixels[::-1].astype(numpy.uint8)).save(stream, 'PNG')  # GL's first row is the lowest
    return f'data:image/png;base64,{base64.b64encode(stream.getvalue()).decode()}'


def _picture(values: Array) -> str:
    if values.dtype.kind == 'f':
        values = numpy.clip(numpy.nan_to_num(values), 0, 1) * 255
    elif values.dtype.itemsize == 2:
        values = values >> 8
    elif values.dtype.itemsize == 4:
        values = values * 37 % 256  # neighbouring integers get unlike shades
    return _data_uri(values[..., :3] if values.shape[2] > 1 else values[..., 0])


def _describe(output: Output, stock: Array, ours: Array, wrong: Array) -> Difference:
    first = tuple(numpy.argwhere(wrong)[0])
    values = f'stock {stock[first]!s}, ours {ours[first]!s}'
    if not output.width:
        return Difference(output.name, f'{wrong.sum()} of {wrong.size} words; the first is word {first[0]}: {values}')

    pixels = wrong.any(axis=2)
    channel = f', {"RGBA"[first[2]]}' if output.channels > 1 else ''
    return Difference(output.name, f'{pixels.sum()} of {pixels.size} pixels; the first is at x {first[1]}, '
                      f'y {first[0]}{channel}: {values}',
                      {'stock': _picture(stock), 'ours': _picture(ours),
                       'where': _data_uri(numpy.where(pixels[..., None], (213, 0, 50), (235, 235, 235)))})


def compare(stock: Sequence[Output], ours: Sequence[Output], excuses: Excuses = Excuses()) -> Comparison:
    """Another release of Mesa may list the outputs in another order."""
    by_name = {output.name: output for output in ours}
    if lone := {output.name for output in stock} ^ by_name.keys():
        return Comparison(False, [Difference(min(lone), 'only one side has this output')], frozenset())

    unequal = set()
    differences: list[Difference] = []
    for old in stock:
        new = by_name[old.name]
        is_alike = (old.element, old.width, len(old.data)) == (new.element, new.width, len(new.data))
        if old.data == new.data or is_alike and not _unequal(_values(old), _values(new)).any():
            continue
        unequal.add(old.resource)
        if len(differences) == _MOST_SHOWN or old.resource in excuses.resources:
            continue
        if not is_alike:
            differences.append(Difference(old.name, 'the sides give it unlike forms' if old.data and new.data else
                                          f'only {"stock writes" if old.data else "ours writes"} to it'))
            continue
        wrong = _beyond_tolerance(_values(old), _values(new))
        if old.role == 'pixels' and old.draw in excuses.pixels:
            wrong = wrong & ~excuses.pixels[old.draw][..., None]
        if wrong.any():
            differences.append(_describe(old, _values(old), _values(new), wrong))
    return Comparison(not unequal, differences, frozenset(unequal))
