/* SPDX-License-Identifier: MIT */

/* What elk's allocator can take. */

#include "block.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "elk_cfg.h"
#include "elk_fs_live_variables.h"

std::vector<int>
elk_sched_pressure_after(const elk_fs_visitor *v)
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
   const std::vector<int> pressure = elk_sched_pressure_after(v);
   return *std::max_element(pressure.begin(), pressure.end()) <= ELK_MAX_GRF;
}

bool
elk_sched_some_order_may_allocate(const elk_fs_visitor *v)
{
   const std::vector<int> pressure = elk_sched_pressure_after(v);
   foreach_block (block, v->cfg) {
      if (block->end()->is_control_flow() && pressure[block->end_ip] > ELK_MAX_GRF)
         return false;
   }
   return true;
}
