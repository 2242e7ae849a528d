// SPDX-License-Identifier: MIT
#version 450
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(location = 0) in vec4 p;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform U { int which; };
void main()
{
   float x = p.x;
   if (which > 0) {
      demote;
      x = float(subgroupBallot(p.y > 0.0).x) + (subgroupElect() ? p.z : p.w);
   }
   colour = vec4(dFdx(x));
}
