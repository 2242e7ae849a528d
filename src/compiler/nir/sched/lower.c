/* SPDX-License-Identifier: MIT */

/* Finds an order of low pressure, for a block whose source order is short of room.
 *
 * No local step turns one broad arrangement of a block into another, so it compacts three very
 * different orders and takes the lowest. Slides then wear down that one's peaks.
 */

#include "sched/pressure.h"
#include "block.h"

/* Forward and backward passes over one order, while they still help. */
#define MAX_COMPACTIONS 6
#define MAX_SLIDES      16
/* Slides stop after this many passes in a row that gain little. */
#define SLIDE_PATIENCE 4
/* They press on this many levels below the peak, and seldom take more off it. */
#define SLIDE_DEPTH 8

struct lowering {
   const struct sched_graph *graph, *backward;
   uint32_t goal;
   uint32_t *order, *pressure_after;
   uint32_t *best;
   uint64_t lowest;
   uint64_t work;
};

struct nir_sched_pressure
nir_sched_measure(const struct sched_graph *graph, const uint32_t *order, uint32_t limit,
                  uint32_t *pressure_after)
{
   struct nir_sched_pressure pressure = {sched_order_pressure(graph, order, pressure_after), 0};
   for (uint32_t i = 0; pressure.peak > limit && i < graph->node_count; i++)
      pressure.excess += MAX2(pressure_after[i], limit) - limit;
   return pressure;
}

/* Returns the order's overflow. */
static uint64_t
offer(struct lowering *l, const uint32_t *order)
{
   const uint64_t overflow =
      nir_sched_overflow(nir_sched_measure(l->graph, order, l->goal, l->pressure_after), l->goal);
   if (overflow < l->lowest) {
      l->lowest = overflow;
      memmove(l->best, order, l->graph->node_count * sizeof(*order));
   }
   return overflow;
}

static uint32_t
lowest_peak(const struct lowering *l)
{
   return l->goal + (uint32_t)(l->lowest >> 32);
}

/* A lower peak, or a sixteenth less excess. */
static bool
is_progress(uint64_t before, uint64_t after)
{
   return after < before - (before & UINT32_MAX) / 16;
}

static void
reverse_if(struct lowering *l, bool backward)
{
   const uint32_t count = l->graph->node_count;
   for (uint32_t i = 0; backward && i < count / 2; i++) {
      const uint32_t node = l->order[i];
      l->order[i] = l->order[count - 1 - i];
      l->order[count - 1 - i] = node;
   }
}

static void
compact(struct lowering *l)
{
   uint64_t before = UINT64_MAX;
   for (unsigned pass = 0; pass < MAX_COMPACTIONS && l->lowest > 0; pass++) {
      const bool backward = pass % 2 == 0;
      reverse_if(l, backward);
      l->work += sched_compact_order(backward ? l->backward : l->graph, l->order);
      reverse_if(l, backward);

      const uint64_t after = offer(l, l->order);
      if (!is_progress(before, after))
         break;
      before = after;
   }
}

static void
slide(struct lowering *l, uint32_t enough)
{
   memcpy(l->order, l->best, l->graph->node_count * sizeof(*l->order));
   unsigned idle = 0;
   for (unsigned pass = 0; pass < MAX_SLIDES && idle < SLIDE_PATIENCE; pass++) {
      const uint64_t before = l->lowest;
      const uint32_t peak = lowest_peak(l);
      if (before == 0 || peak <= enough)
         break;

      const bool backward = pass % 2 == 1;
      reverse_if(l, backward);
      l->work += sched_slide_order(backward ? l->backward : l->graph, l->order,
                                   peak - MIN2(peak, SLIDE_DEPTH), pass);
      reverse_if(l, backward);
      idle = is_progress(before, offer(l, l->order)) ? 0 : idle + 1;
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

uint64_t
nir_sched_lower_pressure(const struct sched_problem *problem,
                         struct nir_sched_lower_options options, uint32_t *order, uint32_t *peak)
{
   const struct sched_graph *graph = problem->graph;
   const size_t size = graph->node_count * sizeof(*order);
   memcpy(order, graph->source_order, size);
   *peak = sched_order_pressure(graph, order, NULL);
   if (*peak <= options.goal)
      return 0;

   const uint32_t floor = sched_bound_pressure(graph);
   if (floor >= options.useless)
      return graph->node_count;

   struct sched_graph *backward = sched_graph_reverse(NULL, graph);
   struct lowering l = {
      .graph = graph,
      .backward = backward,
      /* In a block that will spill, the pressure below the peak matters too. */
      .goal = floor <= options.enough ? MAX2(options.goal, floor) : options.goal,
      .order = ralloc_memdup(backward, order, size),
      .pressure_after = ralloc_size(backward, size),
      .best = order,
      .lowest = UINT64_MAX,
   };
   offer(&l, order);
   compact(&l);
   if (l.lowest > 0) {
      order_by_height(graph, l.order);
      compact(&l);
   }
   if (l.lowest > 0) {
      struct sched_lister lister = {backward, graph};
      sched_list_by_policy(&lister, SCHED_POLICY_SARKAR, l.order, NULL);
      compact(&l);
   }
   if (lowest_peak(&l) < (uint64_t)options.useless + SLIDE_DEPTH)
      slide(&l, options.enough);

   *peak = sched_order_pressure(graph, order, NULL);
   ralloc_free(backward);
   return l.work;
}
