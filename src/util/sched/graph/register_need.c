/* SPDX-License-Identifier: MIT */

/* Generalised Sethi-Ullman numbers (Sarkar, Serrano and Simons, 2001).
 *
 * Evaluating operands 1..k in turn needs  max over i of (held(1) + ... + held(i - 1) + need(i))
 * registers, which is least when they are sorted by falling need - held, their surplus. A graph is
 * not a tree: an operand with u users is charged to each as 1/u of its size.
 */

#include "sched/model.h"
#include "sched/sort.h"

/* The unit of fixed-point shares. */
#define ONE_REGISTER 64

void
sched_register_surplus(const struct sched_graph *graph, uint32_t *surplus)
{
   uint32_t *need = ralloc_array(NULL, uint32_t, graph->node_count);
   /* By value: its share of the registers, and its surplus inverted, which sorts it. */
   uint32_t *share = ralloc_array(need, uint32_t, graph->value_count);
   uint32_t *key = ralloc_array(need, uint32_t, graph->value_count);
   uint32_t *operands = ralloc_array(need, uint32_t, graph->value_count);

   for (uint32_t step = 0; step < graph->node_count; step++) {
      const uint32_t node = graph->source_order[step];
      uint32_t operand_count = 0, result = 0, held_result = 0;
      sched_foreach_in (value, graph->node_values, node) {
         if (graph->values[*value].flags & SCHED_VALUE_LIVE_IN)
            continue;
         const uint32_t producer = graph->value_nodes.items[graph->value_nodes.start[*value]];
         const uint32_t size = graph->values[*value].size * ONE_REGISTER;
         share[*value] = size / (MAX2(sched_list_length(graph->value_nodes, *value), 2) - 1);
         if (producer == node) {
            result += size;
            held_result += share[*value];
         } else {
            key[*value] = ~(need[producer] - share[*value]);
            operands[operand_count++] = *value;
         }
      }

      sched_sort(operands, operand_count, key);
      uint64_t most = result, held = 0;
      for (uint32_t i = 0; i < operand_count; i++) {
         held += share[operands[i]];
         most = MAX2(most, held + ~key[operands[i]]);
      }
      need[node] = (uint32_t)MIN2(most, UINT32_MAX);
      assert(need[node] >= held_result);
      surplus[node] = need[node] - held_result;
   }
   ralloc_free(need);
}
