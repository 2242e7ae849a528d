/* SPDX-License-Identifier: MIT */

#include "forecast.h"

#include "sched/model.h"
#include "util/ralloc.h"

#include "sched/regs.h"

unsigned
forecast_waits(struct ir3 *ir, bool merged, struct forecast *waits)
{
   const struct sched_run run = {0};
   struct ir3_sched_regs *regs = ir3_sched_regs_create(&run, ir, merged);
   unsigned bound = 0;

   foreach_block (block, &ir->block_list) {
      struct ir3_sched_block *sb = ir3_sched_regs_graph(regs, block);
      struct ir3_sched_clock clock;
      ir3_sched_clock_start(&sb->timing, &clock);
      for (uint32_t node = 0; node < sb->exit; node++) {
         const struct ir3_sched_wait wait = ir3_sched_clock_step(&sb->timing, &clock, node);
         *waits++ = (struct forecast){wait.nops, wait.ss_stall, wait.sy_stall, wait.ss, wait.sy};
      }

      bound += sched_bound_length(sb->graph);
      ir3_sched_pass_on(regs, sb, sb->graph->source_order);
      ralloc_free(sb);
   }
   ralloc_free(regs);
   return bound;
}
