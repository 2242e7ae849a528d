/* SPDX-License-Identifier: MIT */

/* Measures a finished order. */

#include <string.h>

#include "sched/model.h"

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

void
sched_machine_start(const struct sched_machine *machine, void *state)
{
   memset(state, 0, machine->state_size);
   if (machine->start)
      machine->start(machine->ctx, state);
}

uint32_t
sched_order_length(const struct sched_graph *graph, const struct sched_machine *machine,
                   const uint32_t *order, uint32_t *issue_cycle)
{
   void *state = ralloc_size(NULL, machine ? machine->state_size : 0);
   if (!issue_cycle)
      issue_cycle = ralloc_array(state, uint32_t, graph->node_count);
   if (machine)
      sched_machine_start(machine, state);

   uint32_t time = 0, length = 0;
   for (uint32_t step = 0; step < graph->node_count; step++) {
      const uint32_t node = order[step];
      if (machine) {
         time += machine->issue(machine->ctx, state, node);
      } else {
         sched_foreach_pred (edge, graph, node)
            time = MAX2(time, issue_cycle[edge->node] + edge->latency);
      }
      issue_cycle[node] = time;
      length = MAX2(length, time + graph->nodes[node].tail);
      time += graph->nodes[node].cycles;
   }
   ralloc_free(state);
   return length;
}
