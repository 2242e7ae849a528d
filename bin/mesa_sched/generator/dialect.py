# SPDX-License-Identifier: MIT
"""What the generator may write for each target. A test holds this against what the drivers say."""

import dataclasses
import enum
from collections.abc import Mapping

from ..base import releases
from ..inputs.stages import Stage as Stage


class Feature(enum.Enum):
    """The values are the extensions to ask for, unless the version has the feature built in."""

    # GLSL ES 1.00
    DERIVATIVES = 'GL_OES_standard_derivatives'
    DEPTH_OUTPUT = 'GL_EXT_frag_depth'
    DRAW_BUFFERS = 'GL_EXT_draw_buffers'
    # GLSL ES 3
    ADVANCED_BLEND = 'GL_KHR_blend_equation_advanced'
    CLIP_DISTANCE = 'GL_EXT_clip_cull_distance'
    CUBE_ARRAY = 'GL_EXT_texture_cube_map_array'
    DEMOTE = 'GL_EXT_demote_to_helper_invocation'
    DUAL_SOURCE = 'GL_EXT_blend_func_extended'
    FETCH = 'GL_EXT_shader_framebuffer_fetch'
    FETCH_NON_COHERENT = 'GL_EXT_shader_framebuffer_fetch_non_coherent'
    GEOMETRY = 'GL_EXT_geometry_shader'
    GPU_SHADER5 = 'GL_EXT_gpu_shader5'
    IMAGE_ATOMICS = 'GL_OES_shader_image_atomic'
    INTERPOLATE_AT = 'GL_OES_shader_multisample_interpolation'
    NO_PERSPECTIVE = 'GL_NV_shader_noperspective_interpolation'
    QUERY_LOD = 'GL_EXT_texture_query_lod'
    SAMPLE_VARIABLES = 'GL_OES_sample_variables'
    TESSELLATION = 'GL_EXT_tessellation_shader'
    TEXTURE_BUFFER = 'GL_EXT_texture_buffer'
    VOTES = 'GL_EXT_shader_group_vote'
    SUBGROUP_ARITHMETIC = 'GL_KHR_shader_subgroup_arithmetic'
    SUBGROUP_BALLOT = 'GL_KHR_shader_subgroup_ballot'
    SUBGROUP_QUAD = 'GL_KHR_shader_subgroup_quad'
    SUBGROUP_SHUFFLE = 'GL_KHR_shader_subgroup_shuffle'
    SUBGROUP_VOTE = 'GL_KHR_shader_subgroup_vote'
    # Vulkan
    NARROW_ARITHMETIC = 'GL_EXT_shader_explicit_arithmetic_types'
    STORAGE_8 = 'GL_EXT_shader_8bit_storage'
    STORAGE_16 = 'GL_EXT_shader_16bit_storage'
    # Desktop GLSL
    CLOCK = 'GL_ARB_shader_clock'
    DOUBLES = 'GL_ARB_gpu_shader_fp64'
    FINE_DERIVATIVES = 'GL_ARB_derivative_control'
    INT64 = 'GL_ARB_gpu_shader_int64'
    STENCIL_OUTPUT = 'GL_ARB_shader_stencil_export'

    @property
    def in_require_section(self) -> str:
        """The API has one extension for all the subgroup extensions of GLSL."""
        return 'GL_KHR_shader_subgroup' if self.name.startswith('SUBGROUP') else str(self.value)


# The first GLSL ES version that has something, or the feature that brings it.
Need = int | Feature
Features = frozenset[Feature]


def _features(names: str) -> Features:
    return frozenset(Feature[name] for name in names.split())


_BUILT_INTO_ES3 = _features('DERIVATIVES DEPTH_OUTPUT DRAW_BUFFERS')
# Their results depend on timing, on how invocations are grouped or on state outside the program.
_NOT_EXECUTABLE = _features('ADVANCED_BLEND CLIP_DISTANCE DUAL_SOURCE FETCH FETCH_NON_COHERENT INTERPOLATE_AT '
                            'SAMPLE_VARIABLES VOTES SUBGROUP_ARITHMETIC SUBGROUP_BALLOT SUBGROUP_QUAD '
                            'SUBGROUP_SHUFFLE SUBGROUP_VOTE NARROW_ARITHMETIC STORAGE_8 STORAGE_16')


@dataclasses.dataclass(frozen=True)
class Desktop:
    """A desktop GLSL, for the features that GLSL ES lacks."""

    version: int
    like_es: int  # the GLSL ES version that it includes, given `extensions`
    features: Features
    extensions: tuple[str, ...] = ()


