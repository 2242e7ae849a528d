/* SPDX-License-Identifier: MIT */

#include "sched/pressure.h"

struct sched_tracker
sched_tracker_create(void *mem_ctx, const struct sched_graph *graph)
{
   uint32_t *touches_left = ralloc_array(mem_ctx, uint32_t, graph->value_count);
   for (uint32_t value = 0; value < graph->value_count; value++)
      touches_left[value] = sched_list_length(graph->value_nodes, value);
   return (struct sched_tracker){graph, touches_left, graph->entry_pressure};
}

uint32_t
sched_order_pressure(const struct sched_graph *graph, const uint32_t *order,
                     uint32_t *pressure_after)
{
   struct sched_tracker tracker = sched_tracker_create(NULL, graph);
   uint32_t peak = tracker.pressure;
   for (uint32_t step = 0; step < graph->node_count; step++) {
      sched_tracker_issue(&tracker, order[step]);
      peak = MAX2(peak, tracker.pressure);
      if (pressure_after)
         pressure_after[step] = tracker.pressure;
   }
   ralloc_free(tracker.touches_left);
   return peak;
}
