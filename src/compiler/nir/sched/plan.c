/* SPDX-License-Identifier: MIT */

/* How a block's order is scored, and what the `best` policy tries.
 *
 * First it finds a base order that fits the registers. The source order usually does. If not, it
 * compacts a few very different orders and keeps the lowest. Then it weaves batches and pairs into
 * the base, which cannot make it overflow.
 */

#include "sched/compact.h"
#include "sched/model.h"
#include "timeline.h"

/* Registers kept back for constants on their way in, the inner values of an instruction that
 * expands to several, and imperfect colouring.
 */
#define RESERVED_REGISTERS 3
/* Pairing gains little from more candidates than this. */
#define PAIRING_WINDOW 24
/* Forward and backward compactions of one order, while they still help. */
#define MAX_COMPACTIONS 6
/* Work for each node. The steps above bound themselves well below it. */
#define BUDGET 16384

struct pressure {
   uint32_t peak;
   uint64_t excess; /* summed over the order */
};

struct planner {
   const struct nir_sched_block *block;
   const struct sched_problem *problem;
   uint32_t limit;        /* on the pressure anywhere */
   uint32_t switch_limit; /* and across a thread switch */
   uint32_t *pressure_after;
   struct pressure scored, kept;
};

/* Also fills pressure_after. */
static struct pressure
measure(struct planner *p, const uint32_t *order, uint32_t limit)
{
   const struct sched_graph *graph = p->block->graph;
   struct pressure pressure = {sched_order_pressure(graph, order, p->pressure_after), 0};
   for (uint32_t i = 0; pressure.peak > limit && i < graph->node_count; i++)
      pressure.excess += MAX2(p->pressure_after[i], limit) - limit;
   return pressure;
}

/* The peak decides whether the block fits, and the sum how much it spills if it does not. */
static uint64_t
overflow(struct pressure pressure, uint32_t limit)
{
   return (uint64_t)(MAX2(pressure.peak, limit) - limit) << 32 | MIN2(pressure.excess, UINT32_MAX);
}

static struct sched_cost
score(void *ctx, uint32_t *order)
{
   struct planner *p = ctx;
   const struct sched_graph *graph = p->block->graph;
   p->scored = measure(p, order, p->limit);

   void *mem_ctx = ralloc_context(NULL);
   struct nir_sched_timeline timeline;
   nir_sched_timeline_init(&timeline, mem_ctx, p->block);
   for (uint32_t i = 0; i < graph->node_count; i++) {
      /* Results that are still on their way hold no register yet. */
      if (nir_sched_timeline_waits(&timeline, order[i])) {
         const uint32_t live = p->pressure_after[i - 1];
         const uint32_t held = live - MIN2(live, timeline.batch_words);
         p->scored.excess += MAX2(held, p->switch_limit) - p->switch_limit;
         p->scored.peak = MAX2(p->scored.peak, held + p->limit - p->switch_limit);
      }
      nir_sched_timeline_issue(&timeline, order[i]);
   }
   ralloc_free(mem_ctx);

   const bool fallback = p->block->function->options->fallback;
   return (struct sched_cost){
      .overflow = fallback ? p->scored.peak : overflow(p->scored, p->limit),
      .cost = nir_sched_timeline_cost(&timeline),
      .tie = nir_sched_timeline_cycles(&timeline),
   };
}

static void
keep(void *ctx)
{
   struct planner *p = ctx;
   p->kept = p->scored;
}

static void
reverse(uint32_t *order, uint32_t count)
{
   for (uint32_t i = 0; i < count / 2; i++) {
      const uint32_t node = order[i];
      order[i] = order[count - 1 - i];
      order[count - 1 - i] = node;
   }
}

/* Longest path to the end first. Copies of one computation then advance in step, which is what
 * frees the values that they share.
 */
static void
order_by_height(const struct sched_graph *graph, uint32_t *order)
{
   uint32_t tallest = 0;
   uint32_t *level = rzalloc_array(NULL, uint32_t, graph->node_count);
   for (uint32_t i = graph->node_count; i-- > 0;) {
      const uint32_t node = graph->source_order[i];
      sched_foreach_succ (edge, graph, node)
         level[node] = MAX2(level[node], level[edge->node] + 1);
      tallest = MAX2(tallest, level[node]);
   }

   uint32_t *next = rzalloc_array(level, uint32_t, tallest + 2);
   for (uint32_t node = 0; node < graph->node_count; node++)
      next[tallest - level[node] + 1]++;
   for (uint32_t i = 0; i < tallest; i++)
      next[i + 1] += next[i];
   for (uint32_t i = 0; i < graph->node_count; i++) {
      const uint32_t node = graph->source_order[i];
      order[next[tallest - level[node]]++] = node;
   }
   ralloc_free(level);
}

