/* SPDX-License-Identifier: MIT */

/* Instruction scheduling for Adreno, after register allocation.
 *
 * The allocator adds copies, and its choice of registers adds waits that the first pass could not
 * see. This pass knows exactly what legalization will insert, across block boundaries too, and
 * searches from the order that it was given. docs/adreno.md has the contract and the model.
 */

#include "ir3_sched.h"

#include "util/ralloc.h"

#include "sched/nir_shader.h"
#include "sched/regs.h"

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

static bool
schedule_shader(struct sched_run *run, struct ir3 *ir, const struct ir3_sched_context *ctx)
{
   foreach_block (block, &ir->block_list)
      delete_no_ops(block);

   struct ir3_sched_regs *regs = ir3_sched_regs_create(run, ir, ctx->v->mergedregs);
   const unsigned body_index = ir3_after_preamble(ir)->index;

   foreach_block (block, &ir->block_list) {
      sched_run_enter_block(run, block->index);
      const enum ir3_sched_effort effort =
         block->index < body_index ? IR3_EFFORT_PREAMBLE : ir3_sched_body_effort(ir);
      struct ir3_sched_block *sb = ir3_sched_regs_graph(regs, block);
      const struct sched_result solution = ir3_sched_block_solve(
         run, sb, SCHED_NONE, effort, ctx->forecasts ? ctx->forecasts[block->index] : 0);
      ir3_sched_block_commit(sb, solution.order);
      ir3_sched_pass_on(regs, sb, solution.order);
      ralloc_free(sb);
   }

   ralloc_free(regs);
   return true;
}

bool
ir3_sched_after_ra(struct ir3 *ir, const struct ir3_sched_context *ctx)
{
   struct sched_run run;
   sched_run_begin(&run, SCHED_PASS_IR3_POST, sched_shader_of(ctx->nir),
                   list_length(&ir->block_list), ir3_sched_tracing());
   const bool progress =
      run.policy == SCHED_POLICY_STOCK ? ir3_postsched(ir, ctx->v) : schedule_shader(&run, ir, ctx);
   sched_run_end(&run);
   return progress;
}
