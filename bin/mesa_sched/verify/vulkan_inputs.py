# SPDX-License-Identifier: MIT
"""Describes what a shader's descriptors and push constants hold, as src/tools/vulkan_draw/plan.h asks."""
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..inputs.layout import NUMERIC, Reflected, dimensions
from ..inputs.spirv import Module
from ..inputs.translation import Skipped

# From src/tools/common/values.h and plan.h.
_FLOAT, _INT, _UINT, _BOOL = range(4)
_NOISE, _PUSH_SET, _UNSIZED_LENGTH = _BOOL, 9999, 4096
_MOST_BYTES = 1 << 24
# VkImageViewType
_VIEW_TYPES = {'1D': 0, '2D': 1, '3D': 2, 'Cube': 3, '1DArray': 4, '2DArray': 5, 'CubeArray': 6, 'Buffer': 0, '': 1}
# VkFormat: the first with those channels and bits, and how far on each kind of number is.
_FIRST_FORMATS = {'r8': 9, 'rg8': 16, 'rgba8': 37, 'r16': 70, 'rg16': 77, 'rgba16': 91,
                  'r32': 94, 'rg32': 97, 'rgba32': 103}
_KINDS = {'': 0, '_snorm': 1, 'ui': 4, 'i': 5, 'f': 6}
_PACKED_FORMATS = {'rgb10_a2': 64, 'rgb10_a2ui': 68, 'r11f_g11f_b10f': 122}
_DEPTH_FORMAT = 124
_OPAQUE = re.compile(r'([iu]?)(?:sampler|texture|image|subpassInput)(\w*?)(Shadow)?')

Place = tuple[int, int]  # a set and a binding


class _Run(NamedTuple):
    """Equally spaced values of one type."""
    offset: int
    arrays: list[tuple[int, int]]  # the length and stride of each that it is in
    shape: tuple[int, int, int, int, int, int]  # from SCALAR to ROW_STRIDE

    @property
    def end(self) -> int:
        _, size, columns, rows, column_stride, row_stride = self.shape
        return (self.offset + sum((length - 1) * stride for length, stride in self.arrays)
                + (columns - 1) * column_stride + (rows - 1) * row_stride + size)

    def lines(self) -> Iterator[str]:
        (length, stride), *others = sorted(self.arrays, reverse=True) or [(1, 0)]
        for steps in itertools.product(*(range(0, count * step, step) for count, step in others)):
            yield ' '.join(map(str, ('values', self.offset + sum(steps), length, stride, *self.shape)))


def _shape(member: Reflected) -> tuple[int, int, int, int, int, int]:
    numeric = NUMERIC.fullmatch(member['type'])
    if not numeric:
        raise Skipped(f'we have no values of the type {member["type"]}')
    letter = (numeric['prefix'] or 'f')[0]
    size = int(numeric['bits'] or (64 if letter == 'd' else 32)) // 8
    columns, rows = int(numeric['columns'] or 1), int(numeric['rows'] or numeric['columns'] or numeric['width'] or 1)
    strides = member.get('matrix_stride', 0), size
    return ({'i': _INT, 'u': _UINT, 'b': _BOOL}.get(letter, _FLOAT), size, columns, rows,
            *(strides[::-1] if member.get('row_major') else strides))


