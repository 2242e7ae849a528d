/* SPDX-License-Identifier: MIT */

/* Instruction scheduling for Adreno, before register allocation.
 *
 * Registers are free up to the limit of an occupancy tier, so the pass works in two rounds. The
 * first finds the best tier that the shader can reach, by reordering for pressure only those blocks
 * that do not fit. The second orders every block for time within that tier, and fills the cycles
 * that stay idle from later blocks. docs/adreno.md has the contract and the model.
 */

#include "ir3_sched.h"

#include "util/ralloc.h"

#include "sched/literals.h"
#include "sched/nir_shader.h"
#include "sched/placement.h"
#include "sched/reloads.h"
#include "sched/ssa.h"

struct ir3_sched_context *
ir3_sched_context_create(void *mem_ctx, struct ir3_shader_variant *v, const nir_shader *nir)
{
   struct ir3_sched_context *ctx = ralloc(mem_ctx, struct ir3_sched_context);
   *ctx = (struct ir3_sched_context){v, nir};
   if (!sched_is_stock(SCHED_PASS_IR3, sched_shader_of(nir)))
      ir3_sched_store_literals(ctx);
   return ctx;
}

bool
ir3_sched_add_memory_deps(struct ir3 *ir, struct ir3_sched_context *ctx)
{
   if (sched_is_stock(SCHED_PASS_IR3, sched_shader_of(ctx->nir)))
      return ir3_sched_add_deps(ir);

   ir3_sched_read_literals(ctx);
   bool progress = false;
   foreach_block (block, &ir->block_list)
      progress |= ir3_sched_order_memory(block);
   return progress;
}

static void
schedule_block(struct ir3_sched_ssa *ssa, struct ir3_block *block, uint32_t registers)
{
   sched_run_enter_block(ssa->run, block->index);
   const bool in_body = block->index >= ssa->body_index;
   struct ir3_sched_block *sb = ir3_sched_ssa_graph(ssa, block);
   const uint32_t limit = ir3_sched_block_limit(ssa, block, registers);
   const uint32_t usable = ir3_sched_usable_registers(sb, limit);
   const enum ir3_sched_effort effort = ssa->blocks[block->index].spills ? IR3_EFFORT_NONE
                                        : in_body ? ir3_sched_body_effort(ssa->ir)
                                                  : IR3_EFFORT_PREAMBLE;
   const struct sched_result solution = ir3_sched_block_solve(ssa->run, sb, usable, effort, 0);

   if (ssa->ctx->forecasts && effort != IR3_EFFORT_NONE)
      ssa->ctx->forecasts[block->index] = solution.cost.cost;
   ssa->ctx->cycles += in_body ? solution.cost.cost - solution.cost.tie : 0;
   ir3_sched_ssa_commit(ssa, sb, solution.order,
                        in_body && ssa->run->policy != SCHED_POLICY_SOURCE);
   ralloc_free(sb);
}

static int
schedule_shader(struct sched_run *run, struct ir3 *ir, struct ir3_sched_context *ctx)
{
   const uint32_t last_original = ir->instr_count;
   const char *obstacle = ir3_sched_prepare(run, ir);
   if (obstacle) {
      mesa_loge("ir3_sched: %s", obstacle);
      return -1;
   }

   struct ir3_sched_ssa *ssa = rzalloc(NULL, struct ir3_sched_ssa);
   ssa->ir = ir;
   ssa->run = run;
   ssa->ctx = ctx;
   ssa->other_files = IR3_REG_SHARED | IR3_REG_PREDICATE | (ctx->v->mergedregs ? 0 : IR3_REG_HALF);
   ssa->last_original = last_original;
   ir3_calc_dominance(ir);
   foreach_block (block, &ir->block_list)
      block->index = ssa->block_count++;
   ssa->body_index = ir3_after_preamble(ir)->index;
   if (run->policy == SCHED_POLICY_BEST)
      ctx->forecasts = rzalloc_array(ctx, uint32_t, ssa->block_count);

   if (run->policy != SCHED_POLICY_SOURCE)
      ir3_sched_clone_values(ssa);
   ir3_sched_analyze(ssa);
   const uint32_t registers = ir3_sched_choose_tier(ssa);
   ssa->limit[IR3_SSA_GPR] = registers - IR3_ALLOCATOR_SLACK;
   foreach_block (block, &ir->block_list)
      schedule_block(ssa, block, registers);

   ralloc_free(ssa);
   return 0;
}

int
ir3_sched_before_ra(struct ir3 *ir, struct ir3_sched_context *ctx)
{
   struct sched_run run;
   sched_run_begin(&run, SCHED_PASS_IR3, sched_shader_of(ctx->nir), list_length(&ir->block_list),
                   ir3_sched_tracing());
   const int result =
      run.policy == SCHED_POLICY_STOCK ? ir3_sched(ir) : schedule_shader(&run, ir, ctx);
   sched_run_end(&run);
   return result;
}

int
ir3_sched_allocate(struct ir3_sched_context *ctx)
{
   if (ctx->spills)
      ir3_sched_request_reloads(ctx->v->ir, ir3_ra_spill_threshold(ctx->v));
   const int result = ir3_ra_advised(ctx->v, ctx->forecasts ? &ir3_sched_placement : NULL, ctx);
   if (ctx->spills)
      ir3_sched_remove_requests(ctx->v->ir);
   return result;
}
