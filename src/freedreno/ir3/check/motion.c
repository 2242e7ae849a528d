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
has_flag(struct ir3_register **operands, unsigned count, unsigned flags)
{
   for (unsigned i = 0; i < count; i++) {
      if (operands[i]->flags & flags)
         return true;
   }
   return false;
}

static bool
is_arithmetic(struct ir3_instruction *instr)
{
   switch (opc_cat(instr->opc)) {
   case 1:
      return instr->opc == OPC_MOV;
   case 2:
      return !is_input(instr) && instr->opc != OPC_SETRM;
   case 3:
      return instr->opc != OPC_WMM && instr->opc != OPC_WMM_ACCU;
   case 4:
      return true;
   default:
      return instr->opc == OPC_META_SPLIT || instr->opc == OPC_META_COLLECT;
   }
}

/* Which thread's value reaches a shared register depends on which threads are active. */
static bool
picks_a_thread(struct ir3_instruction *instr)
{
   if (!has_flag(instr->dsts, instr->dsts_count, IR3_REG_SHARED))
      return false;

   foreach_src (src, instr) {
      if (!(src->flags & (IR3_REG_SHARED | IR3_REG_CONST | IR3_REG_IMMED)))
         return true;
   }
   return false;
}

bool
ir3_check_reads_other_threads(struct ir3_instruction *instr)
{
   if (opc_cat(instr->opc) == 1)
      return (instr->opc != OPC_MOV && instr->opc != OPC_SWZ) || picks_a_thread(instr);

   return opc_cat(instr->opc) == 5 || instr->opc == OPC_SHFL || instr->opc == OPC_WMM ||
          instr->opc == OPC_WMM_ACCU;
}

bool
ir3_check_is_per_thread(struct ir3_instruction *instr)
{
   const unsigned array_classes = IR3_BARRIER_ARRAY_R | IR3_BARRIER_ARRAY_W;
   return is_arithmetic(instr) && !picks_a_thread(instr) &&
          !(instr->barrier_class & ~array_classes);
}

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
