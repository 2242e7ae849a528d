/* SPDX-License-Identifier: MIT */

#ifndef GP_SCHED_BOUND_H
#define GP_SCHED_BOUND_H

#include "groups.h"

/* Instructions that the block needs in any order, by its latencies and its busiest unit. */
uint32_t gp_bound_block(const struct gp_groups *groups);

/* The same for a program, by the units alone. It needs no graph, so it is the quickest rejection.
 */
uint32_t gp_bound_program(const gpir_compiler *comp);

#endif
