#version 450
// SPDX-License-Identifier: MIT
// On a7xx the preamble copies these into constants, by a macro that legalization expands.
layout(push_constant) uniform Settings { vec4 gain; };
layout(location = 0) in vec4 start;
layout(location = 0) out vec4 colour;
void main() { colour = start * gain; }
