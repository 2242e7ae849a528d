/* SPDX-License-Identifier: MIT */

#ifndef SCHED_TRACE_H
#define SCHED_TRACE_H

#include "sched/solve.h"

/* MESA_SCHED_DEBUG=trace and explain. `policy` is the one that made the order, or `best`. */
void sched_trace_block(const struct sched_run *run, const struct sched_problem *problem,
                       const struct sched_result *best, enum sched_policy policy, uint64_t bound);

#endif
