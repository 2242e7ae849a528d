/* SPDX-License-Identifier: MIT */

/* List scheduling: making one order, a node at a time, from the nodes that are ready. */

#ifndef SCHED_LIST_H
#define SCHED_LIST_H

#include "sched/model.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What the list schedulers work to. Fill in the first group and leave the rest zero. */
struct sched_lister {
   void *mem_ctx;
   const struct sched_graph *graph;
   const struct sched_machine *machine; /* may be NULL */
   uint32_t limit;                      /* on pressure; SCHED_NONE for none */
   uint64_t seed;

   uint64_t work; /* so far, in about one unit for each look at a node */
   /* Made on first use. */
   struct sched_walk *forward, *backward;
   uint32_t *demand_rank;
};

/* Any policy that is a list of rules. `reasons`, by node, gets the deciding rule. It may be NULL.
 */
void sched_list_by_policy(struct sched_lister *lister, enum sched_policy policy, uint32_t *order,
                          const char **reasons);

/* Lets a node overtake others in `base` only if the rest of `base` then still fits, so the order is
 * never over the limit, nor further over it than `base`. Of the nodes that may go, it takes the one
 * with the least delay, then the highest `priority`, then the first in `base`. `priority` may be
 * NULL.
 */
void sched_advance(struct sched_lister *lister, const uint32_t *base, const uint32_t *priority,
                   uint32_t *order);

/* The same from the end of the block, by the edges' latencies alone. Nodes come out as late as they
 * can be, which makes a base that is both short and low in pressure. The highest `priority` is
 * last.
 */
void sched_retreat(struct sched_lister *lister, const uint32_t *base, const uint32_t *priority,
                   uint32_t *order);

/* Priorities for the above, as a ralloc child of the graph: first the highest `urgency`, which is
 * below 16, of the node or of any that waits for it; then, with `by_height`, the longest path.
 */
uint32_t *sched_urgent_first(const struct sched_graph *graph, const uint8_t *urgency,
                             bool by_height);

#ifdef __cplusplus
}
#endif

#endif
