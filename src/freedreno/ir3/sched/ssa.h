/* SPDX-License-Identifier: MIT */

/* The pass before register allocation: what it knows about the whole shader. Blocks are scheduled
 * in layout order, so a block's dominators and forward predecessors are finished before it.
 */

#ifndef IR3_SCHED_SSA_H
#define IR3_SCHED_SSA_H

#include "block.h"
#include "ir3_ra.h"

/* Left to the allocator where a miss is dear: one register, for alignment or a copy. */
#define IR3_ALLOCATOR_SLACK 2

/* The register files that a longer live range can exhaust. */
enum ir3_sched_file {
   IR3_SSA_GPR,       /* in half registers */
   IR3_SSA_PREDICATE, /* any component of p0 */
   IR3_SSA_P0_X,      /* predicates that predt and predf read, which must be in p0.x */
   IR3_SSA_FILES,
};

/* A point on the shortest path from the start of the shader. */
struct ir3_sched_time {
   uint32_t tick;
   /* Instructions with at least this serial number are still in flight. */
   uint32_t ss_from;
   uint32_t sy_from;
   uint8_t ss_left;
   uint8_t sy_left;
};

/* By a definition's `name`. IR3_REG_KILL marks one use in each block that the value dies in. */
struct ir3_sched_def {
   struct ir3_register *reg;
   uint32_t size;        /* its pressure */
   uint32_t height;      /* cycles from its issue to the end of its block */
   uint32_t peak_before; /* the highest pressure ahead of it, in its block's present order */
   uint32_t unscheduled_uses;
   uint8_t file; /* enum ir3_sched_file */
   bool feeds_phi;
   bool speculable;
   bool scalar;
   bool held; /* a split that is waiting for its lookup */

   /* While liveness is computed. */
   uint32_t first_use;
   uint32_t seen_in;

   uint32_t serial; /* 0 until it is scheduled */
   uint32_t end_tick;

   /* Its parts in the graph that is being built, if `graph` is that one's number. */
   uint32_t graph;
   uint32_t first_part;
   uint16_t part_count;
   bool dies;
   bool unread; /* a lookup whose result nothing in the graph has waited for yet */
};

struct ir3_sched_block_info {
   struct ir3_sched_time exit;
   uint32_t peak[IR3_SSA_FILES];
   uint32_t entry_pressure;
   uint32_t
      hoisted; /* what has risen out of it or past it adds this to the pressure at its start */
   uint32_t results; /* the size of all that it defines */
   uint32_t half_results;
   uint32_t shared_loads; /* the size of their results */
   uint32_t instr_count;
   uint32_t loads;
   bool counts_shared;
   bool spills;
   bool sketched; /* its order already takes what registers the tier has */
   /* The last walks over blocks that reached its start and its end. */
   uint32_t walk;
   uint32_t live_out_walk;
};

struct ir3_sched_ssa {
   struct ir3 *ir;
   struct sched_run *run;
   struct ir3_sched_context *ctx;
   struct ir3_sched_def *defs;
   uint32_t def_count;
   struct ir3_sched_block_info *blocks;
   uint32_t limit[IR3_SSA_FILES]; /* for hoisting */
   unsigned other_files;          /* the flags of registers that lie outside the general file */
   uint32_t block_count;
   uint32_t body_index;    /* of the first block after the preamble */
   uint32_t last_original; /* the highest `serialno` that is not a clone's */
   uint32_t serial;
   uint32_t graphs;
   uint32_t walks;
};

/* ssa_clone.c. It needs dominance, and comes before the analysis. */

void ir3_sched_clone_values(struct ir3_sched_ssa *ssa);

/* ssa_live.c */

/* Computes liveness, and each block's pressure in its present order. */
void ir3_sched_analyze(struct ir3_sched_ssa *ssa);

/* Counts the instruction's reads as done in `block`. Returns the pressure that ends with them. */
uint32_t ir3_sched_retire_sources(struct ir3_sched_ssa *ssa, struct ir3_instruction *instr,
                                  const struct ir3_block *block);

/* Whether the register is a definition with a `name`, or reads one. */
static inline bool
ir3_sched_is_def(const struct ir3_register *dst)
{
   return ra_reg_is_dst(dst) || ra_reg_is_predicate(dst);
}

static inline bool
ir3_sched_is_use(const struct ir3_register *src)
{
   return (src->flags & IR3_REG_SSA) && src->def && ir3_sched_is_def(src->def);
}

static inline uint32_t
ir3_sched_def_size(const struct ir3_sched_ssa *ssa, const struct ir3_register *def)
{
   return ssa->defs[def->name].size;
}

/* The allocator reuses a vector's dead components, and moves its live ones, as soon as it has been
 * split. Either would wait for a lookup that is in flight, so its splits are held back.
 */
static inline bool
ir3_sched_stays_whole(struct ir3_instruction *instr)
{
   return !is_meta(instr) && ir3_sched_result_needs_sy(instr);
}

/* ssa_time.c */

struct ir3_sched_time ir3_sched_entry_time(const struct ir3_sched_ssa *ssa,
                                           const struct ir3_block *block);

/* What source `n` of `reader` would wait for at `now`, if `def` has been scheduled. The result has
 * flags and nops, but no stalls.
 */
struct ir3_sched_wait ir3_sched_source_wait(const struct ir3_sched_ssa *ssa,
                                            struct ir3_register *def,
                                            struct ir3_instruction *reader, unsigned n,
                                            struct ir3_sched_time now);

/* ssa_graph.c */

struct ir3_sched_block *ir3_sched_ssa_graph(struct ir3_sched_ssa *ssa, struct ir3_block *block);

/* ssa_tier.c */

/* Returns the pressure limit to work to, and leaves each block in an order that meets it. */
uint32_t ir3_sched_choose_tier(struct ir3_sched_ssa *ssa);

/* The limit for one block, given the shader's. */
uint32_t ir3_sched_block_limit(const struct ir3_sched_ssa *ssa, const struct ir3_block *block,
                               uint32_t limit);

/* What the block's search may use of that. */
uint32_t ir3_sched_usable_registers(const struct ir3_sched_block *sb, uint32_t limit);

/* ssa_hoist.c: filling one block's idle cycles from the blocks that it dominates */

#define IR3_MAX_HOIST_CANDIDATES 96 /* a bound on the work for each idle cycle */

struct ir3_sched_hoist {
   struct ir3_sched_ssa *ssa;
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
bool ir3_sched_hoist_begin(struct ir3_sched_hoist *h, struct ir3_sched_ssa *ssa,
                           struct ir3_block *block);

/* Takes from a later block an instruction that can issue at `now` without a wait, or returns NULL.
 * `idle` cycles are left to fill, and `peak` is the block's own highest pressure from here on.
 */
struct ir3_instruction *ir3_sched_hoist_take(struct ir3_sched_hoist *h, struct ir3_sched_time now,
                                             uint32_t idle, uint32_t peak);

/* commit.c */

/* Rewrites the block in `order` and records its timing. With `may_hoist`, its idle cycles are
 * filled from the blocks that it dominates.
 */
void ir3_sched_ssa_commit(struct ir3_sched_ssa *ssa, struct ir3_sched_block *sb,
                          const uint32_t *order, bool may_hoist);

#endif