/* Lowers `base` until it is within `goal`, or as far as it will go. */
static void
lower_pressure(struct planner *p, struct sched_search *search, uint32_t *base, uint32_t goal)
{
   const struct sched_graph *graph = p->block->graph;
   const uint32_t count = graph->node_count;
   uint64_t lowest = overflow(measure(p, base, goal), goal);
   if (lowest == 0)
      return;

   struct sched_graph *backward = sched_graph_reverse(NULL, graph);
   uint32_t *order = ralloc_array(backward, uint32_t, count);
   enum {
      SOURCE,
      TREES,
      LEVELS,
      SEED_COUNT
   };
   for (unsigned seed = 0; seed < SEED_COUNT && lowest > 0; seed++) {
      if (seed == LEVELS) {
         order_by_height(graph, order);
      } else {
         sched_order_by_policy(p->problem,
                               seed == TREES ? SCHED_POLICY_SARKAR : SCHED_POLICY_SOURCE, 0, order);
      }

      uint64_t before = UINT64_MAX;
      for (unsigned pass = 0; pass < MAX_COMPACTIONS && lowest > 0; pass++) {
         const bool sinking = pass % 2 == 0;
         if (sinking)
            reverse(order, count);
         sched_search_charge(search, sched_compact_order(sinking ? backward : graph, order));
         if (sinking)
            reverse(order, count);

         const uint64_t now = overflow(measure(p, order, goal), goal);
         if (now < lowest) {
            lowest = now;
            memcpy(base, order, count * sizeof(*base));
         }
         /* Go on while the peak falls, or the excess by a sixteenth. */
         if (now >= before - (before & UINT32_MAX) / 16)
            break;
         before = now;
      }
   }
   ralloc_free(backward);
}

static void
plan(void *ctx, struct sched_search *search)
{
   struct planner *p = ctx;
   const struct nir_sched_block *b = p->block;
   const uint32_t count = b->graph->node_count;

   sched_try_order(search, b->graph->source_order, "source");
   if (sched_search_done(search) || count < 3)
      return;

   uint32_t *base = ralloc_array(NULL, uint32_t, 2 * count), *woven = base + count;
   memcpy(base, b->graph->source_order, count * sizeof(*base));

   const bool fallback = b->function->options->fallback;
   /* Room for a full batch of results on top. */
   const uint32_t room = MIN2(4, p->switch_limit);
   lower_pressure(p, search, base, fallback ? 0 : p->switch_limit - room);
   sched_try_order(search, base, "compact");

   const struct nir_sched_weave_options options = {
      .window = PAIRING_WINDOW,
      .pair_limit = fallback ? 0 : p->switch_limit * 70 / 100,
      .lookup_limit = fallback ? 0 : p->switch_limit,
   };
   sched_search_charge(search, nir_sched_weave(b, base, options, woven));
   sched_try_order(search, woven, "weave");

   memcpy(woven, sched_search_best(search)->order, count * sizeof(*woven));
   if (nir_sched_tighten_turnaround(b, woven))
      sched_try_order(search, woven, "turnaround");
   ralloc_free(base);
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
   const uint32_t usable = target->registers - MIN2(target->registers, RESERVED_REGISTERS);
   struct planner p = {
      .block = b,
      .limit = usable + target->accumulators,
      .switch_limit = usable + MIN2(target->accumulators, RESERVED_REGISTERS - 1),
      .pressure_after = ralloc_array(b, uint32_t, b->graph->node_count),
   };
   const struct sched_problem problem = {
      .graph = b->graph,
      .ctx = &p,
      .pressure_limit = fallback ? 0 : usable,
      .cost = score,
      .bound = {.cost = nir_sched_timeline_bound(b)},
      .keep = keep,
      .plan = plan,
      .budget = (uint64_t)BUDGET * b->graph->node_count,
      .cost_work = 2,
      .print_node = print_node,
      .issue_cycles = find_issue_cycles,
   };
   p.problem = &problem;

   const uint32_t *order = sched_solve(run, &problem).order;
   target->peak_pressure = MAX2(target->peak_pressure, p.kept.peak);
   target->excess += p.kept.excess;
   return order;
}
