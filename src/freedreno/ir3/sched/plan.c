/* SPDX-License-Identifier: MIT */

/* The timing model as the engine's machine, what an order is charged, and where the search spends
 * its effort.
 */

#include "lister.h"
#include "regs.h"

/* Failed moves allowed for each cycle over the bound. A brisk search makes moves only after
 * allocation, and only where that lost something. Twice as many gain 0.1%.
 */
#define PATIENCE 4

struct search {
   struct ir3_sched_block *sb;
   enum ir3_sched_effort effort;
   uint32_t length_bound;
   uint32_t limit; /* SCHED_NONE after allocation */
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

static struct ir3_sched_length
length_of(const struct ir3_sched_block *sb, const uint32_t *order, uint64_t *urgency)
{
   uint64_t cycles = 0, memory = 0, last_input = 0, first_kill = 0;
   struct ir3_sched_clock clock;

   ir3_sched_clock_start(&sb->timing, &clock);
   for (uint32_t step = 0; step <= sb->exit; step++) {
      const uint32_t node = order[step];
      const struct ir3_sched_wait wait = ir3_sched_clock_step(&sb->timing, &clock, node);
      cycles += lost_cycles(sb, node, wait);
      memory += node == sb->exit ? 0 : wait.sy_stall;
      if (sb->urgency[node] == IR3_URGENT_INPUT)
         last_input = cycles;
      else if (sb->urgency[node] == IR3_URGENT_KILL)
         first_kill = cycles;
      cycles += sb->timing.nodes[node].slots;
   }

   *urgency = urgency_cost(last_input, first_kill);
   const uint64_t issue = sb->graph->total_cycles;
   return (struct ir3_sched_length){
      cycles, {.issue = issue, .stalls = cycles - issue - memory, .memory = memory}};
}

/* No step of the plan adds pressure over the limit, so there is no overflow to count. */
static struct sched_cost
order_cost(const void *ctx, const uint32_t *order)
{
   uint64_t urgency;
   const uint64_t cycles = length_of(((const struct search *)ctx)->sb, order, &urgency).cycles;
   return (struct sched_cost){.cost = cycles + urgency, .tie = urgency};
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

static void
try_list(struct sched_search *engine, struct ir3_sched_lister *lister,
         void (*list)(struct ir3_sched_lister *, const uint32_t *, uint32_t *), uint32_t *order,
         const char *name)
{
   lister->engine.work = 0;
   list(lister, sched_search_best(engine)->order, order);
   sched_try_order(engine, order, name);
   sched_search_charge(engine, lister->engine.work);
}

/* After allocation, more search would only repeat the first pass's unless something was lost. */
static bool
is_done(const struct search *search, const struct sched_search *engine)
{
   return sched_search_done(engine) || (sched_search_best(engine)->cost.cost <= search->forecast);
}

static void
plan(void *ctx, struct sched_search *engine)
{
   const struct search *search = ctx;
   struct ir3_sched_block *sb = search->sb;
   const bool allocated = search->limit == SCHED_NONE;

   sched_try_order(engine, sb->graph->source_order, "source");
   if (search->effort == IR3_EFFORT_NONE || sched_search_done(engine))
      return;

   /* A preamble is long and wide, so racing down its longest path only crowds the registers. */
   if (search->effort == IR3_EFFORT_PREAMBLE) {
      if (!allocated || !is_done(search, engine))
         sched_try_advance(engine, sb->graph->source_order, allocated ? sb->graph->height : NULL,
                           "fill-gaps");
      return;
   }

   struct ir3_sched_lister *lister = ir3_sched_lister_of(sb, search->limit);
   uint32_t *order = ralloc_array(sb, uint32_t, sb->graph->node_count);
   if (!sb->sketched)
      try_list(engine, lister, ir3_sched_list_early, order, "urgent-first");
   if (!is_done(search, engine))
      try_list(engine, lister, ir3_sched_list_late, order, "latest");
   if (!is_done(search, engine) && (sb->has_urgent || !allocated))
      try_list(engine, lister, ir3_sched_list_unhurried, order, "longest-path");

   if (!is_done(search, engine) && (search->effort == IR3_EFFORT_THOROUGH || allocated))
      sched_try_shift(engine, &(struct sched_shift){sb->urgency, search->length_bound, PATIENCE});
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
   if (instr && search->limit != SCHED_NONE && instr->serialno > search->sb->last_original)
      fputs(" (clone)", out);
}

static void
allocated_pressures(void *ctx, const uint32_t *order, uint32_t *after)
{
   ir3_sched_regs_pressures(((const struct search *)ctx)->sb, order, after);
}

struct sched_result
ir3_sched_block_solve(struct sched_run *run, struct ir3_sched_block *sb, uint32_t pressure_limit,
                      enum ir3_sched_effort effort, uint32_t forecast)
{
   struct search search = {sb, effort, sched_bound_length(sb->graph), pressure_limit, forecast};
   const struct sched_machine machine = machine_of(sb);
   const struct sched_problem problem = {
      .graph = sb->graph,
      .ctx = &search,
      .machine = &machine,
      .pressure_limit = pressure_limit,
      .cost = order_cost,
      .bound = {.cost = search.length_bound + urgency_bound(sb)},
      .plan = plan,
      .print_node = print_node,
      .pressures = pressure_limit == SCHED_NONE ? allocated_pressures : NULL,
   };
   return sched_solve(run, &problem);
}

struct ir3_sched_length
ir3_sched_block_bound(const struct ir3_sched_block *sb)
{
   return (struct ir3_sched_length){sched_bound_length(sb->graph) + urgency_bound(sb),
                                    {sb->graph->total_cycles}};
}

struct ir3_sched_length
ir3_sched_block_length(const struct ir3_sched_block *sb, const uint32_t *order)
{
   uint64_t urgency;
   struct ir3_sched_length length = length_of(sb, order, &urgency);
   length.cycles += urgency;
   length.work.stalls += urgency;
   /* Mesa's latencies for these stages are in slots of double size, which take two cycles. */
   const unsigned stage = sb->block->shader->type;
   if (stage == MESA_SHADER_FRAGMENT || stage == MESA_SHADER_COMPUTE)
      length.work.memory *= 2;
   return length;
}
