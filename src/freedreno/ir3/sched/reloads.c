/* SPDX-License-Identifier: MIT */

/* Has the spiller reload values in batches.
 *
 * Mesa's spiller evicts by Belady's rule, but reloads each value directly before its reader, into
 * the register that it has just emptied. No later order can then put two reloads under one wait. So
 * a block is cut into stretches, and while the allocator runs, each opens with a *request*: a nop
 * that reads all that the stretch needs from before it.
 */

#include "reloads.h"

#include "ir3_ra.h"

#include "classify.h"

/* A stretch reads this part of the file. A larger one has fewer waits, but evicts values that
 * Belady's rule would keep.
 */
#define STRETCH_DIVISOR 4

struct stretch {
   struct ir3_instruction *first;
   struct ir3_register *needs[RA_FULL_SIZE];
   unsigned count, size;
};

static void
request(const struct stretch *s)
{
   if (s->count < 2)
      return;

   struct ir3_instruction *nop =
      ir3_instr_create_at(ir3_before_instr(s->first), OPC_NOP, 0, s->count);
   for (unsigned i = 0; i < s->count; i++) {
      struct ir3_register *src =
         ir3_src_create(nop, INVALID_REG, s->needs[i]->flags & (IR3_REG_SSA | IR3_REG_HALF));
      src->def = s->needs[i];
      src->wrmask = s->needs[i]->wrmask;
   }
}

/* A value that the last stretch made has not been evicted, and one in flight is best left alone. */
static bool
may_be_spilled(const struct ir3_register *def, const struct stretch *s, uint32_t recent)
{
   if (def->flags & (IR3_REG_SHARED | IR3_REG_ARRAY))
      return false;
   for (unsigned i = 0; i < s->count; i++) {
      if (s->needs[i] == def)
         return false;
   }
   return def->instr->block != s->first->block || def->instr->ip < recent;
}

void
ir3_sched_request_reloads(struct ir3 *ir, unsigned file_size)
{
   ir3_count_instructions(ir);
   foreach_block (block, &ir->block_list) {
      struct stretch s = {0};
      uint32_t recent = 0;

      foreach_instr (instr, &block->instr_list) {
         if (ir3_sched_place(instr) != IR3_PLACE_BODY)
            continue;
         if (!s.first || s.size >= file_size / STRETCH_DIVISOR) {
            request(&s);
            recent = s.first ? s.first->ip : 0;
            s.first = instr;
            s.count = s.size = 0;
         }

         ra_foreach_src(src, instr)
         {
            if (s.size < file_size / STRETCH_DIVISOR && may_be_spilled(src->def, &s, recent)) {
               s.needs[s.count++] = src->def;
               s.size += reg_size(src->def);
            }
         }
         /* What a lookup returns crowds the file as a reload does. */
         if (ir3_sched_result_needs_sy(instr) && instr->dsts_count)
            s.size += reg_size(instr->dsts[0]);
      }
      request(&s);
   }
}

void
ir3_sched_remove_requests(struct ir3 *ir)
{
   foreach_block (block, &ir->block_list) {
      foreach_instr_safe (instr, &block->instr_list) {
         if (instr->opc == OPC_NOP && instr->srcs_count)
            ir3_instr_remove(instr);
      }
   }
}
