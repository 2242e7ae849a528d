/* SPDX-License-Identifier: MIT */

/* List scheduling with a guarantee on pressure: a node goes out of turn only if the profile of the
 * base order allows it. The base order's next node always may, so the walk is never stuck.
 *
 * The profile is the upper bound. An exact one fills the registers further, and measures no better.
 */

#include "sched/pressure.h"
#include "sched/sort.h"

#include "walk.h"

/* Without a limit there is no profile. A node's rank is its place in the base order. */
static bool
may_issue(const struct sched_lister *lister, const struct sched_walk *walk,
          struct sched_profile *profile, uint32_t node)
{
   if (!profile)
      return true;
   const uint32_t *place = walk->rank, front = profile->next[lister->graph->node_count];
   return node == front || (place[node] - place[front] <= SCHED_HORIZON &&
                            sched_profile_fits(profile, node, lister->limit));
}

/* Lower is better. */
static uint64_t
key_of(const struct sched_walk *walk, const uint32_t *priority, uint32_t node)
{
   const bool eager = walk->graph->nodes[node].flags & SCHED_NODE_EAGER;
   const uint32_t wanted = eager ? UINT32_MAX : priority ? priority[node] : 0;
   return (uint64_t)~wanted << 32 | walk->rank[node];
}

/* Delays and the profile are dear, so each is asked only about a node that could still win, and
 * first about the one that usually does.
 */
static uint32_t
choose(const struct sched_lister *lister, const struct sched_walk *walk,
       struct sched_profile *profile, const uint64_t *keys)
{
   if (walk->ready_count == 1)
      return 0;

   uint32_t favourite = 0;
   uint64_t best_key = UINT64_MAX;
   for (uint32_t slot = 0; slot < walk->ready_count; slot++) {
      if (keys[walk->ready[slot].node] < best_key) {
         favourite = slot;
         best_key = keys[walk->ready[slot].node];
      }
   }

   uint32_t best = SCHED_NONE, best_delay = UINT32_MAX;
   if (may_issue(lister, walk, profile, walk->ready[favourite].node)) {
      best = favourite;
      best_delay = sched_walk_delay(walk, walk->ready[favourite].node);
      if (!best_delay)
         return best;
   }

   /* Where the favourite does not fit, most others do not either. */
   const bool crowded = best == SCHED_NONE;
   for (uint32_t slot = 0; slot < walk->ready_count; slot++) {
      const uint32_t node = walk->ready[slot].node;
      if (slot == favourite || (!best_delay && keys[node] > best_key) ||
          (crowded && !may_issue(lister, walk, profile, node)))
         continue;

      const uint32_t delay = sched_walk_delay(walk, node);
      const bool better = delay < best_delay || (delay == best_delay && keys[node] < best_key);
      if (better && (crowded || may_issue(lister, walk, profile, node))) {
         best = slot;
         best_key = keys[node];
         best_delay = delay;
      }
   }
   /* The walk always shows the ready node of the lowest rank, which is the front. */
   assert(best != SCHED_NONE);
   return best;
}

static void
list(struct sched_lister *lister, struct sched_walk *walk, const uint32_t *base,
     const uint32_t *priority, uint32_t *order)
{
   const struct sched_graph *graph = walk->graph;
   assert(base != order && sched_order_is_legal(graph, base));
   struct sched_profile *profile =
      lister->limit == SCHED_NONE ? NULL : sched_profile_create(NULL, graph, base, false);

   uint64_t *keys = ralloc_array(NULL, uint64_t, graph->node_count);
   for (uint32_t place = 0; place < graph->node_count; place++) {
      walk->rank[base[place]] = place;
      keys[base[place]] = key_of(walk, priority, base[place]);
   }
   sched_walk_start(walk, false);

   for (uint32_t step = 0; step < graph->node_count; step++) {
      lister->work += walk->ready_count;
      order[step] = sched_walk_issue(walk, choose(lister, walk, profile, keys));
      if (profile)
         sched_profile_issue(profile, order[step]);
   }
   ralloc_free(profile);
   ralloc_free(keys);
}

void
sched_advance(struct sched_lister *lister, const uint32_t *base, const uint32_t *priority,
              uint32_t *order)
{
   list(lister, sched_lister_walk(lister, false), base, priority, order);
}

void
sched_retreat(struct sched_lister *lister, const uint32_t *base, const uint32_t *priority,
              uint32_t *order)
{
   const uint32_t count = lister->graph->node_count;
   uint32_t *mirrored = ralloc_memdup(NULL, base, count * sizeof(*base));
   sched_reverse(mirrored, count);
   list(lister, sched_lister_walk(lister, true), mirrored, priority, order);
   sched_reverse(order, count);
   ralloc_free(mirrored);
}

uint32_t *
sched_urgent_first(const struct sched_graph *graph, const uint8_t *urgency, bool by_height)
{
   const unsigned height_bits = 28;
   uint32_t *priority = ralloc_array(graph, uint32_t, graph->node_count);
   for (uint32_t step = graph->node_count; step--;) {
      const uint32_t node = graph->source_order[step];
      uint32_t highest = urgency[node];
      assert(highest <= UINT32_MAX >> height_bits);
      sched_foreach_succ (edge, graph, node)
         highest = MAX2(highest, priority[edge->node] >> height_bits);
      priority[node] = highest << height_bits;
      if (by_height)
         priority[node] |= MIN2(graph->height[node], BITFIELD_MASK(height_bits));
   }
   return priority;
}
