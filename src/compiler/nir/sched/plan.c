/* SPDX-License-Identifier: MIT */

/* How a block's order is latest, and what the `best` policy tries.
 *
 * First it finds a base order that fits the registers. The source order usually does. Then it
 * clusters lookups and pairs arithmetic as far as the base allows, which cannot make it overflow.
 */

#include "sched/model.h"
#include "sched/pressure.h"
#include "sched/sort.h"
#include "timeline.h"

/* Registers kept back for constants on their way in, the inner values of an instruction that
 * expands to several, and imperfect colouring. With one, shaders are up to 6% longer.
 */
#define RESERVED_REGISTERS 3
/* Of the limit. A base order, and small gains, leave room for batches and uniforms. With no room,
 * shaders are up to 11% longer.
 */
#define ROOMY_PERCENT 85
/* What pairing may add to a higher base order. With none, shaders are up to 14% longer. */
#define PAIRING_ROOM 4
/* The candidates for pairing. With 32, v3d42 is 0.1% slower. */
#define PAIRING_WINDOW 24
/* The later scheduler wins back most of the timeline's cycles. 2 to 8 measure the same. */
#define CYCLES_PER_OVERHEAD 4

/* What an order comes to on the timeline. */
struct outcome {
   uint32_t peak;
   uint64_t excess;   /* over the limit, summed over the order */
   uint32_t overtime; /* under the lock, beyond what is tolerated */
   uint64_t overhead;
   uint32_t cycles;
   uint32_t batches;
};

struct planner {
   const struct nir_sched_block *block;
   uint32_t limit;        /* on the pressure anywhere */
   uint32_t switch_limit; /* and across a thread switch */
   uint32_t base_peak;
   struct nir_sched_critical_section section;
   uint32_t *pressure_after;
   struct outcome latest, kept;
   bool trying_base;
};

static void
count_pressure(struct planner *p, uint32_t pressure)
{
   p->latest.peak = MAX2(p->latest.peak, pressure);
   p->latest.excess += sched_excess(pressure, p->limit);
}

/* The results of lookups take no register until they arrive, together, after a thread switch. */
static uint32_t
held(const struct nir_sched_timeline *timeline, uint32_t live)
{
   return sched_excess(live, timeline->batch_words);
}

static void
count_switch(struct planner *p, const struct nir_sched_timeline *timeline, uint32_t live)
{
   assert(p->switch_limit <= p->limit);
   count_pressure(p, MAX2(live, held(timeline, live) + p->limit - p->switch_limit));
}

static uint64_t
weighted_cycles(const struct outcome *outcome)
{
   return CYCLES_PER_OVERHEAD * outcome->overhead + outcome->cycles;
}

/* The base order pairs nothing, and puts no work between a lookup and its use. In a fragment shader
 * the lock decides, and with accumulators the read ports limit pairing in any order.
 */
static bool
is_false_economy(const struct planner *p)
{
   return p->trying_base && !p->block->function->fragment &&
          !p->block->function->target->accumulators && p->latest.excess >= p->kept.excess &&
          p->latest.overhead < p->kept.overhead &&
          weighted_cycles(&p->latest) > weighted_cycles(&p->kept);
}

static bool
simulate(void *ctx, uint32_t *order)
{
   struct planner *p = ctx;
   const struct sched_graph *graph = p->block->graph;
   sched_order_pressure(graph, order, p->pressure_after);
   p->latest = (struct outcome){.peak = graph->entry_pressure};

   void *mem_ctx = ralloc_context(NULL);
   struct nir_sched_timeline timeline;
   nir_sched_timeline_init(&timeline, mem_ctx, p->block);
   for (uint32_t i = 0; i < graph->node_count; i++) {
      if (nir_sched_timeline_waits(&timeline, order[i])) {
         assert(i > 0); /* no batch is open on entry */
         count_switch(p, &timeline, p->pressure_after[i - 1]);
      }
      nir_sched_timeline_issue(&timeline, order[i]);
      count_pressure(p, held(&timeline, p->pressure_after[i]));
   }
   if (timeline.batch_lookups)
      count_switch(p, &timeline, p->pressure_after[graph->node_count - 1]);
   p->latest.overtime = sched_excess(nir_sched_timeline_tail(&timeline), p->section.tolerated);
   p->latest.overhead = nir_sched_timeline_cost(&timeline);
   p->latest.cycles = nir_sched_timeline_cycles(&timeline);
   p->latest.batches = nir_sched_timeline_batches(&timeline);
   ralloc_free(mem_ctx);
   return !is_false_economy(p);
}

static struct sched_cost
score(const void *ctx, UNUSED const uint32_t *order)
{
   const struct planner *p = ctx;
   const bool fallback = p->block->function->options->fallback;
   return (struct sched_cost){
      .overflow =
         fallback ? p->latest.peak : sched_overflow(p->latest.peak, p->latest.excess, p->limit),
      .cost = p->latest.overhead + (uint64_t)NIR_SCHED_LOCK_COST * p->latest.overtime,
      .tie = p->latest.cycles,
   };
}

static void
keep(void *ctx)
{
   struct planner *p = ctx;
   p->kept = p->latest;
}

/* Longest path to the end first. Copies of one computation then advance in step, which is what
 * frees the values that they share.
 */
static void
order_by_level(void *ctx, uint32_t *order)
{
   const struct sched_graph *graph = ctx;
   uint32_t *level = ralloc_array(NULL, uint32_t, graph->node_count);
   for (uint32_t node = graph->node_count; node-- > 0;) {
      level[node] = graph->node_count;
      sched_foreach_succ (edge, graph, node)
         level[node] = MIN2(level[node], level[edge->node] - 1);
   }
   sched_sort_indices(order, graph->node_count, level);
   ralloc_free(level);
}

