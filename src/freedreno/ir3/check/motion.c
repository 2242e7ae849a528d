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

static bool
check_move(struct ir3_snapshot *s, struct instr_record *record)
{
   struct ir3_instruction *instr = record->instr;
   const unsigned array_classes = IR3_BARRIER_ARRAY_R | IR3_BARRIER_ARRAY_W;

   if (!is_arithmetic(instr) || picks_a_thread(instr) || (instr->barrier_class & ~array_classes))
      return reject(s, "motion-effect", "only per-thread arithmetic may change block", instr, NULL);

   /* The preamble runs once, on one thread, and writes the constants that the rest reads. */
   if (MIN2(record->old_block, record->new_block) < s->first_main_block)
      return reject(s, "motion-preamble", "it moved into or out of the preamble", instr, NULL);

   /* A thread that has left a loop reads a shared register that the others go on writing. */
   bool hoisted = dominates(s, record->new_block, record->old_block);
   bool shared = has_flag(instr->dsts, instr->dsts_count, IR3_REG_SHARED) ||
                 has_flag(instr->srcs, instr->srcs_count, IR3_REG_SHARED);
   if (shared && (!hoisted || s->stage != IR3_CHECK_BEFORE_RA))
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
   for (unsigned i = 0; i < s->input_count; i++) {
      struct instr_record *record = &s->records[i];
      if (record->new_block != NOWHERE && record->new_block != record->old_block &&
          !check_move(s, record))
         return false;
   }
   return true;
}
