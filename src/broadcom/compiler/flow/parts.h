/* SPDX-License-Identifier: MIT */

/* What the files behind flow.h share. */

#ifndef V3D_FLOW_PARTS_H
#define V3D_FLOW_PARTS_H

#include "broadcom/compiler/check/flow_check.h"
#include "compiler/nir/sched/compat.h"
#include "flow.h"
#include "util/u_dynarray.h"

/* v3d_compile.flow, which is NULL while the hooks are off. */
struct v3d_flow {
   struct flow_check *check;
   struct util_dynarray assumed; /* the tests of the mask that are known to be idle, in order */
};

/* registers.c */

struct v3d_flow_registers {
   unsigned words;       /* of one set of registers */
   unsigned *number;     /* by the index of a decl_reg's result */
   BITSET_WORD *live_in; /* a set for each block, along the paths that one lane takes */
};

struct v3d_flow_registers v3d_flow_find_live_registers(void *mem_ctx, nir_function_impl *impl);

/* conditions.c */

/* Sets every instruction's marks, to those of conditions alone. */
void v3d_flow_mark_conditions(nir_function_impl *impl);

/* Sets flag A in the active lanes in which the condition is `wanted`, and clears it in the rest. */
void v3d_flow_select_lanes(struct v3d_compile *c, nir_src condition, bool wanted);

static inline struct qinst *
v3d_flow_test_mask(struct v3d_compile *c)
{
   struct qinst *test = vir_MOV_dest(c, vir_nop_reg(), c->execute);
   vir_set_pf(c, test, V3D_QPU_PF_PUSHZ);
   return test;
}

/* lanes.c */

/* Adds all other marks to those of conditions. */
void v3d_flow_mark_lanes(nir_function_impl *impl);

/* Those that lead out of `node`, or for a loop those that belong to it. */
struct v3d_flow_jumps {
   unsigned breaks, continues;
};

struct v3d_flow_jumps v3d_flow_count_jumps(nir_cf_node *node);

/* The jump of `if (c) { moves; jump; }`, or NULL for any other `if`. */
nir_jump_instr *v3d_flow_exit_of(nir_if *nif);

/* Whether the `if` is such a break, and the last thing in its loop. */
bool v3d_flow_ends_trip(nir_if *nif);

/* Whether all lanes can take the `if` together even in masked flow. */
bool v3d_flow_is_steady_if(nir_if *nif);

#endif