/* Lowers a source order that is short of room under `limit`. Returns the work done. */
static uint64_t
find_base(struct sched_lowest *base, uint32_t limit, uint32_t useless)
{
   static const struct sched_start starts[] = {
      {SCHED_POLICY_SOURCE},
      {.make = order_by_level},
      {SCHED_POLICY_SARKAR},
   };
   const uint32_t goal = limit * ROOMY_PERCENT / 100;
   if (base->peak <= goal)
      return 0;

   base->ctx = (void *)base->graph;
   base->compacts = true;
   base->weighs_excess = true;
   const uint64_t work = sched_lower(base, starts, ARRAY_SIZE(starts), goal);
   const bool hopeless = base->peak >= (uint64_t)useless + SCHED_SLIDE_DEPTH;
   return work + (hopeless ? 0 : sched_lower_by_slides(base, goal, limit));
}

static void
plan(void *ctx, struct sched_search *search)
{
   struct planner *p = ctx;
   const struct nir_sched_block *b = p->block;
   const struct nir_sched_target *target = b->function->target;
   const uint32_t count = b->graph->node_count;
   const uint32_t useless = target->useless_pressure ? target->useless_pressure : UINT32_MAX;

   if (count < 3 || target->peak_pressure >= useless)
      return;

   uint32_t *order = ralloc_array(b, uint32_t, count);
   const uint32_t limit = b->function->options->fallback ? 0 : p->switch_limit;
   struct sched_lowest base = sched_lowest_create(b->graph);
   sched_search_charge(search, find_base(&base, limit, useless));
   p->base_peak = base.peak;
   if (base.peak >= useless) {
      sched_try_order(search, base.order, "compact");
      return;
   }

   const uint32_t roomy = limit * ROOMY_PERCENT / 100;
   struct nir_sched_cluster_options options = {
      .window = PAIRING_WINDOW,
      .pair_limit = MIN2(limit, MAX2(base.peak + PAIRING_ROOM, roomy)),
      .stream_limit = roomy,
      .lookup_limit = limit,
   };
   sched_search_charge(search, nir_sched_cluster(b, base.order, options, order));
   /* The first order to meet the bound ends the search, and the bound does not count cycles. */
   sched_try_order(search, order, "cluster");
   p->trying_base = !b->function->options->fallback;
   sched_try_order(search, base.order, "compact");
   p->trying_base = false;
   if (sched_search_done(search))
      return;

   if (p->kept.overtime) {
      sched_sort(base.order, count, p->section.member);
      options.held = p->section.member;
      sched_search_charge(search, nir_sched_cluster(b, base.order, options, order));
      sched_try_order(search, order, "late-lock");
   }

   memcpy(order, sched_search_best(search)->order, count * sizeof(*order));
   if (nir_sched_reuse_addresses(b, order))
      sched_try_order(search, order, "address-reuse");
}

static void
print_node(void *ctx, uint32_t n, FILE *out)
{
   const struct nir_sched_block *b = ((const struct planner *)ctx)->block;
   if (b->nodes[n].count == 0)
      fputs("(outputs change hands)", out);
   for (uint32_t m = 0; m < b->nodes[n].count; m++) {
      fputs(m ? "; " : "", out);
      nir_print_instr(b->members[b->nodes[n].first + m], out);
   }
}

static void
find_issue_cycles(void *ctx, const uint32_t *order, uint32_t *cycle)
{
   const struct nir_sched_block *b = ((const struct planner *)ctx)->block;
   void *mem_ctx = ralloc_context(NULL);
   struct nir_sched_timeline timeline;
   nir_sched_timeline_init(&timeline, mem_ctx, b);
   for (uint32_t i = 0; i < b->graph->node_count; i++) {
      nir_sched_timeline_issue(&timeline, order[i]);
      cycle[order[i]] = timeline.now;
   }
   ralloc_free(mem_ctx);
}

const uint32_t *
nir_sched_choose_order(const struct nir_sched_block *b, struct sched_run *run)
{
   struct nir_sched_target *target = b->function->target;
   const bool fallback = b->function->options->fallback;
   const uint32_t usable = sched_excess(target->registers, RESERVED_REGISTERS);
   struct planner p = {
      .block = b,
      .limit = usable + target->accumulators,
      .switch_limit = usable + MIN2(target->accumulators, RESERVED_REGISTERS - 1),
      .base_peak = UINT32_MAX,
      .section = nir_sched_find_critical_section(b),
      .pressure_after = ralloc_array(b, uint32_t, b->graph->node_count),
   };
   const struct sched_problem problem = {
      .graph = b->graph,
      .ctx = &p,
      .pressure_limit = fallback ? 0 : usable,
      .realize = simulate,
      .cost = score,
      .bound = {.cost = nir_sched_timeline_bound(b)},
      .keep = keep,
      .plan = plan,
      .budget = UINT64_MAX, /* the plan has a fixed number of linear steps */
      .cost_work = 2,
      .print_node = print_node,
      .issue_cycles = find_issue_cycles,
   };

   const uint32_t *order = sched_solve(run, &problem).order;
   target->peak_pressure = MAX2(target->peak_pressure, p.kept.peak);
   target->base_pressure = MAX2(target->base_pressure, MIN2(p.base_peak, p.kept.peak));
   target->excess += p.kept.excess;
   if (p.kept.batches) {
      const uint64_t runs = sched_loop_weight(b->function->blocks[b->block->index].loop_depth);
      target->batches += runs * p.kept.batches;
      target->fewest_double_batches += runs * nir_sched_fewest_batches(b, 2 * target->batch_words);
   }
   return order;
}
