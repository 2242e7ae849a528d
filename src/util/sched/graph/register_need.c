/* SPDX-License-Identifier: MIT */

/* Generalised Sethi-Ullman numbers (Sarkar, Serrano and Simons, 2001).
 *
 * Evaluating operands 1..k in turn needs  max over i of (held(1) + ... + held(i - 1) + need(i))
 * registers, which is least when they are sorted by falling need - held, their surplus. A graph is
 * not a tree: an operand with u users is charged to each as 1/u of its size.
 */

#include <stdlib.h>

#include "util/sched/private.h"

#define ONE_REGISTER 64

struct operand {
   uint32_t need;
   uint32_t held;
};

static int
by_falling_surplus(const void *pa, const void *pb)
{
   const struct operand *a = pa, *b = pb;
   const int64_t difference = ((int64_t)b->need - b->held) - ((int64_t)a->need - a->held);
   return (difference > 0) - (difference < 0);
}

void
sched_register_surplus(const struct sched_graph *graph, uint32_t *surplus)
{
   uint32_t *need = ralloc_array(NULL, uint32_t, graph->node_count);
   struct operand *operands = ralloc_array(need, struct operand, graph->value_count);

   for (uint32_t step = 0; step < graph->node_count; step++) {
      const uint32_t node = graph->source_order[step];
      uint32_t operand_count = 0, result = 0, held_result = 0;
      sched_foreach_in (value, graph->node_values, node) {
         if (graph->values[*value].flags & SCHED_VALUE_LIVE_IN)
            continue;
         const uint32_t producer = graph->value_nodes.items[graph->value_nodes.start[*value]];
         const uint32_t size = graph->values[*value].size * ONE_REGISTER;
         const uint32_t users = MAX2(sched_list_length(graph->value_nodes, *value), 2) - 1;
         if (producer == node) {
            result += size;
            held_result += size / users;
         } else {
            operands[operand_count++] = (struct operand){need[producer], size / users};
         }
      }

      if (operand_count > 1)
         qsort(operands, operand_count, sizeof(*operands), by_falling_surplus);
      uint64_t most = result, held = 0;
      for (uint32_t i = 0; i < operand_count; i++) {
         most = MAX2(most, held + operands[i].need);
         held += operands[i].held;
      }
      need[node] = (uint32_t)MIN2(most, UINT32_MAX);
      surplus[node] = need[node] - held_result;
   }
   ralloc_free(need);
}
