/* SPDX-License-Identifier: MIT */

/* Proves that a run of ir3_sched or ir3_postsched kept the shader's meaning.
 *
 * Take a snapshot before the pass and compare the shader with it afterwards. Neither step writes to
 * the shader, not even to its scratch fields, so a checked build emits the same code as any other.
 * docs/checker-adreno.md lists the rules.
 */

#ifndef IR3_CHECK_H
#define IR3_CHECK_H

#include "sched/check.h"

#ifdef __cplusplus
extern "C" {
#endif

struct ir3;
struct ir3_instruction;
struct ir3_shader_variant;
struct ir3_snapshot;
struct nir_shader;

enum ir3_check_stage {
   IR3_CHECK_BEFORE_RA,
   IR3_CHECK_AFTER_RA,
   /* As on a6xx and later, where each full register overlays two half registers. */
   IR3_CHECK_AFTER_RA_MERGED,
};

struct ir3_fault {
   const char *rule; /* NULL when the schedule is right */
   const char *reason;
   struct ir3_instruction *instr, *other; /* either may be NULL */
};

/* The snapshot is a ralloc child of the shader, and can be compared once. */
struct ir3_snapshot *ir3_snapshot_take(struct ir3 *ir, enum ir3_check_stage stage);
struct ir3_fault ir3_snapshot_compare(struct ir3_snapshot *snapshot);
/* For Mesa 26.1's own pass, which recomputes (ss) and (sy). */
void ir3_check_allow_lost_waits(struct ir3_snapshot *snapshot);

/* Takes an assembled variant that still has its IR, and looks for a broken rule of the hardware. */
struct ir3_fault ir3_binary_verify(const struct ir3_shader_variant *variant);

/* The assembly that leads up to the instruction, as a ralloc child of the IR. */
const char *ir3_binary_listing(const struct ir3_shader_variant *variant,
                               const struct ir3_instruction *instr);

/* The hooks that sched/check.h describes, for SCHED_PASS_IR3 or SCHED_PASS_IR3_POST. */
struct sched_check *ir3_check_begin(enum sched_pass pass, struct ir3_shader_variant *v,
                                    const struct nir_shader *nir);
void ir3_check_end(struct sched_check *check);

/* The hook for a variant that has just been assembled. */
void ir3_check_binary(const struct ir3_shader_variant *variant, const struct nir_shader *nir);

#ifdef __cplusplus
}
#endif

#endif
