# SPDX-License-Identifier: MIT
"""The shader stages, and what each language calls them."""

import enum
import re


class Stage(enum.Enum):
    """In pipeline order. The values name the sections of a .shader_test file."""

    VERTEX = 'vertex'
    CONTROL = 'tessellation control'
    EVALUATION = 'tessellation evaluation'
    GEOMETRY = 'geometry'
    FRAGMENT = 'fragment'
    COMPUTE = 'compute'

    @property
    def number(self) -> int:
        """SPIR-V's execution model, and the place of Vulkan's stage bit."""
        return list(Stage).index(self)

    @property
    def suffix(self) -> str:
        return ('vert', 'tesc', 'tese', 'geom', 'frag', 'comp')[self.number]


BY_SUFFIX = {stage.suffix: stage for stage in Stage}
_IN_STATISTICS = ('B?VERT|VS', 'TESS_CTRL|TCS', 'TESS_EVAL|TES', 'GEOM|GS', 'FRAG|FS', 'COMPUTE|CL|CS')


def stage_of(name: str) -> Stage | None:
    """From what any of the drivers calls it in its statistics."""
    return next((stage for stage, pattern in zip(Stage, _IN_STATISTICS)
                 if re.match(pattern, name.removeprefix('MESA_SHADER_'))), None)
