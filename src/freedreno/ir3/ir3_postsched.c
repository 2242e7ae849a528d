/* SPDX-License-Identifier: MIT */

/* Instruction scheduling for Adreno, after register allocation.
 *
 * The allocator adds copies, and its choice of registers adds waits that the first pass could not
 * see. This pass knows exactly what legalization will insert, across block boundaries too, and
 * searches from the order that it was given. docs/adreno.md has the contract and the model.
 */

#include "util/ralloc.h"

#include "ir3_shader.h"
#include "sched/regs.h"

/* Search work for each instruction. The preamble runs once a draw, not once a thread. */
#define BODY_EFFORT     256
#define PREAMBLE_EFFORT 16

static bool
does_nothing(struct ir3_instruction *instr)
{
   if (is_nop(instr))
      return true;
   if (!is_same_type_mov(instr) || (instr->opc == OPC_MOV && instr->cat1.round != ROUND_ZERO))
      return false;

   const struct ir3_register *src = instr->srcs[0];
   const unsigned changes_value = IR3_REG_FNEG | IR3_REG_FABS | IR3_REG_SNEG | IR3_REG_SABS |
                                  IR3_REG_BNOT | IR3_REG_RELATIV | IR3_REG_IMMED | IR3_REG_CONST;
   /* A repeated move whose source does not step is a broadcast. */
   return src->num == instr->dsts[0]->num && !(src->flags & changes_value) &&
          (!instr->repeat || (src->flags & IR3_REG_R));
}

/* Only array accesses give a move `deps[]`, and registers order those now. */
static void
delete_no_ops(struct ir3_block *block)
{
   foreach_instr_safe (instr, &block->instr_list) {
      for (unsigned i = 0; i < instr->deps_count; i++) {
         if (instr->deps[i] && does_nothing(instr->deps[i]))
            instr->deps[i] = NULL;
      }
      if (does_nothing(instr))
         ir3_instr_remove(instr);
   }
}

/* A block's `data` holds what its finished predecessors left in flight, until its turn. */
static void
pass_on(struct ir3_regs *regs, const struct ir3_block *block, const struct ir3_carry *carry)
{
   for (unsigned i = 0; i < ARRAY_SIZE(block->successors); i++) {
      struct ir3_block *successor = block->successors[i];
      if (!successor || successor->index <= block->index)
         continue;
      if (successor->data)
         ir3_carry_merge(successor->data, carry);
      else
         successor->data = ralloc_memdup(regs, carry, sizeof(*carry));
   }
}

static void
schedule_block(struct ir3_regs *regs, struct ir3_block *block, uint32_t effort)
{
   regs->entry = block->data ? *(struct ir3_carry *)block->data : (struct ir3_carry){0};
   ralloc_free(block->data);
   block->data = NULL;

   struct ir3_sched_block *sb = ir3_regs_build_graph(regs, block);
   const uint32_t *order = ir3_sched_block_solve(&regs->run, sb, SCHED_NONE, effort);
   ir3_sched_block_commit(sb, order);

   if (block->successors[0]) {
      struct ir3_carry carry;
      ir3_regs_carry_out(regs, sb, order, &carry);
      pass_on(regs, block, &carry);
   }
   ralloc_free(sb);
}

bool
ir3_postsched(struct ir3 *ir, struct ir3_shader_variant *v)
{
   struct ir3_regs *regs = rzalloc(NULL, struct ir3_regs);
   regs->merged = v->mergedregs;
   util_dynarray_init(&regs->late_readers, regs);
   sched_run_begin(&regs->run, SCHED_PASS_IR3_POST, ir3_sched_tracing());

   unsigned index = 0;
   foreach_block (block, &ir->block_list) {
      block->index = index++;
      block->data = NULL;
      delete_no_ops(block);
   }

   const unsigned body_index = ir3_after_preamble(ir)->index;
   foreach_block (block, &ir->block_list)
      schedule_block(regs, block, block->index < body_index ? PREAMBLE_EFFORT : BODY_EFFORT);

   sched_run_end(&regs->run);
   ralloc_free(regs);
   return true;
}
