/* SPDX-License-Identifier: MIT */

/* The steps from decoded operations to a graph, in the order that they run. */

#ifndef QPU_SCHED_ANALYSIS_H
#define QPU_SCHED_ANALYSIS_H

#include "block.h"

/* liveness.c: `blocks` is the whole program, in order. */
void qpu_sched_find_liveness(struct qpu_sched_block *blocks, unsigned count);

/* values.c */
void qpu_sched_find_values(void *mem_ctx, struct qpu_sched_block *block);
void qpu_sched_reserve_registers(void *mem_ctx, struct qpu_sched_block *block);

/* constants.c */
bool qpu_sched_value_is_constant(const struct qpu_sched_block *block, uint32_t value,
                                 uint32_t *constant);
void qpu_sched_find_constants(void *mem_ctx, struct qpu_sched_block *block);
/* Returns SCHED_NONE for an operation that reads no optional load. */
uint32_t qpu_sched_add_immediate_form(struct qpu_sched_block *block, const struct qpu_sched_op *op);

/* moves.c */
void qpu_sched_find_moves(void *mem_ctx, const struct sched_run *run,
                          struct qpu_sched_block *block);

/* graph.c */
void qpu_sched_build_graph(void *mem_ctx, const struct sched_run *run,
                           struct qpu_sched_block *block);

#endif
