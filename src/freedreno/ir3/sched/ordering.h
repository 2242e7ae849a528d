/* SPDX-License-Identifier: MIT */

/* Steps that make a block fit to schedule, before any order is chosen. */

#ifndef IR3_SCHED_ORDERING_H
#define IR3_SCHED_ORDERING_H

#include "sched/run.h"

#include "classify.h"

/* Records the order of memory accesses, barriers and constant stores in `deps[]`. Returns whether
 * the block has any.
 */
bool ir3_sched_order_memory(struct ir3_block *block);

/* Gives every block a legal order to start from. Returns NULL, or why there is none. */
const char *ir3_sched_prepare(const struct sched_run *run, struct ir3 *ir);

/* Makes the live ranges of a0.x disjoint, and those of a1.x, cloning writers where it must. */
void ir3_sched_order_addresses(const struct sched_run *run, struct ir3_block *block);

#endif
