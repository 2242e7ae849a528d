/* SPDX-License-Identifier: MIT */

/* Which instructions may change block.
 *
 * A moved instruction runs for other threads, or another number of times, than it did. That is
 * invisible if its result is a function of one thread's operands alone and it has no other effect.
 * This file establishes that much; ssa.c and registers.c then prove that the operands and the
 * result's readers still see the same values.
 */

#include "snapshot.h"

static bool
check_move(struct ir3_snapshot *s, struct instr_record *record, unsigned from)
{
   struct ir3_instruction *instr = record->instr;

   if (!ir3_check_is_per_thread(instr))
      return reject(s, "motion-effect", "only per-thread arithmetic may change block", instr, NULL);

   /* The preamble runs once, on one thread, and writes the constants that the rest reads. */
   if (MIN2(from, record->new_block) < s->first_main_block)
      return reject(s, "motion-preamble", "it moved into or out of the preamble", instr, NULL);

   /* A thread that has left a loop reads a shared register that the others go on writing. */
   bool hoisted = dominates(s, record->new_block, from);
   bool shared = has_flag(instr->dsts, instr->dsts_count, IR3_REG_SHARED) ||
                 has_flag(instr->srcs, instr->srcs_count, IR3_REG_SHARED);
   bool cloned_outside_loops = record->original && !s->blocks[from].block->loop_depth;
   if (shared && (!(hoisted || cloned_outside_loops) || s->stage != IR3_CHECK_BEFORE_RA))
      return reject(s, "motion-shared", "it may only rise, and only before allocation", instr,
                    NULL);

   if (s->stage != IR3_CHECK_BEFORE_RA && (instr->address || sets_address(instr)))
      return reject(s, "address-block", "a0 and a1 do not outlive their block", instr, NULL);

   record->narrowed = !hoisted;
   return true;
}

bool
ir3_check_motion(struct ir3_snapshot *s)
{
   for (unsigned i = 0; i < s->record_count; i++) {
      struct instr_record *record = &s->records[i];
      const unsigned from = (record->original ? record->original : record)->old_block;
      if (from == NOWHERE || record->new_block == NOWHERE)
         continue;

      /* The rules for the order of constants see only the input's instructions. */
      if (record->original && from < s->first_main_block)
         return reject(s, "motion-preamble", "nothing in the preamble may be cloned", record->instr,
                       NULL);
      if (record->new_block != from && !check_move(s, record, from))
         return false;
   }
   return true;
}
