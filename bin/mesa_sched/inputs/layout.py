# SPDX-License-Identifier: MIT
"""The pipeline layout that some shaders need, from `spirv-cross --reflect`."""

import enum
import json
import math
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import tools
from .limits import Limits
from .spirv import Module, Shader
from .stages import Stage
from .translation import Failed, Refused, Skipped

Reflected = dict[str, Any]

# An array with no size gets this many descriptors.
UNSIZED_COUNT = 16


class Descriptor(enum.IntEnum):
    """VkDescriptorType"""
    SAMPLER = 0
    COMBINED_IMAGE_SAMPLER = 1
    SAMPLED_IMAGE = 2
    STORAGE_IMAGE = 3
    UNIFORM_TEXEL_BUFFER = 4
    STORAGE_TEXEL_BUFFER = 5
    UNIFORM_BUFFER = 6
    STORAGE_BUFFER = 7
    INPUT_ATTACHMENT = 10
    ACCELERATION_STRUCTURE = 1000150000


_BY_LIST = {'separate_samplers': Descriptor.SAMPLER, 'textures': Descriptor.COMBINED_IMAGE_SAMPLER,
            'separate_images': Descriptor.SAMPLED_IMAGE, 'images': Descriptor.STORAGE_IMAGE,
            'ubos': Descriptor.UNIFORM_BUFFER, 'ssbos': Descriptor.STORAGE_BUFFER,
            'subpass_inputs': Descriptor.INPUT_ATTACHMENT, 'acceleration_structures': Descriptor.ACCELERATION_STRUCTURE}
_PARTS_OF_COMBINED = {Descriptor.SAMPLER, Descriptor.SAMPLED_IMAGE, Descriptor.COMBINED_IMAGE_SAMPLER}
_COUNTED_IN = {
    'maxPerStageDescriptorSamplers': (Descriptor.SAMPLER, Descriptor.COMBINED_IMAGE_SAMPLER),
    'maxPerStageDescriptorSampledImages': (Descriptor.SAMPLED_IMAGE, Descriptor.COMBINED_IMAGE_SAMPLER,
                                           Descriptor.UNIFORM_TEXEL_BUFFER),
    'maxPerStageDescriptorStorageImages': (Descriptor.STORAGE_IMAGE, Descriptor.STORAGE_TEXEL_BUFFER),
    'maxPerStageDescriptorUniformBuffers': (Descriptor.UNIFORM_BUFFER,),
    'maxPerStageDescriptorStorageBuffers': (Descriptor.STORAGE_BUFFER,),
    'maxPerStageDescriptorInputAttachments': (Descriptor.INPUT_ATTACHMENT,),
}
NUMERIC = re.compile(r'(?P<prefix>[a-z]+?)??(?P<bits>8|16|64)?'
                     r'(?:_t|vec(?P<width>\d)|mat(?P<columns>\d)(?:x(?P<rows>\d))?)?')


def dimensions(item: Reflected, module: Module) -> list[int]:
    """The outermost is last."""
    return [size if is_literal else module.size(size)
            for size, is_literal in zip(item.get('array', ()), item.get('array_size_is_literal', ()))]


def _bytes_of(member: Reflected, types: dict[str, Reflected], module: Module) -> int:
    if sizes := dimensions(member, module):
        return sizes[-1] * int(member['array_stride'])
    if member.get('physical_pointer'):
        return 8
    if member['type'] in types:
        return max((inner['offset'] + _bytes_of(inner, types, module) for inner in types[member['type']]['members']),
                   default=0)
    numeric = NUMERIC.fullmatch(member['type'])
    if not numeric:
        raise Skipped(f'we cannot size a push constant of the type {member["type"]}')
    if numeric['columns']:
        return int(member.get('row_major') and numeric['rows'] or numeric['columns']) * int(member['matrix_stride'])
    bits = int(numeric['bits'] or (64 if numeric['prefix'] in ('d', 'double') else 32))
    return bits // 8 * int(numeric['width'] or 1)


def _descriptor(list_name: str, resource: Reflected) -> Descriptor:
    if resource['type'].endswith('Buffer'):
        return Descriptor.STORAGE_TEXEL_BUFFER if list_name == 'images' else Descriptor.UNIFORM_TEXEL_BUFFER
    return _BY_LIST[list_name]


def reflect(file: Path, limits: Limits) -> Reflected:
    result = tools.run(['spirv-cross', file, '--reflect'], file.parent, limits)
    try:
        return dict(json.loads(result.stdout, strict=False))
    except ValueError:
        raise Refused(f'spirv-cross cannot reflect it: {result.stderr.strip()}') from None


@dataclass
class Layout:
    bindings: dict[tuple[int, int], tuple[Descriptor, int]] = field(default_factory=dict)  # by set and binding
    push_bytes: int = 0
    input_attachments: dict[int, str] = field(default_factory=dict)  # the kind of each one's components
    limits: Counter[str] = field(default_factory=Counter)  # the least that the device must have

    def _bind(self, place: tuple[int, int], kind: Descriptor, count: int) -> None:
        earlier, earlier_count = self.bindings.get(place, (kind, 0))
        if earlier != kind and not {earlier, kind} <= _PARTS_OF_COMBINED:
            raise Failed('set {}, binding {} is both '.format(*place)
                         + f'{earlier.name} and {kind.name}, so no layout fits')
        self.bindings[place] = kind if earlier == kind else Descriptor.COMBINED_IMAGE_SAMPLER, max(count, earlier_count)

    def add(self, shader: Shader, file: Path, limits: Limits) -> None:
        reflected = reflect(file, limits)
        places = set()
        for list_name in _BY_LIST:
            if list_name == 'subpass_inputs' and shader.entry.stage is not Stage.FRAGMENT:
                continue  # they belong to another entry point
            for resource in reflected.get(list_name, ()):
                count = math.prod(size or UNSIZED_COUNT for size in dimensions(resource, shader.module))
                places.add(place := (resource.get('set', 0), resource.get('binding', 0)))
                self._bind(place, _descriptor(list_name, resource), count)
                if list_name == 'subpass_inputs':
                    first = resource.get('input_attachment_index', 0)
                    kind = {'i': 'int', 'u': 'uint'}.get(resource['type'][0], 'float')
                    self.input_attachments |= {first + index: kind for index in range(min(count, UNSIZED_COUNT))}
        for block in reflected.get('push_constants', ()):
            size = _bytes_of(block, reflected['types'], shader.module)
            self.push_bytes = max(self.push_bytes, 4 * math.ceil(size / 4))

        used = [self.bindings[place] for place in places]
        self.limits |= Counter({name: sum(count for kind, count in used if kind in kinds)
                                for name, kinds in _COUNTED_IN.items()})
        self.limits |= Counter(maxPushConstantsSize=self.push_bytes,
                               maxBoundDescriptorSets=max((number + 1 for number, _ in places), default=0))