def _runs(struct: Reflected, types: dict[str, Reflected], module: Module) -> Iterator[_Run]:
    for member in struct['members']:
        arrays: list[tuple[int, int]] = []
        for length in reversed(dimensions(member, module)):
            arrays.append((length or _UNSIZED_LENGTH, arrays[-1][1] // length if arrays else member['array_stride']))
        for inner in (_runs(types[member['type']], types, module) if member['type'] in types else
                      [_Run(0, [], _shape(member))]):
            yield _Run(member['offset'] + inner.offset, arrays + inner.arrays, inner.shape)


def _texels(qualifier: str) -> str:
    """From FORMAT to CHANNELS, and after a {}, the ELEMENT. Integers of any size are compared as whole words."""
    if qualifier in _PACKED_FORMATS:
        return f'{_PACKED_FORMATS[qualifier]} {_UINT} 4 1 {{}} uint32'
    parts = re.fullmatch(r'(r|rg|rgba)(8|16|32)(f|i|ui|_snorm|)', qualifier)
    if not parts:
        raise Skipped(f'we have no images of the format {qualifier}')
    channels, bits, kind = parts.groups()
    scalar, element = {'f': (_FLOAT, f'float{bits}'), '': (_NOISE, f'uint{bits}'),
                       '_snorm': (_NOISE, f'int{bits}')}.get(kind, (_UINT, 'uint32'))
    return f'{_FIRST_FORMATS[channels + bits] + _KINDS[kind]} {scalar} {int(bits) // 8} {len(channels)} {{}} {element}'


def _name(resource: Reflected) -> str:
    return re.sub(r'\W', '_', resource['name'], flags=re.A) or '_'


class Inputs:
    def __init__(self) -> None:
        self._buffers: dict[Place, tuple[str, list[_Run]]] = {}
        self._textures: dict[Place, str] = {}
        self._shadows: set[Place] = set()

    def _add_texture(self, place: Place, list_name: str, resource: Reflected) -> None:
        opaque = _OPAQUE.fullmatch(resource['type'])
        if not opaque or opaque[2] not in _VIEW_TYPES:
            raise Skipped(f'we have no values of the type {resource["type"]}')
        kind = {'': '', 'i': 'i', 'u': 'ui'}[opaque[1]]
        is_narrow = list_name == 'subpass_inputs' or not (kind or list_name == 'images')
        texels = (f'{_DEPTH_FORMAT} {_NOISE} 2 1 {{}} uint16' if place in self._shadows else
                  _texels(resource.get('format') or (f'rgba8{kind}' if is_narrow else f'rgba32{kind or "f"}')))
        self._textures[place] = (f'{_VIEW_TYPES[opaque[2]]} {texels.format(resource.get("input_attachment_index", 0))} '
                                 f'{_name(resource)}')

    def add(self, reflected: Reflected, module: Module, glsl: str) -> None:
        """Only the code says which separate images and samplers are used for shadows."""
        if reflected.get('acceleration_structures') or 'buffer_reference' in glsl:
            raise Skipped('we have no values for device addresses or acceleration structures')
        in_shadows = {word for words in re.findall(r'sampler\w+Shadow\((\w+)[^,]*, (\w+)', glsl) for word in words}
        for list_name in ('ubos', 'ssbos', 'push_constants', 'textures', 'separate_images', 'separate_samplers',
                          'images', 'subpass_inputs'):
            for resource in reflected.get(list_name, ()):
                place = (_PUSH_SET if list_name == 'push_constants' else resource.get('set', 0),
                         resource.get('binding', 0))
                if resource['type'].endswith('Shadow') or resource['name'] in in_shadows:
                    self._shadows.add(place)
                if struct := reflected.get('types', {}).get(resource['type']):
                    self._buffers.setdefault(place, (_name(resource), []))[1].extend(
                        _runs(struct, reflected['types'], module))
                elif list_name == 'separate_samplers':
                    self._textures.setdefault(place, '')
                else:
                    self._add_texture(place, list_name, resource)

    def lines(self) -> Iterator[str]:
        for (number, binding), (name, runs) in self._buffers.items():
            if (size := max((run.end for run in runs), default=1)) > _MOST_BYTES:
                raise Skipped(f'the buffer {name} would take over {_MOST_BYTES >> 20} MiB')
            yield f'buffer {number} {binding} {(size + 15) // 16 * 16} {name}'
            yield from dict.fromkeys(line for run in runs for line in run.lines())
        for (number, binding), texture in self._textures.items():
            yield f'sampler {number} {binding} {int((number, binding) in self._shadows)}'
            yield from [f'texture {number} {binding} {texture}'] * bool(texture)
