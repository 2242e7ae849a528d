/* SPDX-License-Identifier: MIT */

/* What follows from a frozen graph: path lengths, totals, and its mirror image. */

#include "sched/graph.h"

void
sched_graph_measure(struct sched_graph *graph, struct sched_value *values, linear_ctx *memory)
{
   const uint32_t count = graph->node_count;
   uint32_t *position = linear_alloc_array(memory, uint32_t, count);
   uint32_t *depth = linear_zalloc_array(memory, uint32_t, count);
   uint32_t *height = linear_alloc_array(memory, uint32_t, count);
   graph->critical_path = graph->total_cycles = graph->entry_pressure = 0;

   for (uint32_t step = 0; step < count; step++) {
      const uint32_t node = graph->source_order[step];
      position[node] = step;
      graph->total_cycles += graph->nodes[node].cycles;
      sched_foreach_pred (edge, graph, node)
         depth[node] = MAX2(depth[node], depth[edge->node] + edge->latency);
   }

   for (uint32_t step = count; step-- > 0;) {
      const uint32_t node = graph->source_order[step];
      height[node] = graph->nodes[node].tail;
      sched_foreach_succ (edge, graph, node)
         height[node] = MAX2(height[node], edge->latency + height[edge->node]);
      graph->critical_path = MAX2(graph->critical_path, height[node]);
   }

   for (uint32_t value = 0; value < graph->value_count; value++) {
      struct sched_value *info = &values[value];
      const uint32_t touches = sched_list_length(graph->value_nodes, value);
      const bool live_in = info->flags & SCHED_VALUE_LIVE_IN;
      const bool live_out = info->flags & SCHED_VALUE_LIVE_OUT;
      info->starts_at = live_in ? SCHED_NONE : touches;
      info->frees = live_out ? 0 : info->size;
      graph->entry_pressure += live_in && (live_out || touches) ? info->size : 0;
   }

   graph->values = values;
   graph->source_position = position;
   graph->depth = depth;
   graph->height = height;
}

static const uint32_t *
reversed(linear_ctx *memory, const uint32_t *items, const uint32_t *start, uint32_t list_count)
{
   uint32_t *result = linear_alloc_array(memory, uint32_t, start[list_count]);
   for (uint32_t list = 0; list < list_count; list++) {
      for (uint32_t at = start[list]; at < start[list + 1]; at++)
         result[at] = items[start[list] + start[list + 1] - 1 - at];
   }
   return result;
}

struct sched_graph *
sched_graph_reverse(void *mem_ctx, const struct sched_graph *graph)
{
   struct sched_graph *mirror = ralloc(mem_ctx, struct sched_graph);
   linear_ctx *memory = linear_context(mirror);
   *mirror = *graph;
   mirror->preds = graph->succs;
   mirror->succs = graph->preds;

   /* Tails and flags speak of what follows a node, so they have no mirror image. */
   struct sched_node *nodes = linear_alloc_array(memory, struct sched_node, graph->node_count);
   for (uint32_t node = 0; node < graph->node_count; node++) {
      const uint32_t cycles = graph->nodes[node].cycles;
      nodes[node] = (struct sched_node){.cycles = cycles, .tail = cycles};
   }
   mirror->nodes = nodes;

   struct sched_value *values = linear_alloc_array(memory, struct sched_value, graph->value_count);
   for (uint32_t value = 0; value < graph->value_count; value++) {
      const uint32_t flags = graph->values[value].flags;
      values[value].size = graph->values[value].size;
      values[value].flags = (flags & SCHED_VALUE_LIVE_IN ? SCHED_VALUE_LIVE_OUT : 0) |
                            (flags & SCHED_VALUE_LIVE_OUT ? SCHED_VALUE_LIVE_IN : 0);
   }

   const uint32_t whole[] = {0, graph->node_count};
   mirror->source_order = reversed(memory, graph->source_order, whole, 1);
   mirror->value_nodes.items =
      reversed(memory, graph->value_nodes.items, graph->value_nodes.start, graph->value_count);
   sched_graph_measure(mirror, values, memory);
   return mirror;
}