@dataclasses.dataclass(frozen=True)
class Dialect:
    name: str
    version: int  # of GLSL ES
    features: Features = frozenset()
    desktop: Desktop | None = None
    is_desktop: bool = False
    draw_buffers: int = 8
    largest_group: int = 1024
    vertex_only: bool = False
    vertex_buffers: bool = False  # stages before the fragment's can use storage buffers
    most_live_vectors: int = 40
    # The vec4 registers of an invocation, at each step down in threads, waves or SIMD width
    full_files: tuple[int, ...] = (8, 12, 16, 24, 32, 48)
    # Those of a whole work group that must be resident, for each GPU with this dialect
    group_vectors: tuple[int, ...] = ()
    indexed_uniforms: bool = True
    avoided: tuple[str, ...] = ()  # no template that holds one of these is used
    # The result is defined. This takes up to 1,024 invocations in a row of groups, 4,096 elements in
    # an unsized array and 32 x 32 texels in a texture or image.
    executable: bool = False

    def offers(self, need: Need) -> bool:
        if isinstance(need, int):
            return need <= self.version
        return need in self.features and not (self.executable and need in _NOT_EXECUTABLE)

    def has_built_in(self, feature: Feature) -> bool:
        return self.version >= 300 and feature in _BUILT_INTO_ES3

    def allows(self, template: str, need: Need) -> bool:
        return self.offers(need) and not any(text in template for text in self.avoided)

    def as_desktop(self, desktop: Desktop) -> 'Dialect':
        return dataclasses.replace(self, version=desktop.like_es, features=_BUILT_INTO_ES3 | desktop.features,
                                   is_desktop=True)

    @property
    def stages(self) -> Mapping[Stage, int]:
        """The weight of each stage as a program of its own."""
        weights = {Stage.VERTEX: 4, Stage.FRAGMENT: 10 * (not self.vertex_only), Stage.COMPUTE: 5 * self.offers(310),
                   Stage.GEOMETRY: 2 * self.offers(Feature.GEOMETRY),
                   Stage.CONTROL: self.offers(Feature.TESSELLATION),
                   Stage.EVALUATION: self.offers(Feature.TESSELLATION)}
        return {stage: weight for stage, weight in weights.items() if weight}


_ES300 = _BUILT_INTO_ES3 | _features('NO_PERSPECTIVE')
_ES310 = _ES300 | _features('IMAGE_ATOMICS QUERY_LOD')
_A4XX = _ES310 | _features('GPU_SHADER5 TEXTURE_BUFFER')
_FROM_GEN6 = _features('ADVANCED_BLEND CLIP_DISTANCE DEMOTE DUAL_SOURCE FETCH_NON_COHERENT VOTES')
_ES320 = _A4XX | _FROM_GEN6 | _features('CUBE_ARRAY GEOMETRY INTERPOLATE_AT SAMPLE_VARIABLES TESSELLATION')
_GLSL140 = Desktop(140, 300, _features('FINE_DERIVATIVES'),
                   ('GL_ARB_explicit_attrib_location', 'GL_ARB_shader_bit_encoding', 'GL_ARB_shading_language_packing'))
_INTEL_FILES = (14, 28)
_V3D_FILES = (8, 16)
_A6XX_GROUPS = (8192, 12288, 12288, 16384)

# Only Mali's vertex processor has a scheduler of ours. It has 16 vector registers and cannot spill.
MALI = Dialect('mali', 100, vertex_only=True, most_live_vectors=10, full_files=(6, 10), indexed_uniforms=False)
ILK = Dialect('ilk', 100, _BUILT_INTO_ES3 | _features('FETCH_NON_COHERENT'), most_live_vectors=20,
              full_files=_INTEL_FILES)
SNB = Dialect('snb', 300, _ES300 | _FROM_GEN6 | _features('QUERY_LOD'), full_files=_INTEL_FILES)
HSW = Dialect('hsw', 310, _ES320, Desktop(460, 310, _features('CLOCK DOUBLES FINE_DERIVATIVES')),
              largest_group=2048, vertex_buffers=True, full_files=_INTEL_FILES, group_vectors=(14336,))
V3D42 = Dialect('v3d42', 310, _ES310 | _features('CUBE_ARRAY GEOMETRY'), draw_buffers=4, largest_group=256,
                full_files=_V3D_FILES)
V3D71 = dataclasses.replace(V3D42, name='v3d71', draw_buffers=8)
A3XX = Dialect('a3xx', 300, _ES300 | _features('DUAL_SOURCE'), _GLSL140, draw_buffers=4)
A4XX = Dialect('a4xx', 310, _A4XX, _GLSL140, group_vectors=(3072, 4096))
# Doubles are emulated, at hundreds of instructions for each component.
A6XX = Dialect('a6xx', 310, _ES320 | _features('FETCH'),
               Desktop(460, 310, _features('DOUBLES FINE_DERIVATIVES INT64 STENCIL_OUTPUT')),
               vertex_buffers=True, group_vectors=_A6XX_GROUPS, avoided=('dvec',))

