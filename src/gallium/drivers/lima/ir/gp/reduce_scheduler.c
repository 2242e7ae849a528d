/* SPDX-License-Identifier: MIT */

/* Orders the nodes of a Mali GP program before register allocation.
 *
 * Each block is searched on its own, with the real back end as the cost model (sched/plan.c). A
 * program that comes out too large is searched again with a larger budget before it is given up.
 */

#include "gpir.h"

#include "sched/block.h"
#include "sched/nir_shader.h"
#include "util/ralloc.h"

/* A bound on work: a program this long after its first search is past rescue. */
#define HOPELESS_INSTRUCTIONS (GP_MAX_INSTRUCTIONS * 5 / 4)
/* A block gets no trials of its own if each would copy this many times its size from the others.
 * That keeps the work linear.
 */
#define MAX_OVERHEAD 4

/* What a trial of one block copies from the others. */
static uint32_t
trial_overhead(const gpir_compiler *comp)
{
   uint32_t overhead = 0;
   list_for_each_entry (gpir_block, block, &comp->block_list, list) {
      overhead++;
      list_for_each_entry (gpir_node, node, &block->node_list, list)
         overhead += node->op == gpir_op_load_reg || node->op == gpir_op_store_reg;
   }
   return overhead;
}

/* Returns what the back end will make of the whole program. */
static struct gp_sched_trial
search_program(struct sched_run *run, gpir_compiler *comp, enum gp_sched_effort effort)
{
   const bool one_block = list_is_singular(&comp->block_list);
   const uint32_t overhead = one_block ? 0 : trial_overhead(comp);
   uint32_t *group_of = ralloc_array(NULL, uint32_t, comp->cur_index);
   struct sched_cost cost = {0};
   uint32_t position = 0;

   list_for_each_entry (gpir_block, block, &comp->block_list, list) {
      sched_run_enter_block(run, position++);
      const uint32_t nodes = list_length(&block->node_list);
      const bool worth_trials = effort != GP_EFFORT_NORMAL || nodes * MAX_OVERHEAD >= overhead;
      if (nodes)
         cost =
            gp_sched_search_block(run, block, worth_trials ? effort : GP_EFFORT_GUESS, group_of);
   }
   ralloc_free(group_of);

   /* Some blocks had no trial, and a later block can change an earlier one's registers. */
   if (!one_block && effort != GP_EFFORT_GUESS) {
      const struct gp_sched_trial whole = gp_sched_trial_run(comp, NULL, GP_TRIAL_INSTRUCTIONS);
      comp->trial = whole.copy;
      return whole;
   }
   return (struct gp_sched_trial){.completed = !cost.overflow, .instructions = cost.cost};
}

static bool
fits(struct gp_sched_trial trial)
{
   return trial.completed && trial.instructions <= GP_MAX_INSTRUCTIONS;
}

/* On failure comp->num_instr says how many instructions are needed, for
 * gp_sched_report_rejection(). */
static bool
schedule_shader(struct sched_run *run, gpir_compiler *comp)
{
   const uint32_t bound = gp_sched_bound_program(comp);
   if (bound > GP_MAX_INSTRUCTIONS) {
      comp->num_instr = (int)bound;
      return false;
   }

   gp_sched_order_stores(comp);

   /* The back end asserts on an illegal order, and the checker should be the one to say so. */
   if (run->requested == SCHED_POLICY_ILLEGAL) {
      search_program(run, comp, GP_EFFORT_GUESS);
      return true;
   }

   struct gp_sched_trial result = search_program(run, comp, GP_EFFORT_NORMAL);
   const bool hopeless = result.completed && result.instructions >= HOPELESS_INSTRUCTIONS;
   if (!fits(result) && !hopeless && run->requested == SCHED_POLICY_BEST)
      result = search_program(run, comp, GP_EFFORT_RESCUE);

   gpir_debug("order chosen for register allocation\n");
   gpir_node_print_prog_seq(comp);
   if (!fits(result))
      comp->num_instr = (int)result.instructions;
   return fits(result);
}

/* The final scheduler works out a priority of its own for a node that has none. */
static bool
schedule_as_stock(gpir_compiler *comp)
{
   const bool scheduled = gpir_reduce_reg_pressure_schedule_prog_stock(comp);
   list_for_each_entry (gpir_block, block, &comp->block_list, list) {
      list_for_each_entry (gpir_node, node, &block->node_list, list)
         node->sched.dist = -1;
   }
   return scheduled;
}

bool
gpir_reduce_reg_pressure_schedule_prog(gpir_compiler *comp)
{
   struct sched_run run;
   sched_run_begin(&run, SCHED_PASS_GP, sched_shader_of(comp->nir), list_length(&comp->block_list),
                   false);
   const bool scheduled =
      run.policy == SCHED_POLICY_STOCK ? schedule_as_stock(comp) : schedule_shader(&run, comp);
   sched_run_end(&run);
   return scheduled;
}
