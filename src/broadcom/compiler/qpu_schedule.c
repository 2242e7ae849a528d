/* SPDX-License-Identifier: MIT */

/* The V3D QPU scheduler: packs allocated code, one operation an instruction, into instructions
 * that use both ALUs and the signal field, and fills the delay slots.
 *
 * Blocks are scheduled one at a time, in order, each knowing the hazards that the one before left.
 * Values that stay inside a block may change register, and pure work may move up into the idle
 * delay slots of the branch that falls through to it. The parts are in sched/, and docs/v3d.md
 * gives the rules and the reasons.
 */

#include "qpu_schedule_stock.h"
#include "sched/nir_shader.h"
#include "sched/analysis.h"
#include "sched/commit.h"
#include "sched/machine.h"
#include "sched/pack.h"
#include "sched/plan.h"
#include "sched/sums.h"

static uint32_t
schedule_shader(struct sched_run *run, struct v3d_compile *c)
{
   struct qpu_sched_target target;
   qpu_sched_init_target(&target, c);

   const unsigned count = list_length(&c->blocks);
   struct qpu_sched_block *blocks = rzalloc_array(NULL, struct qpu_sched_block, count);
   struct qpu_sched_block *next = blocks;

   vir_for_each_block (ir, c) {
      next->target = &target;
      next->ir = ir;
      next->ends_program = next == &blocks[count - 1];
      qpu_sched_decode(blocks, next++);
   }
   qpu_sched_find_liveness(blocks, count);

   blocks->entry = (struct qpu_sched_hazards){QPU_LONG_AGO, QPU_LONG_AGO, QPU_LONG_AGO, false};
   for (struct qpu_sched_block *block = blocks; block != next; block++) {
      sched_run_enter_block(run, block - blocks);
      void *block_ctx = ralloc_context(NULL);

      qpu_sched_find_values(block_ctx, block);
      if (!block->has_barrier) {
         qpu_sched_find_constants(block_ctx, block);
         qpu_sched_find_moves(block_ctx, run, block);
      }
      qpu_sched_reserve_registers(block_ctx, block);
      if (!block->has_barrier)
         qpu_sched_find_sums(block_ctx, block);
      qpu_sched_build_graph(block_ctx, run, block);

      const struct qpu_sched_packing *packing = qpu_sched_search(block_ctx, run, block);
      qpu_sched_commit(block, packing);
      if (!block->ends_program)
         qpu_sched_hand_over(block, packing, block + 1);
      ralloc_free(block_ctx);
   }
   ralloc_free(blocks);

   qpu_sched_link(c);
   return c->qpu_inst_count + c->qpu_inst_stalled_count;
}

uint32_t
v3d_qpu_schedule_instructions(struct v3d_compile *c)
{
   struct sched_run run;
   sched_run_begin(&run, SCHED_PASS_QPU, sched_shader_of(c->s), list_length(&c->blocks), false);
   const uint32_t cycles = run.policy == SCHED_POLICY_STOCK ? v3d_qpu_schedule_instructions_stock(c)
                                                            : schedule_shader(&run, c);
   sched_run_end(&run);
   return cycles;
}
