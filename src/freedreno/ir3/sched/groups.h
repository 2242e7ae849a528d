/* SPDX-License-Identifier: MIT */

/* A *group* is values that need no copies if they keep the offsets of their merge set. */

#ifndef IR3_SCHED_GROUPS_H
#define IR3_SCHED_GROUPS_H

#include "ranges.h"

struct ir3_sched_group {
   struct ir3_register **members;
   unsigned count;
   unsigned start; /* in the merge set */
   unsigned size, alignment;
};

/* Of the values that have a lifetime, in the order of their first members. Without `with_repeats`,
 * a merge set falls apart where only a repeat group holds it together.
 */
struct ir3_sched_group *ir3_sched_find_groups(void *mem_ctx, const struct ir3_liveness *live,
                                              const struct ir3_sched_lifetime *lifetimes,
                                              bool with_repeats, uint32_t *count);

static inline struct ir3_sched_group
ir3_sched_alone(struct ir3_register **def)
{
   return (struct ir3_sched_group){def, 1, 0, reg_size(*def), reg_elem_size(*def)};
}

static inline unsigned
ir3_sched_offset_in(const struct ir3_sched_group *group, const struct ir3_register *def)
{
   return group->count > 1 ? def->merge_set_offset - group->start : 0;
}

#endif
