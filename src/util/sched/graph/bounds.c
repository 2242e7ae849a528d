/* SPDX-License-Identifier: MIT */

/* Lower bounds.
 *
 * Length: forget the edges, and keep for each node its earliest start and the time that must follow
 * it. If nodes may also be interrupted, always running the released node with the longest tail is
 * optimal (Jackson's rule), so that schedule's length bounds every real one.
 *
 * Pressure: whatever the order, a node's operands are live together just before it, and its results
 * just after.
 */

#include "util/sched/private.h"

static uint32_t
interruptible_length(const struct sched_graph *graph, const uint32_t *slots, uint32_t capacity)
{
   struct sched_heap_item *items =
      ralloc_array(NULL, struct sched_heap_item, 2 * graph->node_count);
   struct sched_heap unreleased = {items, 0}, released = {items + graph->node_count, 0};
   for (uint32_t node = 0; node < graph->node_count; node++) {
      const uint32_t need = slots ? slots[node] : graph->nodes[node].cycles;
      const uint64_t release = (uint64_t)graph->depth[node] * capacity;
      if (need)
         sched_heap_push(&unreleased, (struct sched_heap_item){release, node, need});
   }

   /* `now` counts slots, not cycles. A released node's key holds the cycles that follow it. */
   uint64_t now = 0, bound = graph->critical_path;
   while (unreleased.count || released.count) {
      if (!released.count)
         now = MAX2(now, unreleased.items[0].key);
      while (unreleased.count && unreleased.items[0].key <= now) {
         struct sched_heap_item item = sched_heap_pop(&unreleased);
         item.key =
            UINT32_MAX - sched_excess(graph->height[item.node], DIV_ROUND_UP(item.data, capacity));
         sched_heap_push(&released, item);
      }

      struct sched_heap_item *running = &released.items[0];
      const uint64_t until_release = unreleased.count ? unreleased.items[0].key - now : UINT32_MAX;
      const uint32_t span = (uint32_t)MIN2(running->data, until_release);
      now += span;
      running->data -= span;
      if (!running->data) {
         const uint64_t following = UINT32_MAX - sched_heap_pop(&released).key;
         bound = MAX2(bound, DIV_ROUND_UP(now, capacity) + following);
      }
   }
   ralloc_free(items);
   return (uint32_t)bound;
}

uint32_t
sched_bound_unit(const struct sched_graph *graph, const uint32_t *slots, uint32_t capacity)
{
   return interruptible_length(graph, slots, capacity);
}

uint32_t
sched_bound_length(const struct sched_graph *graph)
{
   return interruptible_length(graph, NULL, 1);
}

uint32_t
sched_bound_pressure(const struct sched_graph *graph)
{
   const uint32_t both = SCHED_VALUE_LIVE_IN | SCHED_VALUE_LIVE_OUT;
   uint32_t through = 0, at_exit = 0;
   for (uint32_t value = 0; value < graph->value_count; value++) {
      const struct sched_value info = graph->values[value];
      if ((info.flags & both) == both)
         through += info.size;
      else if ((info.flags & SCHED_VALUE_LIVE_OUT) && sched_list_length(graph->value_nodes, value))
         at_exit += info.size;
   }

   uint32_t bound = MAX2(graph->entry_pressure, through + at_exit);
   uint32_t *neighbour_of = rzalloc_array(NULL, uint32_t, graph->node_count);
   for (uint32_t node = 0; node < graph->node_count; node++) {
      sched_foreach_pred (edge, graph, node)
         neighbour_of[edge->node] = node + 1;
      sched_foreach_succ (edge, graph, node)
         neighbour_of[edge->node] = node + 1;

      /* A neighbour that touches the value first in one legal order precedes the node in all. */
      uint32_t before = through, after = through;
      sched_foreach_in (value, graph->node_values, node) {
         const struct sched_value info = graph->values[*value];
         if ((info.flags & both) == both)
            continue;
         const uint32_t first = graph->value_nodes.items[graph->value_nodes.start[*value]];
         const uint32_t last = graph->value_nodes.items[graph->value_nodes.start[*value + 1] - 1];
         if ((info.flags & SCHED_VALUE_LIVE_IN) || neighbour_of[first] == node + 1)
            before += info.size;
         if ((info.flags & SCHED_VALUE_LIVE_OUT) || neighbour_of[last] == node + 1)
            after += info.size;
      }
      bound = MAX3(bound, before, after);
   }
   ralloc_free(neighbour_of);
   return bound;
}
