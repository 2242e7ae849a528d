/* SPDX-License-Identifier: MIT */

/* What is still in flight across blocks, before register allocation. It is an estimate: time runs
 * along the shortest path from the start of the shader, and back edges are not known yet.
 */

#include "ssa.h"

struct ir3_sched_time
ir3_sched_entry_time(const struct ir3_sched_ssa *ssa, const struct ir3_block *block)
{
   struct ir3_sched_time entry = {0};
   bool first = true;

   for (unsigned i = 0; i < block->predecessors_count; i++) {
      if (block->predecessors[i]->index >= block->index)
         continue;
      const struct ir3_sched_time exit = ssa->blocks[block->predecessors[i]->index].exit;
      entry = first ? exit
                    : (struct ir3_sched_time){
                         .tick = MIN2(entry.tick, exit.tick),
                         .ss_from = MIN2(entry.ss_from, exit.ss_from),
                         .sy_from = MIN2(entry.sy_from, exit.sy_from),
                         .ss_left = MAX2(entry.ss_left, exit.ss_left),
                         .sy_left = MAX2(entry.sy_left, exit.sy_left),
                      };
      first = false;
   }
   return entry;
}

static struct ir3_sched_wait
value_wait(const struct ir3_sched_ssa *ssa, struct ir3_register *def,
           struct ir3_instruction *reader, unsigned n, struct ir3_sched_time now)
{
   if (def->instr->opc == OPC_META_SPLIT && ir3_sched_is_use(def->instr->srcs[0]))
      def = def->instr->srcs[0]->def;

   struct ir3_instruction *producer = def->instr;
   const struct ir3_sched_def *info = &ssa->defs[def->name];
   struct ir3_sched_wait wait = {0};
   if (!info->serial)
      return wait;

   wait.ss =
      info->serial >= now.ss_from && ir3_sched_access_needs_ss(producer, reader, reader->srcs[n]);
   wait.sy = info->serial >= now.sy_from && ir3_sched_result_needs_sy(producer);
   if (is_alu(producer) && !(def->flags & IR3_REG_SHARED) && now.tick >= info->end_tick) {
      const int64_t slots = ir3_sched_delay_slots(def->flags & IR3_REG_HALF, reader, n);
      wait.nops = MAX2(slots - (now.tick - info->end_tick), 0);
   }
   return wait;
}

/* A vector that was collected waits as its components do. */
struct ir3_sched_wait
ir3_sched_source_wait(const struct ir3_sched_ssa *ssa, struct ir3_register *def,
                      struct ir3_instruction *reader, unsigned n, struct ir3_sched_time now)
{
   if (def->instr->opc != OPC_META_COLLECT)
      return value_wait(ssa, def, reader, n, now);

   struct ir3_sched_wait wait = {0};
   foreach_src_if (src, def->instr, ir3_sched_is_use) {
      const struct ir3_sched_wait part = value_wait(ssa, src->def, reader, n, now);
      wait.nops = MAX2(wait.nops, part.nops);
      wait.ss |= part.ss;
      wait.sy |= part.sy;
   }
   return wait;
}
