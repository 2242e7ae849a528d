/* SPDX-License-Identifier: MIT */

/* A GP block as a graph of groups: runs of gpir nodes that must stay together. */

#ifndef GP_SCHED_BLOCK_H
#define GP_SCHED_BLOCK_H

#include "ir/gp/gpir.h"
#include "sched/solve.h"

struct gp_sched_groups {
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

/* graph.c */

/* Adds the edges that keep loads of a register before its stores, and stores to one place in order.
 */
void gp_sched_order_stores(gpir_compiler *comp);

/* `group_of` is indexed by gpir_node::index. The entries of this block's nodes are filled in. */
struct gp_sched_groups *gp_sched_groups_create(void *mem_ctx, const struct sched_run *run,
                                               gpir_block *block, uint32_t *group_of);

/* commit.c */

/* Rewrites the block's node list. `time`, by group, becomes the final scheduler's priorities: it
 * fills each instruction with the latest nodes that fit. With NULL it works out its own.
 */
void gp_sched_groups_commit(const struct gp_sched_groups *groups, const uint32_t *order,
                            const uint32_t *time);

/* machine.c */

/* Instructions that the block needs in any order, by its latencies and its busiest unit. */
uint32_t gp_sched_bound_block(const struct gp_sched_groups *groups);

/* The same for a program, by the units alone. It needs no graph, so it is the quickest rejection.
 */
uint32_t gp_sched_bound_program(const gpir_compiler *comp);

enum gp_sched_direction {
   GP_FORWARD,  /* as early as possible, from the start of the order */
   GP_BACKWARD, /* as late as possible, from its end */
};

/* Gives each group an instruction, in `time`, and sorts the legal `order` by it. Returns the
 * number of instructions.
 */
uint32_t gp_sched_timetable(const struct gp_sched_groups *groups, enum gp_sched_direction direction,
                            uint32_t *order, uint32_t *time);

/* print.c */

void gp_sched_print_group(FILE *out, const struct gp_sched_groups *groups, uint32_t group);

/* trial.c: running Mesa's register allocator and final scheduler on a copy of the program */

#define GP_MAX_INSTRUCTIONS 512
/* Trials run past the limit, to tell how far a program is from fitting. */
#define GP_TRIAL_INSTRUCTIONS (2 * GP_MAX_INSTRUCTIONS)

struct gp_sched_trial {
   bool completed; /* registers were allocated, and the code is sound and within the limit */
   uint32_t instructions;
   uint32_t nodes_copied;
   /* For gpir_compiler::trial, if it completed the whole program. A ralloc child of the program. */
   struct gp_sched_copy *copy;
};

/* Compiles `block` as its nodes are now listed, or every block if it is NULL, and gives up after
 * `limit` instructions.
 */
struct gp_sched_trial gp_sched_trial_run(gpir_compiler *comp, const gpir_block *block,
                                         uint32_t limit);

/* plan.c */

enum gp_sched_effort {
   GP_EFFORT_GUESS, /* one candidate and no trial */
   GP_EFFORT_NORMAL,
   GP_EFFORT_RESCUE, /* the program does not compile as it is */
};

/* Rewrites a block that is not empty. The result's `cost` is its instructions, and `overflow` is
 * set if the back end could not finish any order. `group_of` is as for gp_sched_groups_create().
 * If the block is the whole program, its best trial is left in gpir_compiler::trial.
 */
struct sched_cost gp_sched_search_block(struct sched_run *run, gpir_block *block,
                                        enum gp_sched_effort effort, uint32_t *group_of);

#endif
