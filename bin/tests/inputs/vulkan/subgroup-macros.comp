#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_subgroup_extended_types_float16 : require
#extension GL_EXT_shader_subgroup_extended_types_int16 : require
// Every macro that ir3 expands after allocation: in both sizes, and at the edges of blocks.
layout(local_size_x = 128) in;
layout(binding = 0) buffer Data { uint u[]; };
layout(push_constant) uniform Push { uint lane, count; };

void main()
{
   uint i = gl_GlobalInvocationID.x, x = u[i];
   float16_t h = float16_t(x);
   uint16_t s = uint16_t(x);

   x += subgroupAdd(x) + subgroupExclusiveMul(x) + subgroupInclusiveMin(x) + subgroupMul(x);
   h += subgroupAdd(h) + subgroupExclusiveMax(h) + subgroupBroadcastFirst(h);
   s += subgroupInclusiveMul(s) + subgroupShuffle(s, x & 7u);
   x += subgroupBallot(x > 3u).y + subgroupBroadcast(x, 5u) + subgroupShuffle(x, lane);
   x += subgroupClusteredAdd(x, 4u) + subgroupQuadSwapVertical(x) + subgroupShuffleUp(x, 1u);
   x += uint(subgroupAny(x == 1u)) + uint(subgroupAll(x < 9u)) * 2u + uint(subgroupElect()) * 4u;

   for (uint k = 0u; k < count; k++) {
      if (x > k)
         x = subgroupInclusiveAdd(x);
      else
         u[k] = subgroupBroadcastFirst(x);
      if (subgroupAny(x == k))
         break;
      if (subgroupElect())
         u[k + 1u] = x;
      if (u[i + k] > 7u)
         x = subgroupBallot(x > k).x;
   }
   if (subgroupAll(x != 0u))
      x = subgroupXor(x);
   u[i] = x + uint(h) + uint(s);
}
