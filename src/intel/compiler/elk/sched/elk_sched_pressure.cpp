/* SPDX-License-Identifier: MIT */

/* Register pressure as elk's allocator sees it. A VGRF takes all of its registers from its first
 * write to its last read, however little of it is in use. A payload register is taken from entry
 * until its last read.
 */

#include "elk_sched.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "elk_cfg.h"
#include "elk_fs_live_variables.h"

void
elk_sched_add_values(sched_builder *b, const elk_fs_visitor *v, elk_fs_inst *const *insts,
                     unsigned count, const elk_sched_liveness &liveness)
{
   const auto touch_value = [&](uint32_t node, uint64_t key, unsigned size, bool in, bool out) {
      const uint32_t flags = (in ? SCHED_VALUE_LIVE_IN : 0) | (out ? SCHED_VALUE_LIVE_OUT : 0);
      sched_touch(b, node, sched_value_for(b, key, size, flags));
   };
   const auto touch = [&](uint32_t node, const elk_fs_reg &reg, unsigned registers) {
      if (reg.file == VGRF) {
         touch_value(node, ELK_MAX_GRF + reg.nr, v->alloc.sizes[reg.nr],
                     BITSET_TEST(liveness.vgrf_in, reg.nr), BITSET_TEST(liveness.vgrf_out, reg.nr));
      } else if (reg.file == FIXED_GRF) {
         const unsigned end = MIN2(reg.nr + registers, unsigned(v->first_non_payload_grf));
         for (unsigned grf = reg.nr; grf < end; grf++)
            touch_value(node, grf, 1, true, BITSET_TEST(liveness.payload_out, grf));
      }
   };

   for (unsigned node = 0; node < count; node++) {
      const elk_fs_inst *inst = insts[node];
      touch(node, inst->dst, regs_written(inst));
      for (unsigned i = 0; i < inst->sources; i++)
         touch(node, inst->src[i], regs_read(inst, i));
   }
   sched_add_through_value(b, liveness.entry_pressure);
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
