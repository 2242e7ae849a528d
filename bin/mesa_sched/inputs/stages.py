# SPDX-License-Identifier: MIT
"""The shader stages, and what each language calls them."""

import enum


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
