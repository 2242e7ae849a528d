/* SPDX-License-Identifier: MIT */

/* A GP block as a graph of groups: runs of gpir nodes that must stay together. */

#ifndef GP_SCHED_GROUPS_H
#define GP_SCHED_GROUPS_H

#include "ir/gp/gpir.h"
#include "sched/graph.h"

struct gp_groups {
   gpir_block *block;
   struct sched_graph *graph; /* one node for each group */
   /* For bounds. In `graph` a register's store waits for the group that holds a load of it, but the
    * final scheduler can move the load out of its group.
    */
   struct sched_graph *operand_graph;

   /* Group g is nodes[start[g]] to nodes[start[g + 1] - 1], in the order they are listed. */
   gpir_node **nodes;
   uint32_t *start;
   uint32_t node_count;
   /* The node that each group is built around. */
   gpir_node **heads;
};

/* Adds the edges that keep loads of a register before its stores, and stores to one place in order.
 */
void gp_order_stores(gpir_compiler *comp);

/* `group_of` is indexed by gpir_node::index. The entries of this block's nodes are filled in. */
struct gp_groups *gp_groups_create(void *mem_ctx, const struct sched_run *run, gpir_block *block,
                                   uint32_t *group_of);

/* Rewrites the block's node list. `time`, by group, becomes the final scheduler's priorities: it
 * fills each instruction with the latest nodes that fit. With NULL it works out its own.
 */
void gp_groups_commit(const struct gp_groups *groups, const uint32_t *order, const uint32_t *time);

#endif
