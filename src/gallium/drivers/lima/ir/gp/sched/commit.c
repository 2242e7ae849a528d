/* SPDX-License-Identifier: MIT */

#include "block.h"

void
gp_sched_groups_commit(const struct gp_sched_groups *groups, const uint32_t *order,
                       const uint32_t *time)
{
   assert(sched_order_is_legal(groups->graph, order));
   assert(groups->start[groups->graph->node_count] == groups->node_count);
   list_inithead(&groups->block->node_list);

   for (uint32_t step = 0; step < groups->graph->node_count; step++) {
      const uint32_t group = order[step];
      uint32_t elapsed = 0;

      for (uint32_t i = groups->start[group]; i < groups->start[group + 1]; i++) {
         gpir_node *node = groups->nodes[i];
         list_addtail(&node->list, &groups->block->node_list);

         /* The final scheduler works from the end, so a store must rank above its operand. */
         elapsed += node->op == gpir_op_complex1 || node->type == gpir_node_type_store;
         elapsed += node->op == gpir_op_postlog2 ? 2 : 0;
         node->sched.dist = time ? (int)(time[group] + elapsed) : -1;
         elapsed += node->op == gpir_op_preexp2;
      }
   }
}
