/* SPDX-License-Identifier: MIT */

#ifndef QPU_SCHED_PACK_H
#define QPU_SCHED_PACK_H

#include "packer.h"

void qpu_sched_init_packing(void *mem_ctx, struct qpu_sched_packing *out,
                            const struct qpu_sched_block *block, uint32_t index);
void qpu_sched_pack(struct qpu_sched_packer *p, const uint32_t *order,
                    struct qpu_sched_packing *out);

/* Tells the next block what `packing` leaves it: hazards, and delay slots. */
void qpu_sched_hand_over(const struct qpu_sched_block *block,
                         const struct qpu_sched_packing *packing, struct qpu_sched_block *next);

#endif
