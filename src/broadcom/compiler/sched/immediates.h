/* SPDX-License-Identifier: MIT */

#ifndef QPU_SCHED_IMMEDIATES_H
#define QPU_SCHED_IMMEDIATES_H

#include "packing.h"

/* In the bundles from `from` on. */
void qpu_sched_drop_idle_loads(const struct qpu_sched_block *block,
                               struct qpu_sched_packing *packing, int32_t from);

#endif
