# SPDX-License-Identifier: MIT
"""Describes a pipeline to the Vulkan runner, as src/tools/common/vulkan/request.h asks."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from . import partners, tools
from .glslang import Glslang, Options
from .layout import Layout
from .limits import Limits
from .source import Source
from .spirv import Direction, Mode, Module, Shader, Slot
from .stages import Stage
from .translation import Failed, Refused, Skipped

# VkFormat: R8G8B8A8 for attachments, and R32 for attributes, whose wider forms follow at intervals.
_ATTACHMENT_FORMATS = {'float': 37, 'uint': 41, 'int': 42}
_ATTRIBUTE_FORMATS = {'uint': 98, 'int': 99, 'float': 100}
_FORMATS_FOR_EACH_WIDTH = 3
# VkPrimitiveTopology
_TRIANGLES, _PATCHES = 3, 10
_TOPOLOGIES = {Mode.INPUT_POINTS: 0, Mode.INPUT_LINES: 1, Mode.INPUT_LINES_ADJACENCY: 6,
               Mode.INPUT_TRIANGLES_ADJACENCY: 8}
# Each with what one location counts for.
_INTERFACE_LIMITS = {
    (Stage.VERTEX, Direction.IN): ('maxVertexInputAttributes', 1),
    (Stage.VERTEX, Direction.OUT): ('maxVertexOutputComponents', 4),
    (Stage.GEOMETRY, Direction.IN): ('maxGeometryInputComponents', 4),
    (Stage.GEOMETRY, Direction.OUT): ('maxGeometryOutputComponents', 4),
    (Stage.FRAGMENT, Direction.IN): ('maxFragmentInputComponents', 4),
    (Stage.FRAGMENT, Direction.OUT): ('maxColorAttachments', 1),
}


class State(NamedTuple):
    """What an application asks of a pipeline, beside its shaders."""
    subgroup_size: int = 0  # of a compute shader; 0 leaves it to the driver
    robust: bool = False


def _partners(given: Mapping[Stage, Shader], directory: Path, limits: Limits) -> dict[Stage, Shader]:
    missing = partners.missing(given)
    order = [None, *(stage for stage in Stage if stage in given or stage in missing), None]

    def slots(stage: Stage | None, direction: Direction) -> list[Slot]:
        return given[stage].slots(direction) if stage and stage in given else []

    # One at a time, since glslang would hold two partners' interfaces against each other.
    return {stage: Glslang(directory, Options(), limits).compile_for_vulkan([Source(
                Path(f'the {stage.value} shader that we supply'), stage, partners.LANGUAGE,
                partners.write(stage, slots(before, Direction.OUT), slots(after, Direction.IN)))])[0]
            for before, stage, after in zip(order, order[1:], order[2:]) if stage and stage in missing}


def _limits(shaders: Mapping[Stage, Shader]) -> Counter[str]:
    least = Counter({name: each * max((slot.locations.stop for slot in shaders[stage].slots(direction)), default=0)
                     for (stage, direction), (name, each) in _INTERFACE_LIMITS.items() if stage in shaders})
    if compute := shaders.get(Stage.COMPUTE):
        size = compute.module.workgroup_size(compute.entry)
        if not all(size):
            raise Failed('the workgroup has a size of 0; set its constant with --spec')
        least['maxComputeWorkGroupInvocations'] = math.prod(size)
    return least


def _topology(shaders: Mapping[Stage, Shader]) -> int:
    if Stage.CONTROL in shaders:
        return _PATCHES
    modes = geometry.module.modes(geometry.entry) if (geometry := shaders.get(Stage.GEOMETRY)) else {}
    return next((topology for mode, topology in _TOPOLOGIES.items() if mode in modes), _TRIANGLES)


def _graphics_state(shaders: Mapping[Stage, Shader]) -> Iterator[str]:
    yield f'topology {_topology(shaders)}'
    # The slots are in order, so a location's last one reaches furthest.
    for location, slot in {slot.location: slot for slot in shaders[Stage.VERTEX].slots(Direction.IN)}.items():
        if slot.scalar.bits == 64:
            raise Skipped('needs 64-bit vertex attributes')
        wider = _FORMATS_FOR_EACH_WIDTH * (slot.component + slot.width - 1)
        yield f'attribute {location} {_ATTRIBUTE_FORMATS[slot.scalar.kind] + wider}'
    for slot in shaders[Stage.FRAGMENT].slots(Direction.OUT):
        yield f'colour {slot.location} {_ATTACHMENT_FORMATS[slot.scalar.kind]}'


def _shared_bytes(shader: Shader, file: Path, limits: Limits) -> int:
    """spirv-opt works out the arrays' sizes, and drops the unused ones. What it cannot work out is not checked."""
    if not shader.module.shared_types(shader.entry):
        return 0
    folded = file.with_suffix('.folded')
    if tools.run(['spirv-opt', '--skip-validation', '--freeze-spec-const', '--fold-spec-const-op-composite',
                  '--remove-unused-interface-variables', '--eliminate-dead-variables', file, '-o', folded],
                 file.parent, limits).returncode:
        return 0
    module = Module(folded.read_bytes())
    try:
        return module.least_shared_bytes(module.entry_points[shader.module.entry_points.index(shader.entry)])
    except Skipped:
        return 0


def write(request: Path, given: Mapping[Stage, Shader], state: State, scratch: Path, limits: Limits) -> None:
    shaders = {**given, **_partners(given, scratch, limits)}
    layout, lines = Layout(), [f'robust {int(state.robust)}']
    for stage, shader in ((stage, shaders[stage]) for stage in Stage if stage in shaders):
        if not shader.entry.name.isprintable():
            raise Refused("the entry point's name is not printable")
        Path(f'{request}.{1 << stage.number}').write_bytes(shader.module.to_bytes())
        lines.append(f'stage {1 << stage.number} {shader.entry.name}')
        if stage in given:
            (plain := scratch / 'plain.spv').write_bytes(shader.module.without_debug_information())
            layout.add(shader, plain, limits)
        if stage is Stage.COMPUTE:
            lines += [f'limit {_shared_bytes(shader, plain, limits)} maxComputeSharedMemorySize',
                      f'subgroup {state.subgroup_size} {math.prod(shader.module.workgroup_size(shader.entry))}']

    lines += [f'limit {least} {name}' for name, least in (layout.limits | _limits(shaders)).items()]
    lines += [f'binding {number} {binding} {kind.value} {count}'
              for (number, binding), (kind, count) in sorted(layout.bindings.items())]
    lines += [f'input {index} {_ATTACHMENT_FORMATS[kind]}' for index, kind in layout.input_attachments.items()]
    lines += [f'push {layout.push_bytes}', *(() if Stage.COMPUTE in shaders else _graphics_state(shaders))]
    request.write_text(''.join(f'{line}\n' for line in lines), encoding='utf-8')
