/* SPDX-License-Identifier: MIT */

/* Measures a finished order. */

#include <string.h>

#include "util/sched/private.h"

bool
sched_order_is_legal(const struct sched_graph *graph, const uint32_t *order)
{
   bool *issued = rzalloc_array(NULL, bool, graph->node_count);
   bool legal = true;
   for (uint32_t step = 0; legal && step < graph->node_count; step++) {
      const uint32_t node = order[step];
      legal = node < graph->node_count && !issued[node];
      if (legal) {
         sched_foreach_pred (edge, graph, node)
            legal &= issued[edge->node];
         issued[node] = true;
      }
   }
   ralloc_free(issued);
   return legal;
}

uint32_t
sched_order_time(const struct sched_graph *graph, const struct sched_machine *machine, void *ctx,
                 const uint32_t *order, uint32_t *issue_cycle)
{
   void *state = ralloc_size(NULL, machine ? machine->state_size : 0);
   if (!issue_cycle)
      issue_cycle = ralloc_array(state, uint32_t, graph->node_count);
   if (machine) {
      memset(state, 0, machine->state_size);
      if (machine->start)
         machine->start(ctx, state);
   }

   uint32_t time = 0, length = 0;
   for (uint32_t step = 0; step < graph->node_count; step++) {
      const uint32_t node = order[step];
      uint32_t delay = 0;
      sched_foreach_pred (edge, graph, node)
         delay = MAX2(delay, sched_excess(issue_cycle[edge->node] + edge->latency, time));
      if (machine) {
         delay = machine->delay(ctx, state, node, delay);
         machine->issue(ctx, state, node, delay);
      }

      issue_cycle[node] = time + (delay == SCHED_BLOCKED ? 0 : delay);
      time = issue_cycle[node] + graph->nodes[node].cycles;
      length = MAX2(length, issue_cycle[node] + graph->nodes[node].tail);
   }
   ralloc_free(state);
   return length;
}

uint32_t
sched_order_length(const struct sched_graph *graph, const uint32_t *order, uint32_t *issue_cycle)
{
   return sched_order_time(graph, NULL, NULL, order, issue_cycle);
}

uint32_t
sched_order_pressure(const struct sched_graph *graph, const uint32_t *order,
                     uint32_t *pressure_after)
{
   uint32_t *left = ralloc_array(NULL, uint32_t, graph->value_count);
   for (uint32_t value = 0; value < graph->value_count; value++)
      left[value] = sched_list_length(graph->value_nodes, value);

   uint32_t pressure = graph->entry_pressure, peak = pressure;
   for (uint32_t step = 0; step < graph->node_count; step++) {
      sched_foreach_in (value, graph->node_values, order[step])
         pressure += sched_touch_change(graph, *value, left[*value]--);
      peak = MAX2(peak, pressure);
      if (pressure_after)
         pressure_after[step] = pressure;
   }
   ralloc_free(left);
   return peak;
}