_LATER_V3D = V3D42.features | _features('DUAL_SOURCE FETCH')
_SUBGROUPS = _features('SUBGROUP_ARITHMETIC SUBGROUP_BALLOT SUBGROUP_QUAD SUBGROUP_SHUFFLE SUBGROUP_VOTE')

_BY_TARGET_PREFIX = {'mali': MALI, 'ilk': ILK, 'snb': SNB, 'hsw': HSW, 'v3d42': V3D42, 'v3d71': V3D71,
                     'a3': A3XX, 'a4': A4XX, 'a5': A4XX, 'a6': A6XX, 'a7': A6XX, 'a8': A6XX}
_FROM_25_2 = _BY_TARGET_PREFIX | {
    'v3d42': dataclasses.replace(V3D42, name='v3d42-26', features=_LATER_V3D),
    'v3d71': dataclasses.replace(V3D71, name='v3d71-25.2', features=_LATER_V3D),
    **dict.fromkeys(('a4', 'a5'), dataclasses.replace(A4XX, name='a5xx-26', largest_group=512)),
}
_A702_LACKS = _features('CUBE_ARRAY GEOMETRY GPU_SHADER5 INTERPOLATE_AT SAMPLE_VARIABLES TESSELLATION')
# The first prefix that fits is taken.
_FROM_26_1 = {'a702': dataclasses.replace(A6XX, name='a702', features=A6XX.features - _A702_LACKS, desktop=None,
                                          largest_group=512)} | _FROM_25_2 | {
    'v3d71': dataclasses.replace(V3D71, name='v3d71-26', features=_LATER_V3D | _SUBGROUPS),
    'a4': Dialect('a4xx-26', 300, _ES300, _GLSL140),
}

# For Vulkan, glslang compiles the GLSL. It lacks some of OpenGL's extensions, and the drivers have others.
_VULKAN = _BUILT_INTO_ES3 | _features('CUBE_ARRAY DEMOTE GEOMETRY GPU_SHADER5 IMAGE_ATOMICS INTERPOLATE_AT '
                                      'NO_PERSPECTIVE SAMPLE_VARIABLES TEXTURE_BUFFER')
_NARROW_STORAGE = _features('STORAGE_8 STORAGE_16')
_V3DV42 = Dialect('v3dv42', 310, _VULKAN | _NARROW_STORAGE, draw_buffers=4, largest_group=256,
                  vertex_buffers=True, full_files=_V3D_FILES)
_TURNIP = Dialect('turnip', 310, _VULKAN | _SUBGROUPS | _features('DUAL_SOURCE NARROW_ARITHMETIC TESSELLATION'),
                  Desktop(460, 310, _features('FINE_DERIVATIVES INT64 STENCIL_OUTPUT')), vertex_buffers=True,
                  group_vectors=_A6XX_GROUPS)
# Before the a660, subgroup operations are for compute shaders alone.
_EARLY_TURNIP = dataclasses.replace(_TURNIP, name='turnip-early', features=_TURNIP.features - _SUBGROUPS)
_ON_VULKAN = {
    'v3d42': _V3DV42,
    'v3d71': dataclasses.replace(_V3DV42, name='v3dv71', draw_buffers=8,
                                 features=_V3DV42.features | _SUBGROUPS - {Feature.SUBGROUP_ARITHMETIC}),
    **dict.fromkeys(('a61', 'a630', 'a640'), _EARLY_TURNIP),
    'a702': dataclasses.replace(_EARLY_TURNIP, name='turnip-a702', largest_group=512,
                                features=_EARLY_TURNIP.features - _features('GEOMETRY TESSELLATION')),
    'a650': dataclasses.replace(_EARLY_TURNIP, name='turnip-a650',
                                features=_EARLY_TURNIP.features | {Feature.STORAGE_16}),
    'a750': dataclasses.replace(_TURNIP, name='turnip-a750', features=_TURNIP.features | _NARROW_STORAGE),
    'a': dataclasses.replace(_TURNIP, features=_TURNIP.features | {Feature.STORAGE_16}),
}


def for_target(name: str, mesa: str = '25.0.7', vulkan: bool = False) -> Dialect:
    branch = releases.branch(mesa)
    dialects = (_ON_VULKAN if vulkan else
                _FROM_26_1 if branch >= (26, 1) else _FROM_25_2 if branch >= (25, 2) else _BY_TARGET_PREFIX)
    return next(dialect for prefix, dialect in dialects.items() if name.startswith(prefix))
