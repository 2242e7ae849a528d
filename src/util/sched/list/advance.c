/* SPDX-License-Identifier: MIT */

/* List scheduling with a guarantee on pressure.
 *
 * A greedy scheduler that only watches the present pressure starts more than it can finish. This
 * one keeps the pressure that finishing in the base order would reach at each step. Issuing a node
 * early raises that by at most the node's present change in pressure, and only up to its old place,
 * so the node may go if that stretch stays under the limit. The base order's next node always may.
 */

#include "sched/pressure.h"

#include "walk.h"

/* A node overtakes at most this many places, which keeps a step's cost constant. */
#define MAX_OVERTAKE 256

struct advance {
   struct sched_walk *walk;
   struct sched_tracker tracker;
   const uint32_t *priority;
   int64_t limit;
   uint32_t *place;  /* by node, in the base order */
   int32_t *outlook; /* by place: an upper bound on the pressure after it */
   uint32_t front;   /* the first place whose node has not issued */

   /* For this step: the highest pressure before each of the first `known` places from the front. */
   int32_t peak_before[MAX_OVERTAKE + 1];
   uint32_t known;
};

static bool
fits(struct advance *a, uint32_t node)
{
   if (a->limit == SCHED_NONE || a->place[node] == a->front)
      return true;
   if (a->place[node] - a->front > MAX_OVERTAKE)
      return false;

   const int32_t change = sched_tracker_growth(&a->tracker, node);
   if (change <= 0)
      return true;

   const uint32_t distance = a->place[node] - a->front;
   for (; a->known <= distance; a->known++) {
      const int32_t peak = a->peak_before[a->known - 1];
      if (peak + change > a->limit)
         return false;
      a->peak_before[a->known] = MAX2(peak, a->outlook[a->front + a->known - 1]);
   }
   return a->peak_before[distance] + change <= a->limit;
}

static uint32_t
choose(struct advance *a, uint32_t *delay)
{
   const struct sched_walk *walk = a->walk;
   uint32_t best = SCHED_NONE;
   uint64_t best_key = UINT64_MAX;

   a->peak_before[0] = (int32_t)a->tracker.pressure;
   a->known = 1;

   for (uint32_t slot = 0; slot < walk->ready_count; slot++) {
      const uint32_t node = walk->ready[slot].node;
      const bool eager = walk->graph->nodes[node].flags & SCHED_NODE_EAGER;
      const uint32_t priority = eager ? UINT32_MAX : a->priority ? a->priority[node] : 0;
      const uint64_t key = (uint64_t)~priority << 32 | a->place[node];
      if (best != SCHED_NONE && !*delay && key > best_key)
         continue;

      const uint32_t wait = sched_walk_delay(walk, node);
      const bool better = best == SCHED_NONE || wait < *delay || (wait == *delay && key < best_key);
      if (better && fits(a, node)) {
         best = slot;
         best_key = key;
         *delay = wait;
      }
   }
   return best;
}

void
sched_advance(struct sched_lister *lister, const uint32_t *base, const uint32_t *priority,
              uint32_t *order)
{
   const struct sched_graph *graph = lister->graph;
   struct advance a = {
      .walk = sched_lister_walk(lister, false),
      .priority = priority,
      .limit = lister->limit,
      .outlook = ralloc_array(NULL, int32_t, graph->node_count),
   };
   a.place = a.walk->rank;
   a.tracker = sched_tracker_create(a.outlook, graph);

   for (uint32_t place = 0; place < graph->node_count; place++)
      a.place[base[place]] = place;
   if (a.limit != SCHED_NONE)
      sched_order_pressure(graph, base, (uint32_t *)a.outlook);

   /* The walk always shows the ready node of the lowest rank, so the front is never hidden. */
   sched_walk_start(a.walk, false);
   for (uint32_t step = 0; step < graph->node_count; step++) {
      uint32_t delay = 0;
      const uint32_t before = a.tracker.pressure;
      lister->work += a.walk->ready_count;
      const uint32_t node = order[step] = sched_walk_issue(a.walk, choose(&a, &delay));

      const int32_t change = (int32_t)(sched_tracker_issue(&a.tracker, node) - before);
      if (a.limit != SCHED_NONE && change) {
         for (uint32_t place = a.front; place < a.place[node]; place++)
            a.outlook[place] += change;
      }

      a.place[node] = SCHED_NONE;
      while (a.front < graph->node_count && a.place[base[a.front]] == SCHED_NONE)
         a.front++;
   }
   ralloc_free(a.outlook);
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
