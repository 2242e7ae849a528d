/* SPDX-License-Identifier: MIT */

/* Running Mesa's register allocator and final scheduler on a copy of the program. */

#ifndef GP_SCHED_TRIAL_H
#define GP_SCHED_TRIAL_H

#include "ir/gp/gpir.h"

#define GP_MAX_INSTRUCTIONS 512
/* Trials run past the limit, to tell how far a program is from fitting. */
#define GP_TRIAL_INSTRUCTIONS (2 * GP_MAX_INSTRUCTIONS)

struct gp_trial {
   bool completed; /* registers were allocated, and the code is sound and within the limit */
   uint32_t instructions;
   uint32_t nodes_copied;
};

/* Compiles `block` as its nodes are now listed, or every block if it is NULL, and gives up after
 * `limit` instructions.
 */
struct gp_trial gp_trial_run(gpir_compiler *comp, const gpir_block *block, uint32_t limit);

#endif
