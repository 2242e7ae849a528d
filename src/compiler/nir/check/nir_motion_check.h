/* SPDX-License-Identifier: MIT */

/* The checker for the passes that move, repeat and copy values. It shares no code with them: see
 * docs/checker-v3d.md.
 */

#ifndef NIR_MOTION_CHECK_H
#define NIR_MOTION_CHECK_H

#include "nir_schedule_check.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The hooks that sched/check.h describes. A fault is reported under the name of `pass`. */
struct sched_check *nir_motion_check_begin(nir_function_impl *impl, enum sched_pass pass);
void nir_motion_check_end(struct sched_check *check);

struct nir_motion_snapshot;

/* Free the result with ralloc_free. */
struct nir_motion_snapshot *nir_motion_take_snapshot(nir_function_impl *impl);

/* Compares the function as it is now with the snapshot. The rule is NULL if nothing is wrong. */
struct nir_check_fault nir_motion_compare(const struct nir_motion_snapshot *before);

#ifdef __cplusplus
}
#endif

#endif
