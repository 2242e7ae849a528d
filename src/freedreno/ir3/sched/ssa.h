/* SPDX-License-Identifier: MIT */

/* The pass before register allocation: what it knows about the whole shader. Blocks are scheduled
 * in layout order, so a block's dominators and forward predecessors are finished before it.
 */

#ifndef IR3_SCHED_SSA_H
#define IR3_SCHED_SSA_H

#include "block.h"

/* The register files that a longer live range can exhaust. */
enum ir3_ssa_file {
   IR3_SSA_GPR,       /* in half registers */
   IR3_SSA_PREDICATE, /* any component of p0 */
   IR3_SSA_P0_X,      /* predicates that predt and predf read, which must be in p0.x */
   IR3_SSA_FILES,
};

/* A point on the shortest path from the start of the shader. */
struct ir3_ssa_time {
   uint32_t tick;
   /* Instructions with at least this serial number are still in flight. */
   uint32_t ss_from;
   uint32_t sy_from;
   uint8_t ss_left;
   uint8_t sy_left;
};

/* By the `name` that Mesa's liveness gives to a definition. */
struct ir3_ssa_def {
   uint32_t serial; /* 0 until it is scheduled */
   uint32_t end_tick;
   uint32_t unscheduled_uses;
   uint32_t height; /* cycles from its issue to the end of its block */
   bool feeds_phi;
   bool needs_p0_x;
   bool dead; /* hoisting has ended it sooner than the liveness sets say */

   /* Its parts in the graph that is being built, if `graph` is that one's number. */
   uint32_t graph;
   uint32_t first_part;
   uint32_t part_count;
};

struct ir3_ssa_block {
   struct ir3_ssa_time exit;
   uint32_t peak[IR3_SSA_FILES];
   uint32_t entry_pressure;
   uint32_t most_pressure; /* in any order */
   uint32_t instr_count;
   uint32_t walk; /* the last walk over blocks that reached it */
};

struct ir3_ssa {
   struct ir3 *ir;
   struct sched_run run;
   struct ir3_liveness *live;
   struct ir3_ssa_def *defs;
   struct ir3_ssa_block *blocks;
   uint32_t limit[IR3_SSA_FILES];
   uint32_t body_index; /* of the first block after the preamble */
   uint32_t serial;
   uint32_t graphs;
   uint32_t walks;
};

/* ssa.c */

/* Computes liveness, and each block's pressure in its present order. */
void ir3_ssa_analyze(struct ir3_ssa *ssa);

/* Whether the register is a definition with a `name`, or reads one. */
bool ir3_ssa_is_def(const struct ir3_register *dst);
bool ir3_ssa_is_use(const struct ir3_register *src);

enum ir3_ssa_file ir3_ssa_file(const struct ir3_ssa *ssa, const struct ir3_register *def);
uint32_t ir3_ssa_size(const struct ir3_register *def);
bool ir3_ssa_live_out(const struct ir3_ssa *ssa, const struct ir3_block *block,
                      const struct ir3_register *def);
uint32_t ir3_ssa_entry_pressure(const struct ir3_ssa *ssa, const struct ir3_block *block);
struct ir3_ssa_time ir3_ssa_entry_time(const struct ir3_ssa *ssa, const struct ir3_block *block);

/* What source `n` of `reader` would wait for at `now`, if `def` has been scheduled. The result has
 * flags and nops, but no stalls.
 */
struct ir3_wait ir3_ssa_wait(const struct ir3_ssa *ssa, struct ir3_register *def,
                             struct ir3_instruction *reader, unsigned n, struct ir3_ssa_time now);

/* ssa_graph.c */

struct ir3_sched_block *ir3_ssa_build_graph(struct ir3_ssa *ssa, struct ir3_block *block);

/* ssa_tier.c */

/* Returns the pressure limit to work to, and leaves each block in an order that meets it. */
uint32_t ir3_ssa_choose_tier(struct ir3_ssa *ssa, struct ir3_shader_variant *v);

/* ssa_hoist.c */

/* Rewrites the block in `order` and records its timing. With `hoist`, its idle cycles are filled
 * from the blocks that it dominates.
 */
void ir3_ssa_commit(struct ir3_ssa *ssa, struct ir3_sched_block *sb, const uint32_t *order,
                    bool hoist);

#endif
