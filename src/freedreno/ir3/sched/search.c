/* SPDX-License-Identifier: MIT */

/* The timing model as the engine's machine, what an order is charged, and where the search spends
 * its effort.
 */

#include "block.h"
#include "regs.h"

#include "sched/improve.h"
#include "sched/model.h"
#include "util/ralloc.h"

/* In a long shader only the start of each block gets the full allowance. */
#define WORK_PER_NODE       256
#define BRISK_WORK_PER_NODE 16
#define BRISK_FULL_NODES    64

/* List scheduling rarely misses the best order of this few instructions. */
#define TINY_BLOCK 8

/* Failed moves allowed for each cycle over the bound. A brisk search makes moves only after
 * allocation, where the model is exact and nothing can undo them.
 */
#define THOROUGH_PATIENCE  16
#define BRISK_PATIENCE     8
#define EARLY_GPU_PATIENCE 4

/* A successor has its own work to put in front of a wait, so the exit pays only part of a stall. */
#define EXIT_STALL_DIVISOR 4

/* A lookup needs adjacent registers. In a nearly full file the allocator has to move values to
 * find them, and waits for any that are in flight, so a block of lookups leaves this part unused.
 */
#define FRAGMENTATION_DIVISOR 8

struct search {
   struct ir3_sched_block *sb;
   enum ir3_effort effort;
   uint32_t length_bound;
   struct sched_machine machine;
   struct sched_problem problem;
};

static uint32_t
lost_cycles(const struct ir3_sched_block *sb, uint32_t node, struct ir3_wait wait)
{
   return node == sb->exit ? wait.nops + (wait.ss_stall + wait.sy_stall) / EXIT_STALL_DIVISOR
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

/* Each cycle before the last varying fetch counts again, and half of each before the first kill. */
static uint64_t
urgency_cost(uint64_t last_input, uint64_t first_kill)
{
   return last_input + first_kill / 2;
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

   /* No step of the plan adds pressure over the limit, so there is no overflow to count. */
   return (struct sched_cost){
      .cost = cycles + urgency_cost(last_input, first_kill),
      .tie = last_input + first_kill,
   };
}

static uint64_t
urgency_bound(const struct ir3_sched_block *sb)
{
   uint32_t input_slots = 0, longest_input = 0, last_input = 0, first_kill = 0;

   for (uint32_t node = 0; sb->has_urgent && node < sb->exit; node++) {
      if (sb->urgency[node] == IR3_URGENT_INPUT) {
         input_slots += sb->timing.nodes[node].slots;
         longest_input = MAX2(longest_input, sb->timing.nodes[node].slots);
         last_input = MAX2(last_input, sb->graph->depth[node]);
      } else if (sb->urgency[node] == IR3_URGENT_KILL) {
         first_kill = MAX2(input_slots, sb->graph->depth[node]);
      }
   }
   return urgency_cost(MAX2(last_input, input_slots - longest_input), first_kill);
}

/* Varying fetches come first, then what leads to the first kill, then the longest path if
 * `by_height`. NULL stands for program order, which also breaks ties.
 */
static const uint32_t *
urgent_first(const struct ir3_sched_block *sb, bool by_height)
{
   const struct sched_graph *graph = sb->graph;
   if (!sb->has_urgent)
      return by_height ? graph->height : NULL;

   const unsigned urgency_shift = 28;
   uint32_t *priority = ralloc_array(graph, uint32_t, graph->node_count);
   for (uint32_t step = graph->node_count; step--;) {
      const uint32_t node = graph->source_order[step];
      uint32_t urgency = sb->urgency[node];
      sched_foreach_succ (edge, graph, node)
         urgency = MAX2(urgency, priority[edge->node] >> urgency_shift);
      priority[node] = urgency << urgency_shift;
      if (by_height)
         priority[node] |= MIN2(graph->height[node], BITFIELD_MASK(urgency_shift));
   }
   return priority;
}

static void
plan(void *ctx, struct sched_search *engine)
{
   const struct search *search = ctx;
   const struct ir3_sched_block *sb = search->sb;
   const uint32_t *source = sb->graph->source_order;
   const bool allocated = search->problem.pressure_limit == SCHED_NONE;
   const bool thorough = search->effort == IR3_EFFORT_THOROUGH;

   sched_try_order(engine, source, "source");

   /* A preamble is long and wide, so racing down its longest path only crowds the registers. */
   if (search->effort == IR3_EFFORT_PREAMBLE && !allocated) {
      sched_try_advance(engine, source, NULL, "fill-gaps");
      return;
   }

   if (sb->has_urgent && !sched_search_done(engine))
      sched_try_advance(engine, source, urgent_first(sb, true), "urgent-first");
   sched_try_advance(engine, source, sb->graph->height, "longest-path");

   /* The rest of the compiler takes less time before a6xx, so a search weighs more there. */
   const bool early_gpu = sb->block->shader->compiler->gen < 6;
   const struct sched_shift shift = {
      .step = machine_step,
      .milestones = sb->urgency,
      .bound = search->length_bound,
      .patience = early_gpu  ? EARLY_GPU_PATIENCE
                  : thorough ? THOROUGH_PATIENCE
                             : BRISK_PATIENCE,
   };
   if (thorough || (search->effort == IR3_EFFORT_BRISK && allocated && sb->exit > TINY_BLOCK))
      sched_try_shift(engine, &shift);
}

static void
print_node(void *ctx, uint32_t node, FILE *out)
{
   struct ir3_instruction *instr = ((const struct search *)ctx)->sb->instrs[node];
   if (instr)
      ir3_sched_print(out, instr);
   else
      fputs("(end of block)", out);
}

static void
allocated_pressures(void *ctx, const uint32_t *order, uint32_t *after)
{
   ir3_regs_pressures(((const struct search *)ctx)->sb, order, after);
}

static void
pose(struct search *search, struct ir3_sched_block *sb, uint32_t pressure_limit)
{
   if (sb->vector_lookups > 1)
      pressure_limit -= pressure_limit / FRAGMENTATION_DIVISOR;

   search->sb = sb;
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
      .pressures = pressure_limit == SCHED_NONE ? allocated_pressures : NULL,
      .cost = order_cost,
      .plan = plan,
      .print_node = print_node,
   };
}

const uint32_t *
ir3_sched_block_solve(struct sched_run *run, struct ir3_sched_block *sb, uint32_t pressure_limit,
                      enum ir3_effort effort)
{
   struct search search = {.effort = effort, .length_bound = sched_bound_length(sb->graph)};
   pose(&search, sb, pressure_limit);
   search.problem.bound.cost = search.length_bound + urgency_bound(sb);

   const uint64_t nodes = sb->graph->node_count;
   const uint64_t full = effort == IR3_EFFORT_THOROUGH ? nodes : MIN2(nodes, BRISK_FULL_NODES);
   search.problem.budget = full * WORK_PER_NODE + (nodes - full) * BRISK_WORK_PER_NODE;
   return sched_solve(run, &search.problem).order;
}

uint64_t
ir3_sched_block_bound(const struct ir3_sched_block *sb)
{
   return sched_bound_length(sb->graph) + urgency_bound(sb);
}

uint64_t
ir3_sched_block_sketch(struct ir3_sched_block *sb, uint32_t pressure_limit, const uint32_t *base,
                       bool by_height, uint32_t *order)
{
   struct search search;
   pose(&search, sb, pressure_limit);
   sched_order_advance(&search.problem, base, urgent_first(sb, by_height), order);
   return order_cost(&search, order).cost;
}
