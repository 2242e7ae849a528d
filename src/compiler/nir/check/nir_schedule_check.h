/* SPDX-License-Identifier: MIT */

/* The checker for nir_schedule. It shares no code with any scheduler: see docs/checker-v3d.md. */

#ifndef NIR_SCHEDULE_CHECK_H
#define NIR_SCHEDULE_CHECK_H

#include "compiler/nir/nir.h"
#include "compiler/nir/nir_schedule.h"
#include "sched/check.h"

#ifdef __cplusplus
extern "C" {
#endif

/* nir_schedule and its check in one, because sched/check.h's hooks cannot stand round NIR_PASS,
 * which validates the shader and may clone it. Always reports progress.
 */
bool nir_schedule_checked(nir_shader *shader, const nir_schedule_options *options);

/* The same for MESA_SCHED_SOFTPIPE, which lets the scheduled shader be executed with no GPU. */
bool nir_schedule_for_softpipe(nir_shader *shader);

/* The passes of sched/loops.h, for the same purpose. The shader is still in SSA form. */
bool nir_rewrite_loops_for_softpipe(nir_shader *shader);

enum nir_check_contract {
   /* The orderings that Mesa's own pass keeps, which are enough for V3D. */
   NIR_CHECK_STOCK,
   /* Those, and the ones that any other driver needs. */
   NIR_CHECK_ANY_CALLER,
};

struct nir_check_fault {
   const char *rule;
   /* The instructions at fault, in their old order. Either may be NULL. */
   const nir_instr *first, *second;
};

/* Printing trusts the instruction to be well formed, so only a check that aborts does it. */
static inline const char *
nir_check_show(struct sched_check *check, const nir_instr *instr, const char *otherwise)
{
   return instr && check->aborts ? nir_instr_as_str(instr, check) : otherwise;
}

struct nir_check_snapshot;

/* Records the shader without touching it. Free the result with ralloc_free. */
struct nir_check_snapshot *nir_check_take_snapshot(nir_shader *shader,
                                                   const nir_schedule_options *options,
                                                   enum nir_check_contract contract);

/* Compares the shader as it is now with the snapshot. The rule is NULL if nothing is wrong. */
struct nir_check_fault nir_check_order(struct nir_check_snapshot *snapshot);

#ifdef __cplusplus
}
#endif

#endif
