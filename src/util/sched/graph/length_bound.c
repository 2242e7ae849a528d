/* SPDX-License-Identifier: MIT */

/* A lower bound on length. Forget the edges, and keep for each node its earliest start and the time
 * that must follow it. If nodes may also be interrupted, always running the released node with the
 * longest tail is optimal (Jackson's rule), so that schedule's length bounds every real one.
 */

#include "sched/heap.h"
#include "sched/model.h"

uint32_t
sched_bound_unit(const struct sched_graph *graph, const uint32_t *slots, uint32_t capacity)
{
   assert(capacity > 0);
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
