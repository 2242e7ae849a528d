/* SPDX-License-Identifier: MIT */

/* The steps of one attempt of V3D's ladder of strategies, in order. Under the policy `stock`,
 * which reports no pressure, they ask for nothing.
 */

#ifndef V3D_LADDER_H
#define V3D_LADDER_H

#include "compiler/nir/sched/target.h"
#include "v3d_compiler.h"

enum v3d_ladder_request {
   V3D_LADDER_GO_ON,
   V3D_LADDER_FORBID_SPILLS,
   V3D_LADDER_NO_TMU_PIPELINING,
   V3D_LADDER_STOP, /* generate no code, and take the attempt to have failed allocation */
};

/* Starts zeroed, and lasts for all attempts at one shader. */
struct v3d_ladder {
   /* The last attempt was stopped, and a strategy that only schedules lookups otherwise may fit. */
   bool retry_lookups;

   /* The rest is private. */
   bool stock;
   struct nir_sched_target target;
   unsigned input_addresses[V3D_MAX_VS_INPUTS / 4];
   enum v3d_ladder_request request;
   uint64_t overflowed_excess; /* the lowest with which this many registers were too few, or 0 */
   uint64_t compiled_excess;   /* the lowest among the attempts that compiled, with spills */
   bool has_wide_stores;       /* in this attempt, which four threads must split */
   bool keeps_wide_stores;     /* four threads have failed, or would be slower */
   bool compiled;
   bool needs_spills; /* an attempt was forbidden them, and failed */
};

/* Gives `options` its target. Returns the threads to compile for. */
unsigned v3d_ladder_begin(struct v3d_ladder *ladder, const struct v3d_compile *c,
                          nir_schedule_options *options);

/* After scheduling. Settles the threads of a shader with wide stores, and returns them. If no order
 * fits, trades arithmetic for registers across blocks.
 */
unsigned v3d_ladder_revise(struct v3d_ladder *ladder, const struct v3d_compile *c,
                           const nir_schedule_options *options);

/* Just before code generation. Splits the live ranges of a shader that will spill. */
enum v3d_ladder_request v3d_ladder_prepare(struct v3d_ladder *ladder, const struct v3d_compile *c);

/* After code generation. */
void v3d_ladder_end(struct v3d_ladder *ladder, const struct v3d_compile *c);

#endif
