/* SPDX-License-Identifier: MIT */

/* One block as a graph, and the steps that order it. */

#ifndef NIR_SCHED_BLOCK_H
#define NIR_SCHED_BLOCK_H

#include "sched/solve.h"
#include "function.h"
#include "prices.h"

enum nir_sched_unit {
   NIR_SCHED_ADD,
   NIR_SCHED_MUL,
   NIR_SCHED_SIGNAL, /* loads a uniform or a lookup's result beside the two ALUs */
   NIR_SCHED_UNIT_COUNT,
};

/* Contents of the flags. Any other is the number of the instruction that defines a condition. */
#define NIR_SCHED_NO_FLAGS        0
#define NIR_SCHED_SCRATCH_FLAGS   UINT32_MAX
#define NIR_SCHED_EXECUTION_FLAGS (UINT32_MAX - 1)

/* Constants that the back end makes up as it emits code. It reuses one that it loaded a moment ago.
 */
enum nir_sched_literal {
   NIR_SCHED_NO_LITERAL,
   NIR_SCHED_SIGN_BIT,
   NIR_SCHED_INVERSE_PI,
   NIR_SCHED_FIRST_ADDRESS, /* of an input or output word */
   NIR_SCHED_LITERAL_COUNT = NIR_SCHED_FIRST_ADDRESS + 32,
};

/* How many of the back end's instructions "a moment" is, as in try_opt_ldunif(). */
#define NIR_SCHED_LITERAL_REACH 20

/* A run of instructions that stay together, and what it asks of the machine. An edge with a latency
 * carries a result; one without only orders.
 */
struct nir_sched_node {
   uint32_t first, count; /* in nir_sched_block.members */

   uint32_t slots[NIR_SCHED_UNIT_COUNT];
   uint32_t latency;
   uint32_t flags_needed, flags_left;
   /* For a load from a uniform address: where it starts and ends. 0 for other nodes. */
   uint32_t stream_start, stream_end;
   uint8_t literal; /* enum nir_sched_literal */
   uint8_t result_words;
   bool lookup; /* goes through the memory unit, and so joins a batch */
   bool drains; /* waits for every outstanding lookup */
};

/* About how many instructions the back end emits for it. */
static inline uint32_t
nir_sched_node_length(const struct nir_sched_node *node)
{
   return node->slots[NIR_SCHED_ADD] + node->slots[NIR_SCHED_MUL] + node->slots[NIR_SCHED_SIGNAL];
}

/* Up to this many bytes of a stream are read and dropped, to save a seek, as V3D does. */
#define NIR_SCHED_STREAM_SKIP 12

static inline bool
nir_sched_continues_stream(const struct nir_sched_node *node, uint32_t address)
{
   return node->stream_start != UINT32_MAX && node->stream_start - address <= NIR_SCHED_STREAM_SKIP;
}

struct nir_sched_block {
   struct nir_sched_function *function;
   nir_block *block;
   nir_instr **members;
   struct nir_sched_node *nodes;
   const struct sched_graph *graph;
   /* Whether the block's last lookup is likely to be the fragment shader's last. */
   bool ends_fragment;
};

/* graph.c */

/* NULL when the block must stay as it is. Free it with ralloc_free(). */
struct nir_sched_block *nir_sched_block_create(struct nir_sched_function *f, nir_block *block,
                                               const struct sched_run *run);

/* commit.c */

void nir_sched_commit(const struct nir_sched_block *b, const uint32_t *order);

/* machine.c */

/* Adds what `instr` costs to its node. */
void nir_sched_add_cost(const struct nir_sched_function *f, nir_instr *instr,
                        struct nir_sched_node *node);

/* lock.c */

struct nir_sched_critical_section {
   const uint32_t *member; /* by node, 1 or 0; NULL if the block takes no lock */
   uint32_t tolerated;     /* the length under the lock that costs nothing */
};

struct nir_sched_critical_section nir_sched_find_critical_section(const struct nir_sched_block *b);

/* cluster.c */

struct nir_sched_cluster_options {
   uint32_t window;       /* how many nodes of the base order compete to issue next */
   uint32_t pair_limit;   /* the pressure that pairing may raise the order to */
   uint32_t stream_limit; /* and reading streams in order */
   uint32_t lookup_limit; /* and batching */
   /* By node, or NULL: lookups that wait until the results of all others have arrived. */
   const uint32_t *held;
};

/* Adds parallelism to `base`, within the limits. Returns the work done. */
uint64_t nir_sched_cluster(const struct nir_sched_block *b, const uint32_t *base,
                           struct nir_sched_cluster_options options, uint32_t *order);

/* address_reuse.c */

/* Rearranges `order` so that output stores reuse the addresses of input loads. Returns whether it
 * found any that can.
 */
bool nir_sched_reuse_addresses(const struct nir_sched_block *b, uint32_t *order);

/* plan.c */

/* Chooses an order, which lives as long as the block, and adds its pressure to the target. */
const uint32_t *nir_sched_choose_order(const struct nir_sched_block *b, struct sched_run *run);

#endif
