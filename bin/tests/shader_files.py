# SPDX-License-Identifier: MIT
"""GLSL and SPIR-V files, as an application has them."""
import subprocess
from pathlib import Path

from mesa_sched.base import paths

KERNEL = paths.ROOT / 'bin/tests/inputs/vulkan/compact.comp'
VERTEX = '''#version 300 es
in vec4 position;
uniform mat4 matrix;
out vec2 uv;
out vec3 tint;
void main() { gl_Position = matrix * position; uv = position.xy * 0.5; tint = sqrt(position.yzw); }
'''
FRAGMENT = '''#version 300 es
precision mediump float;
in vec3 tint;
in vec2 uv;
uniform sampler2D image;
out vec4 colour;
void main() { colour = texture(image, uv) * tint.xyzx; } // last
'''
# Two compute entry points and a pair of graphics ones.
SEVERAL_ENTRY_POINTS = '''OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %one "blur"
OpEntryPoint GLCompute %two "sharpen"
OpEntryPoint Vertex %three "vs"
OpEntryPoint Fragment %four "fs"
OpExecutionMode %one LocalSize 8 1 1
OpExecutionMode %two LocalSize 512 1 1
OpExecutionMode %four OriginUpperLeft
%void = OpTypeVoid
%type = OpTypeFunction %void
''' + ''.join(f'%{name} = OpFunction %void None %type\n%{name}_start = OpLabel\nOpReturn\nOpFunctionEnd\n'
              for name in ('one', 'two', 'three', 'four'))


def write(directory: Path, files: dict[str, str | bytes]) -> list[Path]:
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [directory / name for name in files]


def compile_to(output: Path, source: str, stage: str) -> Path:
    subprocess.run(['glslangValidator', '--quiet', '-V', '--target-env', 'vulkan1.1', '--stdin', '-S', stage,
                    '-o', output], input=source, text=True, check=True)
    return output


def assemble(output: Path, assembly: str) -> Path:
    subprocess.run(['spirv-as', '--target-env', 'vulkan1.0', '-o', output, '-'], input=assembly, text=True, check=True)
    return output
