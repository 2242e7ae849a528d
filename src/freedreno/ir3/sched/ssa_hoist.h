/* SPDX-License-Identifier: MIT */

/* Filling one block's idle cycles from the blocks that it dominates. */

#ifndef IR3_SCHED_SSA_HOIST_H
#define IR3_SCHED_SSA_HOIST_H

#include "ssa.h"

#define IR3_MAX_HOIST_CANDIDATES 96

struct ir3_hoist {
   struct ir3_ssa *ssa;
   struct ir3_block *block;
   /* The most wanted first. */
   struct {
      struct ir3_instruction *instr; /* NULL once it has been tried */
      int need;
   } candidates[IR3_MAX_HOIST_CANDIDATES];
   unsigned candidate_count;
   /* The pressure that hoisted values add from here to the end of the block. */
   uint32_t added;
};

/* Returns whether there is any candidate. */
bool ir3_hoist_begin(struct ir3_hoist *h, struct ir3_ssa *ssa, struct ir3_block *block);

/* Takes from a later block an instruction that can issue at `now` without a wait, or returns NULL.
 * `idle` cycles are left to fill, and `peak` is the block's own highest pressure from here on.
 */
struct ir3_instruction *ir3_hoist_take(struct ir3_hoist *h, struct ir3_ssa_time now, uint32_t idle,
                                       uint32_t peak);

#endif
