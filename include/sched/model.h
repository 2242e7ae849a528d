/* SPDX-License-Identifier: MIT */

/* What follows from a graph alone: how long an order takes on one issue port, lower bounds that
 * hold for every legal order, and what each node needs in registers.
 */

#ifndef SCHED_MODEL_H
#define SCHED_MODEL_H

#include "sched/estimate.h"
#include "sched/graph.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An in-order machine, for waits that edges cannot express. It takes the place of their latencies.
 * Its state is plain bytes. Two states with the same future should be the same bytes, because that
 * is how a shift is seen to have no further effect.
 */
struct sched_machine {
   void *ctx;
   size_t state_size;
   /* `state` arrives zeroed. May be NULL. */
   void (*start)(void *ctx, void *state);
   /* The cycles lost by issuing the node next. */
   uint32_t (*delay)(void *ctx, const void *state, uint32_t node);
   /* Issues the node, and returns the same. */
   uint32_t (*issue)(void *ctx, void *state, uint32_t node);
};

void sched_machine_start(const struct sched_machine *machine, void *state);

/* Whether `order` holds each node once, after its predecessors. */
bool sched_order_is_legal(const struct sched_graph *graph, const uint32_t *order);

/* Cycles to the end of the block. `machine` may be NULL, and so may `issue_cycle`, by node. */
uint32_t sched_order_length(const struct sched_graph *graph, const struct sched_machine *machine,
                            const uint32_t *order, uint32_t *issue_cycle);

/* A bound on the length when node n takes slots[n] of a unit that has `capacity` slots a cycle. It
 * is never below the critical path. A machine with several units takes the largest of its bounds.
 * With NULL, each node takes its `cycles`.
 */
uint32_t sched_bound_unit(const struct sched_graph *graph, const uint32_t *slots,
                          uint32_t capacity);

/* A bound on sched_order_length() without a machine. */
static inline uint32_t
sched_bound_length(const struct sched_graph *graph)
{
   return sched_bound_unit(graph, NULL, 1);
}

/* How often a block is taken to run, for the loops around it. */
#define SCHED_MAX_LOOP_DEPTH 4 /* that counts, so that sums of weights fit 32 bits */

static inline uint32_t
sched_loop_weight(unsigned depth)
{
   uint32_t weight = 1;
   for (unsigned loop = 0; loop < MIN2(depth, SCHED_MAX_LOOP_DEPTH); loop++)
      weight *= SCHED_LOOP_TRIPS;
   return weight;
}

/* By node, how many more registers its evaluation needs than its result holds. */
void sched_register_surplus(const struct sched_graph *graph, uint32_t *surplus);

#ifdef __cplusplus
}
#endif

#endif
