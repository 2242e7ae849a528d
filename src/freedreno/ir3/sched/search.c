/* SPDX-License-Identifier: MIT */

/* The timing model as the engine's machine, what an order is charged, and where the search spends
 * its effort.
 */

#include "block.h"

#include "sched/improve.h"
#include "sched/model.h"
#include "util/log.h"
#include "util/ralloc.h"


struct search {
   struct ir3_sched_block *sb;
   uint32_t pressure_limit;
   struct sched_machine machine;
   struct sched_problem problem;
};

/* A successor has its own work to put in front of a wait, so the exit pays only part of a stall. */
static uint32_t
lost_cycles(const struct ir3_sched_block *sb, uint32_t node, struct ir3_wait wait)
{
   return node == sb->exit ? wait.nops + (wait.ss_stall + wait.sy_stall) * 2 / 8
                           : ir3_wait_cycles(wait);
}

static void
machine_start(void *ctx, void *state)
{
   ir3_clock_start(&((const struct search *)ctx)->sb->timing, state);
}

static uint32_t
machine_delay(void *ctx, const void *state, uint32_t node, uint32_t edge_wait)
{
   const struct ir3_sched_block *sb = ((const struct search *)ctx)->sb;
   return lost_cycles(sb, node, ir3_clock_wait(&sb->timing, state, node));
}

static uint32_t
machine_step(void *ctx, void *state, uint32_t node)
{
   const struct ir3_sched_block *sb = ((const struct search *)ctx)->sb;
   return lost_cycles(sb, node, ir3_clock_step(&sb->timing, state, node));
}

static void
machine_issue(void *ctx, void *state, uint32_t node, uint32_t delay)
{
   machine_step(ctx, state, node);
}

static struct sched_cost
order_cost(void *ctx, uint32_t *order)
{
   const struct search *search = ctx;
   const struct ir3_sched_block *sb = search->sb;
   uint64_t cycles = 0, last_input = 0, first_kill = 0;
   struct ir3_clock clock;

   ir3_clock_start(&sb->timing, &clock);
   for (uint32_t step = 0; step <= sb->exit; step++) {
      const uint32_t node = order[step];
      cycles += machine_step(ctx, &clock, node);
      if (sb->urgency[node] == IR3_URGENT_INPUT)
         last_input = cycles;
      else if (sb->urgency[node] == IR3_URGENT_KILL)
         first_kill = cycles;
      cycles += sb->timing.nodes[node].slots;
   }

   const uint32_t peak =
      search->pressure_limit == SCHED_NONE ? 0 : sched_order_pressure(sb->graph, order, NULL);
   return (struct sched_cost){
      .overflow = peak - MIN2(peak, search->pressure_limit),
      .cost = cycles + (last_input * 8 + first_kill * 4) / 8,
      .tie = last_input + first_kill,
   };
}

/* Varying fetches come first, in program order so that their repeat groups merge, then what leads
 * to the first kill. Otherwise the longest path does, if `by_height`.
 */
static const uint32_t *
priorities(const struct ir3_sched_block *sb, bool by_height)
{
   const struct sched_graph *graph = sb->graph;
   const unsigned urgency_shift = 28;
   uint32_t *priority = ralloc_array(graph, uint32_t, graph->node_count);

   for (uint32_t node = graph->node_count; node--;) {
      uint32_t urgency = sb->urgency[node];
      sched_foreach_succ (edge, graph, node)
         urgency = MAX2(urgency, priority[edge->node] >> urgency_shift);
      priority[node] = urgency << urgency_shift;
      if (by_height && urgency != IR3_URGENT_INPUT)
         priority[node] |= MIN2(graph->height[node], BITFIELD_MASK(urgency_shift));
   }
   return priority;
}

static void
plan(void *ctx, struct sched_search *engine)
{
   const struct search *search = ctx;
   const struct ir3_sched_block *sb = search->sb;
   const bool pre = search->pressure_limit != SCHED_NONE;

   sched_try_policy(engine, SCHED_POLICY_SOURCE);
   if (sched_search_done(engine))
      return;

   sched_try_advance(engine, sb->graph->source_order, priorities(sb, true), "longest-path");
   if (sb->exit > 8 && !sched_search_done(engine))
      sched_try_advance(engine, sb->graph->source_order, priorities(sb, false), "fill-gaps");
   if (sched_search_best(engine)->cost.overflow) {
      sched_try_policy(engine, SCHED_POLICY_GOODMAN_HSU);
      sched_try_policy(engine, SCHED_POLICY_MIN_PRESSURE);
   }
   if (pre ? 0 : 0)
      sched_try_beam(engine, pre ? 0 : 0);
   if (pre ? 0 : 0)
      sched_try_refine(engine, pre ? 0 : 0);

   const struct sched_shift shift = {
      .step = machine_step,
      .milestones = sb->urgency,
      .patience = MIN2(sb->exit * 4 / 4, pre ? 48 : 48),
   };
   sched_try_shift(engine, &shift);
}

static void
print_node(void *ctx, uint32_t node, FILE *out)
{
   struct ir3_instruction *instr = ((const struct search *)ctx)->sb->instrs[node];
   if (!instr) {
      fputs("(end of block)", out);
      return;
   }

   /* The stream holds on to a line until it is complete, so it can be taken back out. */
   struct log_stream *stream = mesa_log_streami();
   ir3_print_instr_stream(stream, instr);
   fputs(stream->msg, out);
   stream->pos = 0;
   mesa_log_stream_destroy(stream);
}

static void
pose(struct search *search, struct ir3_sched_block *sb, uint32_t pressure_limit)
{
   search->sb = sb;
   search->pressure_limit = pressure_limit;
   search->machine = (struct sched_machine){
      .state_size = ir3_clock_size(&sb->timing),
      .start = machine_start,
      .delay = machine_delay,
      .issue = machine_issue,
   };
   search->problem = (struct sched_problem){
      .graph = sb->graph,
      .ctx = search,
      .machine = &search->machine,
      .pressure_limit = pressure_limit,
      .cost = order_cost,
      .plan = plan,
      .print_node = print_node,
   };
}

const uint32_t *
ir3_sched_block_solve(struct sched_run *run, struct ir3_sched_block *sb, uint32_t pressure_limit,
                      uint32_t effort)
{
   struct search search;
   pose(&search, sb, pressure_limit);
   search.problem.bound.cost = sched_bound_length(sb->graph);
   search.problem.budget = (uint64_t)effort * sb->graph->node_count;
   return sched_solve(run, &search.problem).order;
}

struct sched_cost
ir3_sched_block_sketch(struct ir3_sched_block *sb, uint32_t pressure_limit, const uint32_t *base,
                       bool by_height, uint32_t *order)
{
   struct search search;
   pose(&search, sb, pressure_limit);
   sched_order_advance(&search.problem, base, priorities(sb, by_height), order);
   return order_cost(&search, order);
}
