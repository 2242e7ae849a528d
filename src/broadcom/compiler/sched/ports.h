/* SPDX-License-Identifier: MIT */

#ifndef QPU_SCHED_PORTS_H
#define QPU_SCHED_PORTS_H

#include "registers.h"

/* Plans for the uniform load of `value`, in the open bundle, to write r5 or rf0. */
bool qpu_sched_plan_implicit_load(const struct qpu_sched_packer *p, uint32_t value,
                                  struct qpu_sched_placement *plan);

/* For 4.2: plans the moves that fit `op` beside the ALU operation that the open bundle has. */
bool qpu_sched_plan_read_ports(const struct qpu_sched_packer *p, const struct qpu_sched_op *op,
                               struct qpu_sched_placement *plan);

/* For a value that is dead by the open bundle. */
bool qpu_sched_move_to_accumulator(struct qpu_sched_packer *p, uint32_t value);

#endif
