#version 450
#extension GL_EXT_shader_8bit_storage : require
// The offset is a constant plus one component of a vector.
layout(local_size_x = 4, local_size_y = 4) in;
layout(binding = 0) buffer Bytes { uint wide[64]; uint8_t narrow[4]; };
void main() { narrow[gl_LocalInvocationID.y] = uint8_t(wide[gl_LocalInvocationID.x]); }
