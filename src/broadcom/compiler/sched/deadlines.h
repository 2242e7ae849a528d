/* SPDX-License-Identifier: MIT */

#ifndef QPU_SCHED_DEADLINES_H
#define QPU_SCHED_DEADLINES_H

#include "packer.h"

/* Borrows the packer's arrays, and tells it which optional loads to expect. */
void qpu_sched_find_deadlines(struct qpu_sched_packer *p, const uint32_t *preference,
                              uint32_t *deadlines);

#endif
