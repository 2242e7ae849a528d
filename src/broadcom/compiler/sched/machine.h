/* SPDX-License-Identifier: MIT */

/* What an operation takes and does, and the timing rules that the graph and the packer share. */

#ifndef QPU_SCHED_MACHINE_H
#define QPU_SCHED_MACHINE_H

#include "block.h"

/* What neither GPU has in the thread end or its slots. */
#define QPU_BARRED_FROM_END                                                                        \
   (QPU_VARYING | QPU_FLAGS_READ | QPU_FLAGS_WRITE | QPU_DERIVATIVE | QPU_THREAD_STATE |           \
    QPU_MSF_READ | QPU_RTOP_READ | QPU_RTOP_WRITE)

void qpu_sched_init_target(struct qpu_sched_target *target, struct v3d_compile *c);

struct qpu_sched_op qpu_sched_blank_op(enum qpu_sched_kind kind, struct qinst *inst, uint32_t node);
struct qpu_sched_op qpu_sched_decode_op(const struct qpu_sched_target *target, struct qinst *inst,
                                        uint32_t node);

/* Those of an instruction's two opcodes. */
uint32_t qpu_sched_alu_effects(const struct v3d_qpu_instr *qpu);

/* Fills in the operations, and takes the instructions out of `block->ir`. */
void qpu_sched_decode(void *mem_ctx, struct qpu_sched_block *block);

uint32_t qpu_sched_barred_from_branch_slots(const struct qpu_sched_block *block);
uint32_t qpu_sched_tail(const struct qpu_sched_block *block, const struct qpu_sched_op *op);

#endif
