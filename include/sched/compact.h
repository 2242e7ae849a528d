/* SPDX-License-Identifier: MIT */

/* Lowering the pressure of an order by moving whole groups of nodes. */

#ifndef SCHED_COMPACT_H
#define SCHED_COMPACT_H

#include "sched/graph.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Rewrites the legal `order`, bringing forward each group of nodes that ends at least as much as it
 * starts. On the reversed graph, with the order reversed, it sinks groups instead. The result is
 * legal and usually lower, but not always: score it. Returns the work done.
 */
uint64_t sched_compact_order(const struct sched_graph *graph, uint32_t *order);

/* Rewrites the legal `order` by postponing groups of nodes, or on the reversed graph by advancing
 * them. It never raises the sum, over the order, of the pressure plus the cube of its excess over
 * `goal`. Each `round` tries other groups. Returns the work done.
 */
uint64_t sched_slide_order(const struct sched_graph *graph, uint32_t *order, uint32_t goal,
                           uint32_t round);

/* No order has a lower peak than this. It counts the values that must be live at some node of the
 * critical path, so it is close for a block that is one long chain with work hanging off it.
 */
uint32_t sched_compact_floor(const struct sched_graph *graph);

#ifdef __cplusplus
}
#endif

#endif
