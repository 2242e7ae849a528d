/* SPDX-License-Identifier: MIT */

/* What instructions cost, and what elk's allocator can take. */

#include "block.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "elk_cfg.h"
#include "elk_fs_live_variables.h"

/* The cycles that elk's performance model gives a sampler message. */
#define SAMPLER_LATENCY 750

/* Before gen7 a send's operands go through message registers, so each send unblocks the next. Left
 * to age alone, lifo would issue them all before it consumed any of their results.
 */
uint32_t
elk_sched_node_flags(const elk_fs_visitor *v, const elk_fs_inst *inst)
{
   const bool one_component = inst->size_written <= inst->exec_size * sizeof(float);
   return v->devinfo->ver < 7 && one_component ? SCHED_NODE_PREFER : 0;
}

/* elk's scheduling tables time some sampler messages as plain arithmetic, and on gen5 all of them.
 */
unsigned
elk_sched_latency(const elk_fs_inst *inst, unsigned table_latency)
{
   const bool samples =
      inst->opcode == ELK_SHADER_OPCODE_SEND
         ? inst->sfid == ELK_SFID_SAMPLER
         : inst->opcode >= ELK_SHADER_OPCODE_TEX && inst->opcode <= ELK_SHADER_OPCODE_SAMPLEINFO;
   return samples ? SAMPLER_LATENCY : table_latency;
}

/* The registers live just after each instruction. They all interfere with each other. */
static std::vector<int>
pressure_after(const elk_fs_visitor *v)
{
   const elk::fs_live_variables &live = v->live_analysis.require();
   std::vector<int> change(v->cfg->last_block()->end_ip + 2);

   for (unsigned vgrf = 0; vgrf < v->alloc.count; vgrf++) {
      if (live.vgrf_start[vgrf] < live.vgrf_end[vgrf]) {
         change[live.vgrf_start[vgrf]] += int(v->alloc.sizes[vgrf]);
         change[live.vgrf_end[vgrf]] -= int(v->alloc.sizes[vgrf]);
      }
   }

   std::vector<int> last_read(v->first_non_payload_grf);
   v->calculate_payload_ranges(last_read.size(), last_read.data());
   for (const int ip : last_read) {
      change[0]++;
      change[ip + 1]--;
   }

   std::partial_sum(change.begin(), change.end(), change.begin());
   return change;
}

bool
elk_sched_may_allocate(const elk_fs_visitor *v)
{
   const std::vector<int> pressure = pressure_after(v);
   return *std::max_element(pressure.begin(), pressure.end()) <= ELK_MAX_GRF;
}

bool
elk_sched_some_order_may_allocate(const elk_fs_visitor *v)
{
   const std::vector<int> pressure = pressure_after(v);
   foreach_block (block, v->cfg) {
      if (block->end()->is_control_flow() && pressure[block->end_ip] > ELK_MAX_GRF)
         return false;
   }
   return true;
}
