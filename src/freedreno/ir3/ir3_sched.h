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

/* The steps below, with allocation between them, are repeated while ir3_sched_try_again() says so.
 * It has then taken the shader back to where it was here. Otherwise it leaves the best attempt's
 * code in place.
 */
struct ir3_sched_attempt *ir3_sched_first_attempt(void *mem_ctx, struct ir3_shader_variant *v,
                                                  const nir_shader *nir);

bool ir3_sched_add_memory_deps(struct ir3 *ir, const struct ir3_sched_attempt *attempt);

/* Returns 0, or -1 if the shader has no legal order. */
int ir3_sched_before_ra(struct ir3 *ir, struct ir3_sched_attempt *attempt);

/* Mesa's allocator, with our hints. If it fails and there is an earlier attempt, go straight on to
 * ir3_sched_try_again().
 */
int ir3_sched_allocate(struct ir3_sched_attempt *attempt);
bool ir3_sched_has_earlier_attempt(const struct ir3_sched_attempt *attempt);

bool ir3_sched_after_ra(struct ir3 *ir, struct ir3_sched_attempt *attempt);

bool ir3_sched_try_again(struct ir3_sched_attempt *attempt);

#ifdef __cplusplus
}
#endif

#endif
