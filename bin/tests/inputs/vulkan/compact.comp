// SPDX-License-Identifier: MIT
// Filters a signal, and packs the samples that pass a threshold.
#version 450
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_vote : require

layout(local_size_x = 64, local_size_x_id = 0) in;
layout(constant_id = 1) const int TAPS = 2;
layout(constant_id = 2) const bool ROOT = false;
layout(constant_id = 3) const float GAIN = 1.0;

layout(push_constant) uniform Parameters { uint count; float threshold; float weights[8]; };
layout(set = 0, binding = 0) readonly buffer Signal { float samples[]; };
layout(set = 1, binding = 3) buffer Packed { uint used; float kept[]; };

void main()
{
   float sum = 0.0;
   for (int tap = 0; tap < TAPS; tap++)
      sum += weights[tap] * samples[min(gl_GlobalInvocationID.x + tap, count - 1u)];
   sum = GAIN * (ROOT ? sqrt(sum) : sum) - subgroupShuffleXor(sum, 1u);

   bool keep = sum > threshold;
   if (!subgroupAny(keep))
      return;
   uvec4 votes = subgroupBallot(keep);
   uint base = subgroupElect() ? atomicAdd(used, subgroupBallotBitCount(votes)) : 0u;
   base = subgroupBroadcastFirst(base);
   if (keep)
      kept[base + subgroupBallotExclusiveBitCount(votes)] = sum;
}
