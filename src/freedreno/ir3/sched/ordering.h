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

/* Moves varying fetches ahead of the first kill, and lookups that no kill needs behind the last.
 * Returns false if a fetch depends on a kill.
 */
bool ir3_sched_order_kills(struct ir3_block *block);

/* Makes the live ranges of a0.x disjoint, and those of a1.x, cloning writers where it must. */
void ir3_sched_order_addresses(const struct sched_run *run, struct ir3_block *block);

#endif
