/* SPDX-License-Identifier: MIT */

#ifndef GP_SCHED_SEARCH_H
#define GP_SCHED_SEARCH_H

#include "groups.h"
#include "sched/solve.h"

enum gp_effort {
   GP_EFFORT_GUESS, /* one candidate and no trial */
   GP_EFFORT_NORMAL,
   GP_EFFORT_RESCUE, /* the program does not compile as it is */
};

/* Rewrites a block that is not empty. The result's `cost` is its instructions, and `overflow` is
 * set if the back end could not finish any order. `group_of` is as for gp_groups_create().
 */
struct sched_cost gp_search_block(struct sched_run *run, gpir_block *block, enum gp_effort effort,
                                  uint32_t *group_of);

#endif
