#version 450
// SPDX-License-Identifier: MIT
// Killed threads jump to the last block, which starts with the (eq) that ends the helpers.
layout(binding = 0) uniform sampler2D field;
layout(location = 0) in vec4 start;
layout(location = 0) out vec4 colour;
void main()
{
   vec4 sum = start;
   for (int i = 0; i < 64; i++) {
      sum += texture(field, sum.xy);
      if (sum.x > 5.0)
         discard;
   }
   colour = sum;
}
