/* SPDX-License-Identifier: MIT */

/* What an operation takes and does, and the timing rules that the graph and the packer share. */

#ifndef QPU_SCHED_MACHINE_H
#define QPU_SCHED_MACHINE_H

#include "block.h"

void qpu_sched_init_target(struct qpu_sched_target *target, struct v3d_compile *c);

struct qpu_sched_op qpu_sched_blank_op(enum qpu_sched_kind kind, struct qinst *inst, uint32_t node);
struct qpu_sched_op qpu_sched_decode_op(const struct qpu_sched_target *target, struct qinst *inst,
                                        uint32_t node);

/* Fills in the operations, and takes the instructions out of `block->ir`. */
void qpu_sched_decode(void *mem_ctx, struct qpu_sched_block *block);

uint32_t qpu_sched_barred_from_branch_slots(const struct qpu_sched_block *block);
uint32_t qpu_sched_tail(const struct qpu_sched_block *block, const struct qpu_sched_op *op);

#endif
