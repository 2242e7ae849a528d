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

#ifdef __cplusplus
}
#endif

#endif
