/* SPDX-License-Identifier: MIT */

#ifndef IR3_SCHED_CHECKPOINT_H
#define IR3_SCHED_CHECKPOINT_H

#include "ir3_shader.h"

/* Valid from just before scheduling until just after the pass that follows allocation. */
struct ir3_sched_checkpoint *ir3_sched_save(void *mem_ctx, struct ir3_shader_variant *v);
void ir3_sched_restore(const struct ir3_sched_checkpoint *checkpoint, struct ir3_shader_variant *v);

#endif
