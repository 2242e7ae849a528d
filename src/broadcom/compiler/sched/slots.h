/* SPDX-License-Identifier: MIT */

#ifndef QPU_SCHED_SLOTS_H
#define QPU_SCHED_SLOTS_H

#include "packer.h"

bool qpu_sched_may_precede_switch(const struct qpu_sched_packer *p, const struct qpu_sched_op *op,
                                  unsigned signals, unsigned dst_reg);
void qpu_sched_close_bundle(struct qpu_sched_packer *p);
void qpu_sched_place_thrsw(struct qpu_sched_packer *p, const struct qpu_sched_op *op);

/* Places the branch or the thread end. */
void qpu_sched_finish_block(struct qpu_sched_packer *p);

#endif
