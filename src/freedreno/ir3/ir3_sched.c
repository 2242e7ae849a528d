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

#include "sched/nir_shader.h"
#include "sched/placement.h"
#include "sched/pressure.h"
#include "sched/ssa.h"

bool
ir3_sched_add_memory_deps(struct ir3 *ir, const struct ir3_sched_attempt *attempt)
{
   if (sched_is_stock(SCHED_PASS_IR3, sched_shader_of(attempt->nir)))
      return ir3_sched_add_deps(ir);

   bool progress = false;
   foreach_block (block, &ir->block_list)
      progress |= ir3_sched_order_memory(block);
   return progress;
}

static void
schedule_block(struct ir3_sched_ssa *ssa, struct ir3_block *block)
{
   sched_run_enter_block(ssa->run, block->index);
   const bool in_body = block->index >= ssa->body_index;
   struct ir3_sched_block *sb = ir3_sched_ssa_graph(ssa, block);
   const uint32_t limit = ir3_sched_block_limit(ssa, block, ssa->limit[IR3_SSA_GPR]);
   const uint32_t usable = ir3_sched_usable_registers(ssa, sb, limit);
   const struct ir3_sched_solution solution = ir3_sched_block_solve(
      ssa->run, sb, usable, in_body ? ir3_sched_body_effort(ssa->ir) : IR3_EFFORT_PREAMBLE, 0);
   const uint32_t *order = solution.order;

   if (in_body) {
      struct ir3_sched_attempt *attempt = ssa->attempt;
      const uint32_t peak = sched_order_pressure(sb->graph, order, NULL);
      ir3_sched_add_length(&attempt->forecast, block, solution.length);
      attempt->bound += solution.bound;
      attempt->block_forecasts[block->index] = solution.length.weighted;
      attempt->has_reserve |= usable < limit && peak + IR3_HALVES_PER_VEC4 > usable;
      attempt->is_tight |= peak + IR3_HALVES_PER_VEC4 > limit;
   }
   ir3_sched_ssa_commit(ssa, sb, order, in_body && ssa->run->policy != SCHED_POLICY_SOURCE);
   ralloc_free(sb);
}

static int
schedule_shader(struct sched_run *run, struct ir3 *ir, struct ir3_sched_attempt *attempt)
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
   ssa->attempt = attempt;
   ssa->other_files =
      IR3_REG_SHARED | IR3_REG_PREDICATE | (attempt->v->mergedregs ? 0 : IR3_REG_HALF);
   ssa->last_original = last_original;
   ir3_calc_dominance(ir);
   foreach_block (block, &ir->block_list)
      block->index = ssa->block_count++;
   ssa->body_index = ir3_after_preamble(ir)->index;
   attempt->block_forecasts = rzalloc_array(ir, uint32_t, ssa->block_count);

   if (run->policy != SCHED_POLICY_SOURCE)
      ir3_sched_clone_values(ssa);
   ir3_sched_analyze(ssa);
   ssa->limit[IR3_SSA_GPR] = ir3_sched_choose_tier(ssa);
   foreach_block (block, &ir->block_list)
      schedule_block(ssa, block);

   ralloc_free(ssa);
   return 0;
}

int
ir3_sched_before_ra(struct ir3 *ir, struct ir3_sched_attempt *attempt)
{
   struct sched_run run;
   sched_run_begin(&run, SCHED_PASS_IR3, sched_shader_of(attempt->nir),
                   list_length(&ir->block_list), ir3_sched_tracing());
   const int result =
      run.policy == SCHED_POLICY_STOCK ? ir3_sched(ir) : schedule_shader(&run, ir, attempt);
   sched_run_end(&run);
   return result;
}

int
ir3_sched_allocate(struct ir3_sched_attempt *attempt)
{
   return ir3_ra_with_hints(attempt->v, attempt->least_registers,
                            attempt->searches ? ir3_sched_place_values : NULL, attempt);
}
