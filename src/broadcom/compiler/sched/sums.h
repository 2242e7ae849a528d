/* SPDX-License-Identifier: MIT */

#ifndef QPU_SCHED_SUMS_H
#define QPU_SCHED_SUMS_H

#include "packer.h"

/* Gives computed forms to the loads that can use them. */
void qpu_sched_find_sums(void *mem_ctx, struct qpu_sched_block *block);

/* Returns a form of `load` that computes its constant in the open bundle, or SCHED_NONE. The form's
 * reads count among its operands' uses; qpu_sched_end_sum() takes them back unless it was placed.
 */
uint32_t qpu_sched_begin_sum(struct qpu_sched_packer *p, const struct qpu_sched_op *load);
void qpu_sched_end_sum(struct qpu_sched_packer *p, const struct qpu_sched_op *form, bool placed);

#endif
