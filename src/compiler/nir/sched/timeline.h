/* SPDX-License-Identifier: MIT */

/* The machine's state as a block's nodes issue in order: its units, flags and batch of lookups. */

#ifndef NIR_SCHED_TIMELINE_H
#define NIR_SCHED_TIMELINE_H

#include "block.h"

struct nir_sched_timeline {
   const struct nir_sched_block *block;
   uint32_t *operands_ready; /* by node: a cycle */
   uint32_t *awaited_batch;  /* by node: the latest batch that it takes a result from, or 0 */

   uint32_t now; /* when the last node issued */
   uint32_t unit_free[NIR_SCHED_UNIT_COUNT];
   uint32_t flags;
   uint32_t stream;

   /* Instructions: all that the back end has emitted, and those that another order might save. */
   uint32_t emitted, overhead;
   uint32_t literal_expiry[NIR_SCHED_LITERAL_COUNT]; /* the `emitted` at which it is out of reach */

   uint32_t batch; /* the number of the open batch, from 1 */
   uint32_t batch_lookups, batch_words;
   uint32_t switched_at; /* the `emitted` at the last switch, less the loads of its results */
};

void nir_sched_timeline_init(struct nir_sched_timeline *t, void *mem_ctx,
                             const struct nir_sched_block *block);

/* Whether issuing the node next would close the open batch, with a thread switch. */
bool nir_sched_timeline_waits(const struct nir_sched_timeline *t, uint32_t node);

/* The cycle in which the node would issue next. */
uint32_t nir_sched_timeline_start(const struct nir_sched_timeline *t, uint32_t node);

void nir_sched_timeline_issue(struct nir_sched_timeline *t, uint32_t node);

/* Whether the node's literal is at hand. */
static inline bool
nir_sched_timeline_has_literal(const struct nir_sched_timeline *t, uint32_t node)
{
   return t->emitted < t->literal_expiry[t->block->nodes[node].literal];
}

/* The cycles so far, if nothing is reordered later. */
uint32_t nir_sched_timeline_cycles(const struct nir_sched_timeline *t);

/* The instructions that follow the last thread switch. */
static inline uint32_t
nir_sched_timeline_tail(const struct nir_sched_timeline *t)
{
   return t->batch_lookups ? 0 : t->emitted - t->switched_at;
}

static inline uint32_t
nir_sched_timeline_batches(const struct nir_sched_timeline *t)
{
   return t->batch - (t->batch_lookups == 0);
}

/* No order of the block makes fewer, if each holds this many words. */
uint32_t nir_sched_fewest_batches(const struct nir_sched_block *block, unsigned batch_words);

/* What no later scheduler can undo: the overhead, and the weight of the thread switches. */
uint64_t nir_sched_timeline_cost(const struct nir_sched_timeline *t);

/* No order of the block costs less than this. */
uint64_t nir_sched_timeline_bound(const struct nir_sched_block *block);

#endif
