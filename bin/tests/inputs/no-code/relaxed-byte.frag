#version 310 es
#extension GL_EXT_shader_explicit_arithmetic_types : require
// glslang marks each conversion RelaxedPrecision, though one side has a size of its own.
layout(location = 0) in mediump vec4 v;
layout(location = 0) out mediump vec4 c;
void main() {
    mediump ivec4 small = ivec4(i8vec4(ivec4(v)));
    mediump float rounded = float(float16_t(v.x));
    c = vec4(small) * rounded;
}
