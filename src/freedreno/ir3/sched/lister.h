/* SPDX-License-Identifier: MIT */

/* The list schedules that a search starts from. Each fits the limit wherever its base does. */

#ifndef IR3_SCHED_LISTER_H
#define IR3_SCHED_LISTER_H

#include "block.h"

struct ir3_sched_lister {
   struct sched_lister engine;
   struct sched_machine machine;
   uint32_t *by_height, *by_urgency, *by_depth; /* priorities, made on first use */
   uint32_t *late;
};

/* The block's own, set to the limit. */
struct ir3_sched_lister *ir3_sched_lister_of(struct ir3_sched_block *sb, uint32_t pressure_limit);

/* What is urgent first, and then the longest path. */
void ir3_sched_list_early(struct ir3_sched_lister *l, const uint32_t *base, uint32_t *order);

/* The longest path first, whatever is urgent. */
void ir3_sched_list_unhurried(struct ir3_sched_lister *l, const uint32_t *base, uint32_t *order);

/* What is urgent first, and then the base's order wherever that does not stall. */
void ir3_sched_list_in_order(struct ir3_sched_lister *l, const uint32_t *base, uint32_t *order);

/* Everything as late as it can be, and then only as much earlier as fills a stall. That leaves work
 * and registers for the waits near the end, which the others spend near the start.
 */
void ir3_sched_list_late(struct ir3_sched_lister *l, const uint32_t *base, uint32_t *order);

#endif
