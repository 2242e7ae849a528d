/* SPDX-License-Identifier: MIT */

#ifndef QPU_SCHED_COMMIT_H
#define QPU_SCHED_COMMIT_H

#include "packing.h"

/* commit.c: fills `block->ir`. An instruction's `uniform` still indexes the old table. */
void qpu_sched_commit(const struct qpu_sched_block *block, const struct qpu_sched_packing *packing);

/* link.c: the uniform stream, the branch offsets and Mesa's counts. */
void qpu_sched_link(struct v3d_compile *c);

#endif
