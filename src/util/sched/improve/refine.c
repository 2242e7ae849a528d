/* SPDX-License-Identifier: MIT */

/* Improves an order by rescheduling it with priorities taken from itself.
 *
 * A backward pass packs the nodes against the end of the block, which shows how late each can
 * afford to be; a forward pass by that urgency often closes gaps. Between such passes, seeded noise
 * on the priorities looks around the order. An order of equal cost becomes the new starting point,
 * so the search crosses plateaus.
 */

#include <string.h>

#include "util/sched/private.h"

/* Ranks count sixteenths of a position, so that small noise can reorder neighbours. */
#define POSITION 16

static void
rank_by_position(struct sched_search *search, const uint32_t *order, bool from_end)
{
   const uint32_t count = search->problem->graph->node_count;
   for (uint32_t step = 0; step < count; step++)
      search->rank[order[step]] = (from_end ? count - 1 - step : step) * POSITION;
}

static void
forward_backward(struct sched_search *search, const uint32_t *order)
{
   rank_by_position(search, order, true);
   sched_run_ranked(search, search->rank, true);
   rank_by_position(search, search->candidate, false);
   sched_run_ranked(search, search->rank, false);
}

/* Shakes one stretch of the order. In a long block a gain in one place would otherwise be lost
 * among losses elsewhere.
 */
static void
perturb(struct sched_search *search, const uint32_t *order)
{
   const uint32_t count = search->problem->graph->node_count;
   const uint64_t seed = sched_random(search->seed, search->refine_rounds++);
   const uint32_t reach = 2u << (seed % 5);
   const uint32_t length = MIN2(count, 4 * reach);
   const uint32_t first = (uint32_t)((seed >> 32) % (count - length + 1));

   rank_by_position(search, order, false);
   for (uint32_t step = first; step < first + length; step++)
      search->rank[order[step]] += (uint32_t)sched_random(seed, step) % (reach * POSITION);
   sched_run_ranked(search, search->rank, false);
}

bool
sched_try_refine(struct sched_search *search, uint32_t patience)
{
   const uint32_t count = search->problem->graph->node_count;
   bool improved = !search->best.order && sched_try_policy(search, SCHED_POLICY_SOURCE);
   if (count < 2 || sched_search_done(search))
      return improved;

   uint32_t *current = linear_alloc_array(search->memory, uint32_t, count);
   memcpy(current, search->best_order, count * sizeof(uint32_t));
   for (uint32_t idle = 0; idle < patience && !sched_search_done(search);) {
      if (idle == 0)
         forward_backward(search, current);
      else
         perturb(search, current);

      struct sched_cost cost;
      const bool gained = sched_search_score(search, "refine", &cost);
      if (!sched_cost_less(search->best.cost, cost))
         memcpy(current, search->candidate, count * sizeof(uint32_t));
      improved |= gained;
      idle = gained ? 0 : idle + 1;
   }
   return improved;
}
