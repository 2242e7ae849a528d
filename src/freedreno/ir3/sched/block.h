/* SPDX-License-Identifier: MIT */

/* One block on its way through the engine: the part that both passes share.
 *
 * Node n is instrs[n], and instrs[n]->ip is n. One more node, the exit, comes last and has no
 * instruction: it waits for what the block leaves in flight.
 */

#ifndef IR3_SCHED_BLOCK_H
#define IR3_SCHED_BLOCK_H

#include "sched/solve.h"

#include "context.h"
#include "machine.h"
#include "tiers.h"

/* Nodes that matter for when they issue, not only for how long the block is. The last varying fetch
 * frees storage for other waves, and the first kill spares the rest of the shader.
 */
enum ir3_sched_urgency {
   IR3_NOT_URGENT,
   IR3_URGENT_KILL,
   IR3_URGENT_INPUT,
};

struct ir3_sched_block {
   struct ir3_block *block;
   struct ir3_instruction **instrs;
   uint32_t exit;
   struct ir3_sched_timing timing;
   uint8_t *urgency; /* enum ir3_sched_urgency */
   bool has_urgent;
   bool sketched;          /* its source order is a list schedule already */
   uint32_t vectors;       /* before allocation: the size of its vector loads and whole vec4s */
   bool shares_parts;      /* likewise: a collected value has other readers too */
   uint32_t last_original; /* likewise: an instruction with a higher `serialno` is a clone */
   bool merged;            /* after it: half registers overlay full ones */

   struct sched_builder *builder; /* until ir3_sched_block_freeze() */
   struct sched_graph *graph;
   struct ir3_sched_lister *lister; /* made on first use */

   /* The nodes that later ones are ordered against. */
   uint32_t last_pinned;
   uint32_t last_kill;
   uint32_t first_unkilled;
};

/* memory_order.c, prepare.c and address_order.c: what comes before any order is chosen */

/* Records the order of memory accesses, barriers and constant stores in `deps[]`. Returns whether
 * the block has any.
 */
bool ir3_sched_order_memory(struct ir3_block *block);

/* Gives every block a legal order to start from. Returns NULL, or why there is none. */
const char *ir3_sched_prepare(const struct sched_run *run, struct ir3 *ir);

/* Makes the live ranges of a0.x disjoint, and those of a1.x, cloning writers where it must. */
void ir3_sched_order_addresses(const struct sched_run *run, struct ir3_block *block);

/* graph.c */

/* Sorts the list by `ip`, which is below IR3_PLACE_COUNT, keeping the order within each part. */
void ir3_sched_partition(struct ir3_block *block);

/* Numbers the instructions, with those that belong at either end of the block moved there. The
 * result owns all the block's memory.
 */
struct ir3_sched_block *ir3_sched_block_create(const struct sched_run *run,
                                               struct ir3_block *block);

/* Adds each node in turn, the exit too, after ir3_sched_describe(). It gets every dependency
 * that does not come from an operand.
 */
void ir3_sched_block_add(struct ir3_sched_block *sb, uint32_t node, uint32_t flags);

/* A hazard of the node just added, with the edge that goes with it. */
void ir3_sched_block_hazard(struct ir3_sched_block *sb, uint32_t node, uint32_t producer,
                            enum ir3_sched_hazard_kind kind, int ticks);

void ir3_sched_block_freeze(struct ir3_sched_block *sb);

/* plan.c */

enum ir3_sched_effort {
   IR3_EFFORT_NONE,     /* it spills, and any other order would reload more */
   IR3_EFFORT_PREAMBLE, /* it runs once a draw, not once a thread */
   IR3_EFFORT_BRISK,
   IR3_EFFORT_THOROUGH,
};

#define IR3_SHORT_SHADER 3000 /* instructions ever created; a bound on compile time */

/* The effort for the body of a shader. Much of the time of a compile does not depend on its size,
 * so a short shader can afford more for each instruction.
 */
static inline enum ir3_sched_effort
ir3_sched_body_effort(const struct ir3 *ir)
{
   return ir->instr_count <= IR3_SHORT_SHADER ? IR3_EFFORT_THOROUGH : IR3_EFFORT_BRISK;
}

/* Runs the engine. `forecast` is what the first pass made of the block, or 0. */
struct sched_result ir3_sched_block_solve(struct sched_run *run, struct ir3_sched_block *sb,
                                          uint32_t pressure_limit, enum ir3_sched_effort effort,
                                          uint32_t forecast);

/* No order costs less. */
struct ir3_sched_length ir3_sched_block_bound(const struct ir3_sched_block *sb);

struct ir3_sched_length ir3_sched_block_length(const struct ir3_sched_block *sb,
                                               const uint32_t *order);

/* commit.c */

void ir3_sched_block_commit(const struct ir3_sched_block *sb, const uint32_t *order);

#endif
