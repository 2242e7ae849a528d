/* SPDX-License-Identifier: MIT */

/* What the rules ask about one instruction, or about two forms of it. */

#include "instr.h"

#include <stddef.h>
#include <string.h>

/* Flags in which passes leave the results of their analyses. */
#define SCRATCH_INSTR_FLAGS (IR3_INSTR_MARK | IR3_INSTR_UNUSED)
#define SCRATCH_REG_FLAGS   (IR3_REG_KILL | IR3_REG_FIRST_KILL | IR3_REG_UNUSED)

static bool
same_operand(const struct ir3_register *was, const struct ir3_register *now)
{
   /* The three array fields overlay an immediate's value. */
   return !((was->flags ^ now->flags) & ~SCRATCH_REG_FLAGS) && was->wrmask == now->wrmask &&
          was->size == now->size && was->array.id == now->array.id &&
          was->array.offset == now->array.offset && was->array.base == now->array.base &&
          !was->tied == !now->tied && was->num == now->num;
}

bool
ir3_check_same_operation(struct ir3_instruction *was, struct ir3_instruction *now)
{
   /* The copy was made byte for byte, so the union's padding compares equal too. */
   const size_t options = offsetof(struct ir3_instruction, cat0);
   const size_t options_size = offsetof(struct ir3_instruction, ip) - options;
   unsigned ignored_flags = SCRATCH_INSTR_FLAGS | (WAIT_FLAGS & ~was->flags);

   if (was->opc != now->opc || ((was->flags ^ now->flags) & ~ignored_flags) ||
       was->repeat != now->repeat || was->nop != now->nop || was->dsts_count != now->dsts_count ||
       was->srcs_count != now->srcs_count || !was->address != !now->address ||
       was->barrier_class != now->barrier_class || was->barrier_conflict != now->barrier_conflict ||
       memcmp((char *)was + options, (char *)now + options, options_size) != 0)
      return false;

   for (unsigned i = 0; i < was->dsts_count; i++) {
      if (!same_operand(was->dsts[i], now->dsts[i]))
         return false;
   }
   for (unsigned i = 0; i < was->srcs_count; i++) {
      if (!same_operand(was->srcs[i], now->srcs[i]))
         return false;
   }
   return true;
}

bool
ir3_check_does_nothing(struct ir3_instruction *instr)
{
   if (instr->opc == OPC_NOP)
      return true;

   bool copies = instr->opc == OPC_MOV
                    ? instr->cat1.src_type == instr->cat1.dst_type && !instr->cat1.round
                    : instr->opc == OPC_ABSNEG_F || instr->opc == OPC_ABSNEG_S;
   if (!copies || (instr->flags & IR3_INSTR_SAT))
      return false;

   const struct ir3_register *dst = instr->dsts[0], *src = instr->srcs[0];
   const unsigned alters = IR3_CHECK_NO_REGISTER | IR3_REG_RELATIV | IR3_REG_FNEG | IR3_REG_FABS |
                           IR3_REG_SNEG | IR3_REG_SABS | IR3_REG_BNOT;

   /* Without (r), a repeated move spreads its one source over several registers. */
   return dst->num == src->num && !((dst->flags | src->flags) & alters) &&
          !((dst->flags ^ src->flags) & IR3_REG_HALF) &&
          (!instr->repeat || (src->flags & IR3_REG_R));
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
