/* SPDX-License-Identifier: MIT */

/* Pressure after allocation, for traces alone: no decision depends on it. */

#include "regs.h"

/* Returns how many cells changed state. */
static uint32_t
set_live(bool *live, struct ir3_register *reg, bool merged, bool state)
{
   const struct ir3_sched_span span = ir3_sched_span_of(reg, merged);
   const unsigned end = MIN2(span.first + span.elements * span.width, IR3_CELLS_SHARED);
   uint32_t changed = 0;

   for (unsigned cell = span.first; cell < end; cell++) {
      if (span.mask >> MIN2(ir3_sched_span_element(span, cell), 31) & 1) {
         changed += live[cell] != state;
         live[cell] = state;
      }
   }
   return changed;
}

void
ir3_sched_regs_pressures(const struct ir3_sched_block *sb, const uint32_t *order, uint32_t *after)
{
   bool live[IR3_CELLS_SHARED] = {0};
   uint32_t pressure = 0;

   for (uint32_t position = sb->graph->node_count; position--;) {
      struct ir3_instruction *instr = sb->instrs[order[position]];
      after[order[position]] = pressure;
      if (!instr)
         continue;

      foreach_dst (dst, instr) {
         if (!(dst->flags & IR3_REG_RELATIV))
            pressure -= set_live(live, dst, sb->merged, false);
      }
      foreach_src (src, instr)
         pressure += set_live(live, src, sb->merged, true);
   }
}
