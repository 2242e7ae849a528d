/* SPDX-License-Identifier: MIT */

#include "spiller.h"

#include <algorithm>

#include "block.h"
#include "elk_cfg.h"
#include "elk_fs_live_variables.h"
#include "sched/sort.h"

/* The first target leaves room for a spill's message: a header, and one component. */
elk_sched_spiller::elk_sched_spiller(const elk_fs_visitor *v, bool wanted)
    : target(ELK_MAX_GRF - int(v->dispatch_width / 8))
{
   if (!wanted || elk_sched_is_stock(v))
      return;

   pressure = elk_sched_pressure_after(v);
   const elk::fs_live_variables &live = v->live_analysis.require();
   std::vector<uint32_t> starts;
   for (unsigned vgrf = 0; vgrf < v->alloc.count; vgrf++) {
      ranges.push_back({live.vgrf_start[vgrf], live.vgrf_end[vgrf], int(v->alloc.sizes[vgrf]), 0});
      starts.push_back(live.vgrf_start[vgrf]);
   }
   by_start.resize(starts.size());
   sched_sort_indices(by_start.data(), by_start.size(), starts.data());

   /* The messages that spilling would add. A partial write is filled first. */
   unsigned depth = 0;
   foreach_block_and_inst (block, elk_fs_inst, inst, v->cfg) {
      const float weight = float(sched_loop_weight(depth));
      for (unsigned i = 0; i < inst->sources; i++) {
         if (inst->src[i].file == VGRF)
            ranges[inst->src[i].nr].cost += weight * float(regs_read(inst, i));
      }
      if (inst->dst.file == VGRF)
         ranges[inst->dst.nr].cost +=
            weight * float(regs_written(inst) << inst->is_partial_write());

      if (inst->opcode == ELK_OPCODE_DO)
         depth++;
      else if (inst->opcode == ELK_OPCODE_WHILE)
         depth--;
   }
   assert(depth == 0);
}

void
elk_sched_spiller::take_out(unsigned vgrf)
{
   range &spilled = ranges[vgrf];
   spilled.cost = 0;
   for (int ip = spilled.start; ip < spilled.end; ip++)
      pressure[ip] -= spilled.size;
}

void
elk_sched_spiller::note(unsigned vgrf)
{
   if (vgrf < ranges.size())
      take_out(vgrf);
}

/* Goes through the program, and wherever the pressure is over the target, takes the value that
 * relieves the most such places ahead for its cost. Each batch has a lower target than the last.
 */
std::vector<unsigned>
elk_sched_spiller::next_batch()
{
   std::vector<unsigned> batch, live;
   if (ranges.empty())
      return batch;

   target = std::min(target, *std::max_element(pressure.begin(), pressure.end())) - 1;
   std::vector<int> crowded_before(1);
   for (const int registers : pressure)
      crowded_before.push_back(crowded_before.back() + (registers > target));

   auto next = by_start.begin();
   for (int ip = 0; ip < int(pressure.size()); ip++) {
      for (; next != by_start.end() && ranges[*next].start <= ip; ++next)
         live.push_back(*next);

      /* A value that is used at once would only give way to its own temporaries. */
      const auto useless = [&](unsigned vgrf) {
         const range &r = ranges[vgrf];
         return r.cost == 0 || r.end <= ip || r.end - r.start <= 2;
      };
      const auto merit = [&](unsigned vgrf) {
         const range &r = ranges[vgrf];
         return float((crowded_before[r.end] - crowded_before[ip]) * r.size) / r.cost;
      };
      while (pressure[ip] > target) {
         live.erase(std::remove_if(live.begin(), live.end(), useless), live.end());
         if (live.empty())
            break;

         batch.push_back(*std::max_element(
            live.begin(), live.end(), [&](unsigned a, unsigned b) { return merit(a) < merit(b); }));
         take_out(batch.back());
      }
   }
   return batch;
}
