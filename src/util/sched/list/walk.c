/* SPDX-License-Identifier: MIT */

/* Thousands of nodes can be ready at once, so only a window of them is on show and the rest wait in
 * a heap. The window always holds the ready node of the lowest rank, and the one released last,
 * which is the likeliest to free a register.
 */

#include "walk.h"

struct sched_walk *
sched_lister_walk(struct sched_lister *lister, bool backward)
{
   struct sched_walk **made = backward ? &lister->backward : &lister->forward;
   if (*made)
      return *made;

   const uint32_t count = lister->graph->node_count;
   struct sched_walk *walk = *made = ralloc(lister->mem_ctx, struct sched_walk);
   walk->graph = backward ? sched_graph_reverse(walk, lister->graph) : lister->graph;
   walk->machine = backward ? NULL : lister->machine;
   walk->machine_state = walk->machine ? ralloc_size(walk, walk->machine->state_size) : NULL;
   walk->waiting.items = ralloc_array(walk, struct sched_heap_item, count);
   walk->rank = ralloc_array(walk, uint32_t, 3 * count);
   walk->unissued_preds = walk->rank + count;
   walk->earliest = walk->unissued_preds + count;
   return walk;
}

static void
release(struct sched_walk *walk, uint32_t node)
{
   const uint64_t staleness = walk->newest_first ? UINT32_MAX - walk->issued : 0;
   const struct sched_heap_item item = {staleness << 32 | walk->rank[node], node, walk->issued};
   if (walk->ready_count < SCHED_WINDOW) {
      walk->ready[walk->ready_count++] = item;
      return;
   }

   uint32_t worst = 0;
   for (uint32_t slot = 1; slot < SCHED_WINDOW; slot++) {
      if (walk->ready[slot].key > walk->ready[worst].key)
         worst = slot;
   }
   sched_heap_push(&walk->waiting, walk->ready[worst]);
   walk->ready[worst] = item;
}

void
sched_walk_start(struct sched_walk *walk, bool newest_first)
{
   walk->newest_first = newest_first;
   walk->issued = walk->time = walk->ready_count = walk->waiting.count = 0;
   if (walk->machine)
      sched_machine_start(walk->machine, walk->machine_state);

   for (uint32_t node = 0; node < walk->graph->node_count; node++) {
      walk->earliest[node] = 0;
      walk->unissued_preds[node] = sched_list_length(walk->graph->preds, node);
      if (!walk->unissued_preds[node])
         release(walk, node);
   }
}

uint32_t
sched_walk_issue(struct sched_walk *walk, uint32_t slot)
{
   assert(slot < walk->ready_count);
   const uint32_t node = walk->ready[slot].node;
   walk->ready[slot] =
      walk->waiting.count ? sched_heap_pop(&walk->waiting) : walk->ready[--walk->ready_count];
   walk->issued++;

   if (walk->machine)
      walk->machine->issue(walk->machine->ctx, walk->machine_state, node);
   const uint32_t cycle = MAX2(walk->time, walk->earliest[node]);
   walk->time = cycle + walk->graph->nodes[node].cycles;

   sched_foreach_succ (edge, walk->graph, node) {
      walk->earliest[edge->node] = MAX2(walk->earliest[edge->node], cycle + edge->latency);
      assert(walk->unissued_preds[edge->node] > 0);
      if (!--walk->unissued_preds[edge->node])
         release(walk, edge->node);
   }
   return node;
}
