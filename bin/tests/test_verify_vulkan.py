# SPDX-License-Identifier: MIT
"""`verify --vulkan` on lavapipe. planted.py changes each 0.3125 on our side."""
import json

import pytest

from command import mesa_sched
from shader_files import compile_to, write
from test_verify import planted, results

KERNEL = '''#version 450
#extension GL_EXT_shader_16bit_storage : require
layout(local_size_x = 4) in;
layout(constant_id = 1) const int LAST = 0;
struct Item { int unused; mat2x3 matrix[2][3]; };
layout(binding = 0, row_major) readonly buffer Items { Item items[]; };
layout(binding = 1) readonly buffer Halves { float16_t halves[]; };
layout(set = 2, binding = 5) uniform Table { vec4 table[3]; } tables[2];
layout(binding = 2) uniform samplerBuffer texels;
layout(binding = 3, rgba16f) uniform image3D image;
layout(push_constant) uniform Push { layout(offset = 16) float pushed; };
void main() {
   // Any input that was left at 0 would hide the fault.
   float product = items[4095].matrix[1][2][1].z * float(halves[4095]) * tables[1].table[2].w * pushed;
   imageStore(image, ivec3(gl_GlobalInvocationID.x, 31, 3), texelFetch(texels, 4095) * product * float(LAST) * 0.3125);
}
'''
FILES = {
    # Its triangles are all out of view.
    'pair.vert': '#version 450\nlayout(location = 2) in vec4 place; layout(location = 0) out vec2 at;\n'
                 'void main() { gl_Position = place + vec4(999, 0, 0, 0); at = place.xy * 0.3125; }\n',
    'pair.frag': '#version 450\nlayout(location = 0) in vec2 at; layout(location = 1) out ivec2 colour;\n'
                 'void main() { colour = ivec2(at * 1000.0); }\n',
    'lone.frag': '''#version 450
layout(location = 1) in vec3 at;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform samplerCube sky;
layout(binding = 1) uniform texture2DArray depths;
layout(binding = 2) uniform samplerShadow shadow;
layout(binding = 3, input_attachment_index = 1) uniform subpassInput below;
void main() {
   colour = texture(sky, at) * texture(sampler2DArrayShadow(depths, shadow), at.xyzx) * subpassLoad(below) * 0.3125;
}''',
    'divergent.frag': '''#version 450
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D map;
void main() {
   colour = vec4(1);
   if (floor(gl_FragCoord.x) == 5.0) colour = texture(map, gl_FragCoord.xy * 0.1, 4.0 * 0.078125);
}''',
    'pointers.comp': '#version 450\n#extension GL_EXT_buffer_reference : require\nlayout(local_size_x = 1) in;\n'
                     'layout(buffer_reference) buffer Word { uint word; };\n'
                     'layout(push_constant) uniform Push { Word at; };\nvoid main() { at.word = 1; }\n',
}


@pytest.fixture(scope='module')
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp('vulkan')
    write(directory, FILES)
    compile_to(directory / 'kernel.spv', KERNEL, 'comp')
    return directory


def test_a_fault_shows_through_every_kind_of_input(directory):
    run = planted(directory, '--vulkan', '--spec', 'LAST=1')
    found = {one['path']: one for one in results(directory).values()}
    assert {path: one['verdict'] for path, one in found.items()} == {
        'kernel.spv': 'mismatch', 'pair.{vert,frag}': 'mismatch', 'lone.frag': 'mismatch',
        'divergent.frag': 'undefined', 'pointers.comp': 'skipped'}
    assert run.returncode == 1 and found['pair.{vert,frag}']['reason'].startswith('steered, round 0, colour 1')


def test_without_a_fault_it_passes_and_says_that_none_of_our_code_ran(directory):
    run = mesa_sched('verify', '--software', '--json', '--samples', '1', '--spec', 'LAST=1', 'kernel.spv', 'pair.vert',
                     'pair.frag', cwd=directory)
    found = json.loads(run.stdout)
    assert run.returncode == 0 and found['counts'] == {'same': 2} and 'none of our code' in found['setup']['Build']
    assert found['is_software'] and {one['workload'] for one in found['means']} == {'vertex', 'fragment', 'compute'}
