/* SPDX-License-Identifier: MIT */

/* Opcode classes. The waits are those that ir3_legalize() enforces, which are not quite those of
 * ir3_delayslots() or is_sy_producer().
 */

#include "classify.h"

enum ir3_sched_place
ir3_sched_place(struct ir3_instruction *instr)
{
   switch (instr->opc) {
   case OPC_META_PHI:
   case OPC_META_INPUT:
      return IR3_PLACE_ENTRY;
   case OPC_META_TEX_PREFETCH:
      return IR3_PLACE_PREFETCH;
   case OPC_PUSH_CONSTS_LOAD_MACRO:
      return IR3_PLACE_PUSH_CONSTS;
   case OPC_CHMASK:
   case OPC_CHSH:
   case OPC_END:
      return IR3_PLACE_END;
   default:
      if (is_terminator(instr))
         return IR3_PLACE_TERMINATOR;
      return instr->opc == OPC_SHPE ? IR3_PLACE_END : IR3_PLACE_BODY;
   }
}

bool
ir3_sched_is_classified(struct ir3_instruction *instr)
{
   if (ir3_sched_place(instr) != IR3_PLACE_BODY)
      return true;
   if (is_meta(instr))
      return instr->opc == OPC_META_SPLIT || instr->opc == OPC_META_COLLECT;
   /* Categories 1 to 7 state their effects in their operands and barrier classes. */
   if (!is_flow(instr))
      return instr->opc != OPC_SETRM;
   return is_nop(instr) || is_kill_or_demote(instr) || instr->barrier_class;
}

bool
ir3_sched_can_speculate(struct ir3_instruction *instr)
{
   const int category = opc_cat(instr->opc);
   if (instr->opc != OPC_MOV && category != 2 && category != 3)
      return false;
   /* The matrix instructions read their neighbours' lanes. */
   if (is_input(instr) || instr->opc == OPC_WMM || instr->opc == OPC_WMM_ACCU ||
       !ir3_sched_is_classified(instr))
      return false;
   if (instr->barrier_class || instr->barrier_conflict || instr->deps_count || instr->address ||
       (instr->flags & IR3_INSTR_NEEDS_HELPERS))
      return false;

   bool per_thread = false;
   foreach_src (src, instr) {
      if (src->flags & (IR3_REG_ARRAY | IR3_REG_RELATIV))
         return false;
      per_thread |= !(src->flags & (IR3_REG_SHARED | IR3_REG_CONST | IR3_REG_IMMED));
   }
   if (instr->dsts_count != 1 || ir3_sched_writes_address(instr) || instr->dsts[0]->tied ||
       (instr->dsts[0]->flags & (IR3_REG_ARRAY | IR3_REG_RELATIV)))
      return false;

   /* Which thread's value reaches a shared register depends on which threads are active. */
   return !is_ss_producer(instr) ||
          (!per_thread && is_scalar_alu(instr, instr->block->shader->compiler));
}

static bool
is_global_atomic(opc_t opc)
{
   return is_bindless_atomic(opc) || is_global_a3xx_atomic(opc) || is_global_a6xx_atomic(opc);
}

bool
ir3_sched_result_needs_ss(struct ir3_instruction *instr)
{
   return is_ss_producer(instr) || instr->opc == OPC_RESINFO ||
          (is_atomic(instr->opc) && !is_global_atomic(instr->opc));
}

bool
ir3_sched_result_needs_sy(struct ir3_instruction *instr)
{
   if (is_atomic(instr->opc))
      return is_global_atomic(instr->opc);
   return is_sy_producer(instr);
}

bool
ir3_sched_access_needs_ss(struct ir3_instruction *producer, struct ir3_instruction *user,
                          const struct ir3_register *reg)
{
   const struct ir3_compiler *compiler = user->block->shader->compiler;

   /* The scalar ALU forwards a result to itself, at the same size. */
   if (is_scalar_alu(producer, compiler) && is_scalar_alu(user, compiler))
      return is_half(producer) != !!(reg->flags & IR3_REG_HALF);
   return ir3_sched_result_needs_ss(producer);
}

int
ir3_sched_delay_slots(bool wrote_half, struct ir3_instruction *reader, unsigned n)
{
   struct ir3_compiler *compiler = reader->block->shader->compiler;
   const struct ir3_register *src = reader->srcs[n];

   if (reader->opc == OPC_END || reader->opc == OPC_CHMASK)
      return 0;

   /* A collect that costs anything becomes moves. */
   const bool forwarded = (is_alu(reader) || reader->opc == OPC_META_COLLECT) &&
                          !(src->flags & IR3_REG_PREDICATE) && reg_num(src) != REG_A0 &&
                          wrote_half == !!(src->flags & IR3_REG_HALF);
   const unsigned slots =
      forwarded ? compiler->delay_slots.alu_to_alu : compiler->delay_slots.non_alu;
   assert(slots <= IR3_MAX_DELAY_SLOTS);
   return (int)slots - (int)ir3_src_read_delay(compiler, reader, n);
}
