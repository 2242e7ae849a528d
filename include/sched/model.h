/* SPDX-License-Identifier: MIT */

/* The engine's own model of an order (one issue port, edge latencies, pressure), and lower bounds
 * that hold for every legal order.
 */

#ifndef SCHED_MODEL_H
#define SCHED_MODEL_H

#include "sched/graph.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Whether `order` holds each node once, after its predecessors. */
bool sched_order_is_legal(const struct sched_graph *graph, const uint32_t *order);

/* Cycles to the end of the block. `issue_cycle`, by node, may be NULL. */
uint32_t sched_order_length(const struct sched_graph *graph, const uint32_t *order,
                            uint32_t *issue_cycle);

/* Peak pressure, entry included. `pressure_after`, by step, may be NULL. */
uint32_t sched_order_pressure(const struct sched_graph *graph, const uint32_t *order,
                              uint32_t *pressure_after);

/* A bound on the length when node n takes slots[n] of a unit that has `capacity` slots a cycle. It
 * is never below the critical path. A machine with several units takes the largest of its bounds.
 */
uint32_t sched_bound_unit(const struct sched_graph *graph, const uint32_t *slots,
                          uint32_t capacity);

/* Bounds on sched_order_length() and sched_order_pressure(). */
uint32_t sched_bound_length(const struct sched_graph *graph);
uint32_t sched_bound_pressure(const struct sched_graph *graph);

#ifdef __cplusplus
}
#endif

#endif
