# SPDX-License-Identifier: MIT
"""Names the kinds of file that people have and we do not read, and says what to do with each."""

import re
from pathlib import Path
from typing import NamedTuple


class Kind(NamedTuple):
    what: str
    advice: str
    suffixes: str
    signature: bytes = b'(?!)'  # a pattern for the start of the file
    beside_shaders: bool = False  # common in a directory of shaders, and then worth no remark

    def __str__(self) -> str:
        return f'{self.what}. {self.advice}'


_CAPTURE = 'with MESA_SHADER_CAPTURE_PATH=DIR on a Mesa OpenGL driver, which writes .shader_test files there'
_RENAME = 'Name it for its stage: NAME.vert, .tesc, .tese, .geom, .frag or .comp'

STAGELESS = Kind('GLSL with no stage in its name', f'{_RENAME}. If other files include it, give those', '.glsl',
                 beside_shaders=True)
KINDS = (
    Kind('a Fossilize archive', 'Write out its modules with fossilize-disasm, assemble them with spirv-as, and give '
         'the .spv files', '.foz', rb'\x81FOSSILIZEDB'),
    Kind('compiled Direct3D code (DXBC or DXIL)', 'Translate it to SPIR-V with vkd3d-compiler or dxil-spirv, or have '
         'DXVK write .spv files with DXVK_SHADER_DUMP_PATH=DIR', '.dxbc .dxil .cso .fxc', rb'DXBC'),
    Kind('a RenderDoc capture', "Save each shader as SPIR-V or GLSL from RenderDoc's pipeline view", '.rdc', rb'RDOC'),
    Kind('a GFXReconstruct capture', 'Write out its SPIR-V with gfxrecon-extract, and name the files NAME.spv',
         '.gfxr', rb'GFXR'),
    Kind('an apitrace trace', f'Replay it {_CAPTURE}. `mesa-sched verify` takes traces as they are', '.trace'),
    Kind('an archive', 'Unpack it, and give the directory', '.zip .tar .gz .tgz .xz .bz2 .zst .7z .rar .apk',
         rb'PK\x03\x04|\x1f\x8b|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!|(?s:.){257}ustar', True),
    Kind('a program or a library', f'Run it {_CAPTURE}', '', rb'\x7fELF|MZ\x90\0'),
    Kind('a Git LFS pointer', 'Fetch the real file with `git lfs pull`', '', rb'version https://git-lfs'),
    Kind('a log of statistics', 'Give it to `mesa-sched report`', '.log', rb'# mesa-sched log:', True),
    Kind('SPIR-V assembly', 'Assemble it with `spirv-as FILE -o NAME.spv`', '.spvasm', rb'; SPIR-V'),
    Kind('an mpv user shader', f'Its passes are not whole shaders, so run `mpv --gpu-api=opengl` {_CAPTURE}',
         '.hook', rb'(?ms).*^//!HOOK '),
    Kind('HLSL', 'Compile it to SPIR-V: `glslangValidator -V -D -S STAGE -e ENTRY FILE -o NAME.spv`, or `dxc -spirv`',
         '.hlsl .fx .usf'),
    Kind('WGSL', 'Compile it to SPIR-V: `naga FILE NAME.spv`, or tint', '.wgsl'),
    Kind('Slang, or a RetroArch shader', 'Compile Slang with `slangc -target spirv`. Split a RetroArch shader at its '
         '"#pragma stage" lines into NAME.vert and NAME.frag, and add --vulkan', '.slang .slangp'),
    Kind('Metal code', 'No Mesa driver reads it: use the GLSL or SPIR-V that it was made from',
         '.metal .metallib .air', rb'MTLB'),
    Kind('OpenCL C', 'Compile it to SPIR-V for Vulkan with clspv', '.cl'),
    Kind("a game engine's shader", f'Run the game {_CAPTURE}', '.shader .gdshader .shadergraph .compute'),
    Kind('a mesh or ray tracing shader', 'Neither v3dv nor Turnip has those stages',
         '.mesh .task .rgen .rint .rahit .rchit .rmiss .rcall'),
    Kind('a shader under a suffix that does not settle its language and stage', f'{_RENAME}, if it is GLSL',
         '.vs .fs .gs .vsh .fsh .gsh .vp .fp .glslv .glslf .vertex .fragment'),
    STAGELESS,
)


def by_suffix(path: Path) -> Kind | None:
    return next((kind for kind in KINDS if path.suffix.lower() in kind.suffixes.split()), None)


def by_content(head: bytes) -> Kind | None:
    return next((kind for kind in KINDS if re.match(kind.signature, head)), None)
