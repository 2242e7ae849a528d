/* SPDX-License-Identifier: MIT */

#ifndef QPU_SCHED_PLAN_H
#define QPU_SCHED_PLAN_H

#include "packing.h"

const struct qpu_sched_packing *qpu_sched_search(void *mem_ctx, struct sched_run *run,
                                                 const struct qpu_sched_block *block);

#endif
