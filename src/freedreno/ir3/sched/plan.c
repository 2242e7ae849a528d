/* SPDX-License-Identifier: MIT */

/* The timing model as the engine's machine, what an order is charged, and where the search spends
 * its effort.
 */

#include "block.h"
#include "regs.h"

/* A bound on compile time: in a long shader only the start of each block gets the full budget. */
#define BRISK_WORK_PER_NODE 16
#define BRISK_FULL_NODES    64

/* Failed moves allowed for each cycle over the bound. A brisk search makes moves only after
 * allocation, where the model is exact and nothing can undo them. With 4, a630 is 0.2% slower; with
 * 8, a530 gains 0.05% for 8% more of the back end's time.
 */
#define PATIENCE           8
#define EARLY_GPU_PATIENCE 4

struct search {
   struct ir3_sched_block *sb;
   enum ir3_sched_effort effort;
   uint32_t length_bound;
   bool allocated;
   uint32_t forecast;
};

static uint32_t
lost_cycles(const struct ir3_sched_block *sb, uint32_t node, struct ir3_sched_wait wait)
{
   return node == sb->exit ? wait.nops + (wait.ss_stall + wait.sy_stall) / IR3_CARRIED_STALL_DIVISOR
                           : ir3_sched_wait_cycles(wait);
}

static void
machine_start(void *ctx, void *state)
{
   ir3_sched_clock_start(&((const struct ir3_sched_block *)ctx)->timing, state);
}

static uint32_t
machine_delay(void *ctx, const void *state, uint32_t node)
{
   const struct ir3_sched_block *sb = ctx;
   return lost_cycles(sb, node, ir3_sched_clock_wait(&sb->timing, state, node));
}

static uint32_t
machine_issue(void *ctx, void *state, uint32_t node)
{
   const struct ir3_sched_block *sb = ctx;
   return lost_cycles(sb, node, ir3_sched_clock_step(&sb->timing, state, node));
}

static struct sched_machine
machine_of(struct ir3_sched_block *sb)
{
   return (struct sched_machine){sb, ir3_sched_clock_size(&sb->timing), machine_start,
                                 machine_delay, machine_issue};
}

/* Three quarters of each cycle before the last varying fetch count again, and half of each before
 * the first kill. */
static uint64_t
urgency_cost(uint64_t last_input, uint64_t first_kill)
{
   return last_input * 3 / 4 + first_kill / 2;
}

static struct sched_cost
order_cost(const void *ctx, const uint32_t *order)
{
   struct ir3_sched_block *sb = ((const struct search *)ctx)->sb;
   uint64_t cycles = 0, last_input = 0, first_kill = 0;
   struct ir3_sched_clock clock;

   ir3_sched_clock_start(&sb->timing, &clock);
   for (uint32_t step = 0; step <= sb->exit; step++) {
      const uint32_t node = order[step];
      cycles += machine_issue(sb, &clock, node);
      if (sb->urgency[node] == IR3_URGENT_INPUT)
         last_input = cycles;
      else if (sb->urgency[node] == IR3_URGENT_KILL)
         first_kill = cycles;
      cycles += sb->timing.nodes[node].slots;
   }

   /* No step of the plan adds pressure over the limit, so there is no overflow to count. */
   const uint64_t urgency = urgency_cost(last_input, first_kill);
   return (struct sched_cost){.cost = cycles + urgency, .tie = urgency};
}

static struct ir3_sched_length
length_of(struct sched_cost cost)
{
   return (struct ir3_sched_length){cost.cost - cost.tie, cost.cost};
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
   if (sb->has_urgent)
      return sched_urgent_first(sb->graph, sb->urgency, by_height);
   return by_height ? sb->graph->height : NULL;
}

static void
plan(void *ctx, struct sched_search *engine)
{
   const struct search *search = ctx;
   const struct ir3_sched_block *sb = search->sb;
   const uint32_t *source = sb->graph->source_order;
   const bool allocated = search->allocated;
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

   /* If allocation lost nothing, a long block would only repeat the first pass's search. */
   if (sb->exit > BRISK_FULL_NODES && sched_search_best(engine)->cost.cost <= search->forecast)
      return;
   /* The rest of the compiler takes less time before a6xx, so a search weighs more there. */
   const bool early_gpu = sb->block->shader->compiler->gen < 6;
   const struct sched_shift shift = {
      .milestones = sb->urgency,
      .bound = search->length_bound,
      .patience = early_gpu ? EARLY_GPU_PATIENCE : PATIENCE,
   };

   if (thorough || (search->effort == IR3_EFFORT_BRISK && allocated))
      sched_try_shift(engine, &shift);
}

static void
print_node(void *ctx, uint32_t node, FILE *out)
{
   const struct search *search = ctx;
   struct ir3_instruction *instr = search->sb->instrs[node];

   if (instr)
      ir3_sched_print(out, instr);
   else
      fputs("(end of block)", out);
   if (instr && !search->allocated && instr->serialno > search->sb->last_original)
      fputs(" (clone)", out);
}

static void
allocated_pressures(void *ctx, const uint32_t *order, uint32_t *after)
{
   ir3_sched_regs_pressures(((const struct search *)ctx)->sb, order, after);
}

struct ir3_sched_solution
ir3_sched_block_solve(struct sched_run *run, struct ir3_sched_block *sb, uint32_t pressure_limit,
                      enum ir3_sched_effort effort, uint32_t forecast)
{
   struct search search = {sb, effort, sched_bound_length(sb->graph), pressure_limit == SCHED_NONE,
                           forecast};
   const struct sched_machine machine = machine_of(sb);
   const uint64_t nodes = sb->graph->node_count;
   const uint64_t full = effort == IR3_EFFORT_THOROUGH ? nodes : MIN2(nodes, BRISK_FULL_NODES);
   const struct sched_problem problem = {
      .graph = sb->graph,
      .ctx = &search,
      .machine = &machine,
      .pressure_limit = pressure_limit,
      .cost = order_cost,
      .bound = {.cost = search.length_bound + urgency_bound(sb)},
      .plan = plan,
      .budget = full * SCHED_DEFAULT_BUDGET + (nodes - full) * BRISK_WORK_PER_NODE,
      .print_node = print_node,
      .pressures = search.allocated ? allocated_pressures : NULL,
   };
   const struct sched_result result = sched_solve(run, &problem);
   return (struct ir3_sched_solution){result.order, length_of(result.cost), search.length_bound};
}

struct ir3_sched_length
ir3_sched_block_bound(const struct ir3_sched_block *sb)
{
   const uint32_t cycles = sched_bound_length(sb->graph);
   return (struct ir3_sched_length){cycles, cycles + urgency_bound(sb)};
}

struct ir3_sched_length
ir3_sched_block_sketch(struct ir3_sched_block *sb, uint32_t pressure_limit, const uint32_t *base,
                       bool by_height, uint32_t *order)
{
   const struct sched_machine machine = machine_of(sb);
   struct sched_lister lister = {sb, sb->graph, &machine, pressure_limit};
   sched_advance(&lister, base, urgent_first(sb, by_height), order);
   ralloc_free(lister.forward);
   return length_of(order_cost(&(struct search){sb}, order));
}
