/* SPDX-License-Identifier: MIT */

/* At each place in the order, this starts a group with the next node and slides it later. A node
 * that depends on the group joins it, and any other passes it. The pressure after a node that has
 * passed does not depend on how far the group goes on, so one scan prices every distance. The group
 * is put down at the best one, if that costs no more than leaving it.
 *
 * The price is convex above the goal. So, unlike compaction, a slide will raise the pressure where
 * there is room in order to lower it at a peak.
 */

#include <string.h>

#include "sched/improve.h"
#include "sched/pressure.h"

/* A slide ends when its group is this large, or after a window of places that gain nothing. */
#define MAX_GROUP (2 * SCHED_WINDOW)

struct slider {
   const struct sched_graph *graph;
   uint32_t goal;
   uint32_t *order;
   uint32_t *pressure_after; /* by place in `order` */
   uint32_t *grouped;        /* by node: the last slide in which it joined the group */
   uint32_t slide;
   struct sched_tracker tracker;

   /* The slide on trial. */
   uint32_t group[MAX_GROUP], passed[SCHED_HORIZON], trial_pressure[SCHED_HORIZON];
   uint64_t work;
};

static int64_t
price(const struct slider *s, uint32_t pressure)
{
   const int64_t over = MIN2(sched_excess(pressure, s->goal), 1 << 12);
   return pressure + over * over * over;
}

static uint32_t
issue(struct slider *s, uint32_t node)
{
   s->work++;
   return sched_tracker_issue(&s->tracker, node);
}

static void
take_back(struct slider *s, const uint32_t *nodes, uint32_t count)
{
   for (uint32_t i = 0; i < count; i++)
      sched_tracker_take_back(&s->tracker, nodes[i]);
}

static bool
follows_group(const struct slider *s, uint32_t node)
{
   if (sched_list_length(s->graph->preds, node) > SCHED_WINDOW)
      return true;
   sched_foreach_pred (edge, s->graph, node) {
      if (s->grouped[edge->node] == s->slide)
         return true;
   }
   return false;
}

/* Nodes before `start` have issued. */
static void
try_slide(struct slider *s, uint32_t start)
{
   const uint32_t end = MIN2(start + SCHED_HORIZON, s->graph->node_count);
   uint32_t size = 0, passed = 0, best_size = 0, best_passed = 0, last_gain = start + 1;
   int64_t gain = 0, best_gain = -1, best_estimate = -1;
   s->slide++;

   for (uint32_t i = start; i < end && i < last_gain + SCHED_WINDOW && size < MAX_GROUP; i++) {
      const uint32_t node = s->order[i];
      const uint32_t old = s->pressure_after[i];
      gain += price(s, old);
      if (i == start || follows_group(s, node)) {
         s->grouped[node] = s->slide;
         s->group[size++] = node;
         continue;
      }

      const uint32_t now = s->trial_pressure[passed] = issue(s, node);
      s->passed[passed++] = node;
      gain -= price(s, now);
      if (now <= old)
         last_gain = i;

      /* The group takes the pressure from here back to the old order's. */
      const int64_t estimate = gain - size * (price(s, old) + price(s, now)) / 2;
      if (estimate >= best_estimate || !best_passed) {
         best_estimate = estimate;
         best_gain = gain;
         best_size = size;
         best_passed = passed;
      }
   }
   take_back(s, s->passed + best_passed, passed - best_passed);

   for (uint32_t i = 0; i < best_size; i++) {
      s->trial_pressure[best_passed + i] = issue(s, s->group[i]);
      best_gain -= price(s, s->trial_pressure[best_passed + i]);
   }
   take_back(s, s->group, best_size);
   take_back(s, s->passed, best_passed);

   if (best_gain >= 0) {
      assert(start + best_passed + best_size <= end);
      memcpy(s->order + start, s->passed, best_passed * sizeof(*s->order));
      memcpy(s->order + start + best_passed, s->group, best_size * sizeof(*s->order));
      memcpy(s->pressure_after + start, s->trial_pressure,
             (best_passed + best_size) * sizeof(*s->pressure_after));
   }
}

uint64_t
sched_slide_order(const struct sched_graph *graph, uint32_t *order, uint32_t goal)
{
   const uint32_t count = graph->node_count;
   void *mem_ctx = ralloc_context(NULL);
   struct slider s = {
      .graph = graph,
      .goal = goal,
      .order = order,
      .pressure_after = ralloc_array(mem_ctx, uint32_t, count),
      .grouped = rzalloc_array(mem_ctx, uint32_t, count),
      .tracker = sched_tracker_create(mem_ctx, graph),
   };
   sched_order_pressure(graph, order, s.pressure_after);

   for (uint32_t i = 0; i < count; i++) {
      try_slide(&s, i);
      assert(s.tracker.pressure == (i ? s.pressure_after[i - 1] : graph->entry_pressure));
      issue(&s, order[i]);
   }
   ralloc_free(mem_ctx);
   return s.work;
}
