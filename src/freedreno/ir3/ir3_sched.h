/* SPDX-License-Identifier: MIT */

/* ir3's scheduling passes. `nir` is the shader being compiled, which the switches select by.
 *
 * Under the policy `stock` they run Mesa's own, which ir3.h declares: ir3_sched_add_deps(),
 * ir3_sched() and ir3_postsched().
 */

#ifndef IR3_SCHED_H
#define IR3_SCHED_H

#include "ir3_shader.h"

#ifdef __cplusplus
extern "C" {
#endif

/* For the steps below, which run once each, in this order. It may add to the preamble, so it comes
 * before ir3_check_begin().
 */
struct ir3_sched_context *ir3_sched_context_create(void *mem_ctx, struct ir3_shader_variant *v,
                                                   const nir_shader *nir);

bool ir3_sched_add_memory_deps(struct ir3 *ir, struct ir3_sched_context *ctx);

/* Returns 0, or -1 if the shader has no legal order. */
int ir3_sched_before_ra(struct ir3 *ir, struct ir3_sched_context *ctx);

/* Mesa's allocator, with our choice of registers. */
int ir3_sched_allocate(struct ir3_sched_context *ctx);

bool ir3_sched_after_ra(struct ir3 *ir, const struct ir3_sched_context *ctx);

#ifdef __cplusplus
}
#endif

#endif
