/* SPDX-License-Identifier: MIT */

/* Cheaper control flow, as hooks in Mesa's translation from NIR to VIR. See docs/v3d.md.
 *
 * Mesa's convention stays. Where lanes may part, flow is *masked*: c->execute is 0 in the active
 * lanes, and in each idle one the number of the block where it resumes. What changes is how little
 * of that is computed. Under the policies `stock` and `source` nothing is marked and no hook emits.
 */

#ifndef V3D_FLOW_H
#define V3D_FLOW_H

#include "broadcom/compiler/v3d_compiler.h"

/* In nir_instr.pass_flags. */
enum v3d_flow_mark {
   /* A comparison, or logic on nothing but those. */
   V3D_FLOW_CONDITION = 1 << 0,
   /* A condition that its one reader computes in the flags, and that no register holds. */
   V3D_FLOW_ABSORBED = 1 << 1,
   /* A value or register with the same bits in every lane, idle or not. */
   V3D_FLOW_STEADY = 1 << 2,
   /* A store to a register that no idle lane needs. */
   V3D_FLOW_UNMASKED = 1 << 3,
   /* A load at a steady offset, which some lane is certain to want. */
   V3D_FLOW_STREAMED = 1 << 4,
   /* A break that is its loop's only jump, ends the trip, and takes all active lanes or none. */
   V3D_FLOW_LOCKSTEP = 1 << 5,
   /* A break at which no idle lane has anything left to do before the mask ends. */
   V3D_FLOW_ALL_WAIT = 1 << 6,
};

static inline bool
v3d_flow_is(const nir_instr *instr, enum v3d_flow_mark mark)
{
   return instr->pass_flags & mark;
}

/* Before divisions are expanded and indexed arrays go to memory. */
void v3d_flow_find_constants(struct v3d_compile *c);

/* On optimized NIR, before the late clean-up. */
void v3d_flow_optimize_loops(struct v3d_compile *c);

/* Before and after the translation. */
void v3d_flow_begin(struct v3d_compile *c);
void v3d_flow_end(struct v3d_compile *c);

/* On the result, once the end-to-end proof has taken its copy. */
void v3d_flow_simplify(struct v3d_compile *c);
/* After the passes on VIR. */
void v3d_flow_reload_uniforms(struct v3d_compile *c);

void v3d_flow_enter_block(struct v3d_compile *c, nir_block *block);

/* Each returns false if it leaves the work to Mesa. */
bool v3d_flow_emit_alu(struct v3d_compile *c, nir_alu_instr *alu);
bool v3d_flow_emit_test(struct v3d_compile *c, nir_def *condition, enum v3d_qpu_cond *when_true);
bool v3d_flow_emit_if(struct v3d_compile *c, nir_if *nif);
bool v3d_flow_emit_loop(struct v3d_compile *c, nir_loop *loop);

/* Mesa's, from nir_to_vir.c. */
bool ntq_emit_comparison(struct v3d_compile *c, nir_alu_instr *compare_instr,
                         enum v3d_qpu_cond *out_cond);
enum v3d_qpu_cond ntq_emit_bool_to_cond(struct v3d_compile *c, nir_src src);
struct qreg ntq_emit_cond_to_bool(struct v3d_compile *c, enum v3d_qpu_cond cond);
void ntq_activate_execute_for_block(struct v3d_compile *c);
void ntq_emit_uniform_if(struct v3d_compile *c, nir_if *if_stmt);
void ntq_emit_instr(struct v3d_compile *c, nir_instr *instr);
void ntq_emit_cf_list(struct v3d_compile *c, struct exec_list *list);

#endif
