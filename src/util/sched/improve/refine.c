/* SPDX-License-Identifier: MIT */

/* Reschedules an order with ranks taken from itself. */

#include "sched/improve.h"
#include "sched/random.h"
#include "util/sched/list/walk.h"

/* Ranks count sixteenths of a position, so that small noise can reorder neighbours. */
#define POSITION 16

static struct sched_walk *
ranked_walk(struct sched_lister *lister, const uint32_t *order, bool backward)
{
   struct sched_walk *walk = sched_lister_walk(lister, backward);
   const uint32_t count = lister->graph->node_count;
   for (uint32_t step = 0; step < count; step++)
      walk->rank[order[step]] = (backward ? count - 1 - step : step) * POSITION;
   return walk;
}

/* A backward pass packs the nodes against the end of the block, which shows how late each can
 * afford to be. A forward pass by that urgency often closes gaps.
 */
void
sched_repack_order(struct sched_lister *lister, const uint32_t *from, uint32_t *order)
{
   sched_list_by_rank(lister, ranked_walk(lister, from, true), order);
   sched_list_by_rank(lister, ranked_walk(lister, order, false), order);
}

/* Shakes one stretch of the order, by 2 to 32 places. In a long block a gain in one place would
 * otherwise be lost among losses elsewhere.
 */
void
sched_perturb_order(struct sched_lister *lister, const uint32_t *from, uint32_t round,
                    uint32_t *order)
{
   const uint32_t count = lister->graph->node_count;
   const uint64_t seed = sched_random(lister->seed, round);
   const uint32_t reach = 2u << (seed % 5);
   const uint32_t length = MIN2(count, 4 * reach);
   const uint32_t first = (uint32_t)((seed >> 32) % (count - length + 1));

   struct sched_walk *walk = ranked_walk(lister, from, false);
   for (uint32_t step = first; step < first + length; step++)
      walk->rank[from[step]] += (uint32_t)sched_random(seed, step) % (reach * POSITION);
   sched_list_by_rank(lister, walk, order);
}
