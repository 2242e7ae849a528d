/* SPDX-License-Identifier: MIT */

/* A partly scheduled block: its clock, its pressure and its ready nodes.
 *
 * Thousands of nodes can be ready at once, so only a window of them is on show and the rest wait in
 * a heap. The window always holds the ready node of the lowest rank, and the one released last,
 * which is the likeliest to free a register.
 */

#include <string.h>

#include "util/sched/private.h"

static uint32_t
counter_count(const struct sched_graph *graph)
{
   return 2 * graph->node_count + graph->value_count;
}

struct sched_walk *
sched_walk_create(linear_ctx *memory, const struct sched_graph *graph,
                  const struct sched_machine *machine, void *ctx)
{
   struct sched_walk *walk = linear_alloc(memory, struct sched_walk);
   walk->graph = graph;
   walk->machine = machine;
   walk->ctx = ctx;
   walk->waiting.items = linear_alloc_array(memory, struct sched_heap_item, graph->node_count);
   walk->order = linear_alloc_array(memory, uint32_t, graph->node_count);
   walk->unissued_preds = linear_alloc_array(memory, uint32_t, counter_count(graph));
   walk->earliest = walk->unissued_preds + graph->node_count;
   walk->touches_left = walk->earliest + graph->node_count;
   walk->machine_state = machine ? linear_alloc_child(memory, machine->state_size) : NULL;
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
sched_walk_start(struct sched_walk *walk, const uint32_t *rank, bool newest_first)
{
   const struct sched_graph *graph = walk->graph;
   walk->rank = rank;
   walk->newest_first = newest_first;
   walk->issued = walk->time = walk->finish = walk->ready_count = walk->waiting.count = 0;
   walk->unissued_cycles = graph->total_cycles;
   walk->pressure = walk->peak_pressure = graph->entry_pressure;

   for (uint32_t value = 0; value < graph->value_count; value++)
      walk->touches_left[value] = sched_list_length(graph->value_nodes, value);
   for (uint32_t node = 0; node < graph->node_count; node++) {
      walk->earliest[node] = 0;
      walk->unissued_preds[node] = graph->preds.start[node + 1] - graph->preds.start[node];
      if (!walk->unissued_preds[node])
         release(walk, node);
   }

   if (walk->machine) {
      memset(walk->machine_state, 0, walk->machine->state_size);
      if (walk->machine->start)
         walk->machine->start(walk->ctx, walk->machine_state);
   }
}

void
sched_walk_copy(struct sched_walk *to, const struct sched_walk *from)
{
   memcpy(to, from, offsetof(struct sched_walk, ready) + from->ready_count * sizeof(*from->ready));
   to->waiting.count = from->waiting.count;
   memcpy(to->waiting.items, from->waiting.items, from->waiting.count * sizeof(*from->ready));
   memcpy(to->order, from->order, from->issued * sizeof(uint32_t));
   memcpy(to->unissued_preds, from->unissued_preds, counter_count(from->graph) * sizeof(uint32_t));
   if (from->machine)
      memcpy(to->machine_state, from->machine_state, from->machine->state_size);
}

void
sched_walk_issue(struct sched_walk *walk, uint32_t slot, uint32_t delay)
{
   const struct sched_graph *graph = walk->graph;
   const uint32_t node = walk->ready[slot].node;
   walk->ready[slot] =
      walk->waiting.count ? sched_heap_pop(&walk->waiting) : walk->ready[--walk->ready_count];
   walk->order[walk->issued++] = node;

   if (walk->machine)
      walk->machine->issue(walk->ctx, walk->machine_state, node, delay);
   const uint32_t cycle = walk->time + (delay == SCHED_BLOCKED ? 0 : delay);
   walk->time = cycle + graph->nodes[node].cycles;
   walk->unissued_cycles -= graph->nodes[node].cycles;
   walk->finish = MAX2(walk->finish, cycle + graph->height[node]);

   sched_foreach_in (value, graph->node_values, node)
      walk->pressure += sched_touch_change(graph, *value, walk->touches_left[*value]--);
   walk->peak_pressure = MAX2(walk->peak_pressure, walk->pressure);

   sched_foreach_succ (edge, graph, node) {
      walk->earliest[edge->node] = MAX2(walk->earliest[edge->node], cycle + edge->latency);
      if (!--walk->unissued_preds[edge->node])
         release(walk, edge->node);
   }
}
