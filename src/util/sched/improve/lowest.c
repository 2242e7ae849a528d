/* SPDX-License-Identifier: MIT */

/* The search for the order of lowest pressure.
 *
 * No local step turns one broad arrangement of a block into another, and no one arrangement is best
 * on every block. So it takes very different starting orders in turn, compacts each, and keeps the
 * lowest. Slides can then wear down that one's peaks.
 */

#include <string.h>

#include "sched/improve.h"
#include "sched/pressure.h"
#include "sched/sort.h"
#include "util/sched/list/walk.h"

/* A bound on work; more gain nothing. With none, three shaders lose half their threads on v3d71. */
#define MAX_SLIDES 16
/* Slides end once two in each direction have found nothing lower. */
#define MAX_IDLE_SLIDES 4

/* One call's working state. */
struct lowering {
   struct sched_lowest *lowest;
   struct sched_lister lister;
   uint32_t goal;
   uint64_t best_score;
   uint32_t *trial, *pressure_after;
};

/* Lower is better, and nothing beats 0. Returns the peak too. */
static uint64_t
score(const struct lowering *l, const uint32_t *order, uint32_t *peak)
{
   *peak = sched_order_pressure(l->lister.graph, order, l->pressure_after);
   if (!l->lowest->weighs_excess)
      return sched_overflow(*peak, 0, 0);

   uint64_t excess = 0;
   for (uint32_t step = 0; *peak > l->goal && step < l->lister.graph->node_count; step++)
      excess += sched_excess(l->pressure_after[step], l->goal);
   return sched_overflow(*peak, excess, l->goal);
}

static struct lowering
begin(struct sched_lowest *lowest, uint32_t goal)
{
   const uint32_t count = lowest->graph->node_count;
   uint32_t *trial = ralloc_array(NULL, uint32_t, 2 * count); /* owns the call's memory */
   struct lowering l = {lowest, {trial, lowest->graph}, goal, 0, trial, trial + count};
   l.best_score = lowest->weighs_excess ? score(&l, lowest->order, &lowest->peak)
                                        : sched_overflow(lowest->peak, 0, 0);
   return l;
}

/* Keeps the trial if it is the best. */
static void
offer(struct lowering *l)
{
   uint32_t peak;
   assert(sched_order_is_legal(l->lister.graph, l->trial));
   const uint64_t trial_score = score(l, l->trial, &peak);
   assert(peak >= l->lister.graph->entry_pressure);
   if (trial_score < l->best_score) {
      l->best_score = trial_score;
      l->lowest->peak = peak;
      memcpy(l->lowest->order, l->trial, l->lister.graph->node_count * sizeof(*l->trial));
   }
}

/* For a pass from the end of the block: turns the trial round, and returns the graph to match. */
static const struct sched_graph *
turn_if(struct lowering *l, bool backward)
{
   if (!backward)
      return l->lister.graph;
   sched_reverse(l->trial, l->lister.graph->node_count);
   return sched_lister_walk(&l->lister, true)->graph;
}

/* Sinks groups of nodes towards their users, and then brings forward those that free registers. */
static void
compact(struct lowering *l)
{
   for (unsigned pass = 0; pass < 2 && l->best_score > 0; pass++) {
      l->lister.work += sched_compact_order(turn_if(l, pass == 0), l->trial);
      turn_if(l, pass == 0);
      offer(l);
   }
}

struct sched_lowest
sched_lowest_create(const struct sched_graph *graph)
{
   return (struct sched_lowest){
      .graph = graph,
      .order = ralloc_memdup(graph, graph->source_order, graph->node_count * sizeof(uint32_t)),
      .peak = sched_order_pressure(graph, graph->source_order, NULL),
   };
}

uint64_t
sched_lower(struct sched_lowest *lowest, const struct sched_start *starts, unsigned count,
            uint32_t goal)
{
   if (lowest->peak <= goal || lowest->starts_tried >= count)
      return 0;

   struct lowering l = begin(lowest, goal);
   while (lowest->peak > goal && lowest->starts_tried < count) {
      const struct sched_start *start = &starts[lowest->starts_tried++];
      if (start->make)
         start->make(lowest->ctx, l.trial);
      else
         sched_list_by_policy(&l.lister, start->policy, l.trial, NULL);
      /* The search began with the source order. */
      if (start->policy != SCHED_POLICY_SOURCE)
         offer(&l);
      if (lowest->compacts)
         compact(&l);
   }
   ralloc_free(l.trial);
   return l.lister.work;
}

uint64_t
sched_lower_by_slides(struct sched_lowest *lowest, uint32_t goal, uint32_t enough)
{
   enough = MAX2(enough, goal);
   if (lowest->peak <= enough)
      return 0;

   struct lowering l = begin(lowest, goal);
   memcpy(l.trial, lowest->order, lowest->graph->node_count * sizeof(*l.trial));
   unsigned idle = 0;
   for (unsigned pass = 0; pass < MAX_SLIDES && idle < MAX_IDLE_SLIDES && lowest->peak > enough;
        pass++) {
      const uint64_t before = l.best_score;
      l.lister.work += sched_slide_order(turn_if(&l, pass % 2 == 1), l.trial,
                                         sched_excess(lowest->peak, SCHED_SLIDE_DEPTH));
      turn_if(&l, pass % 2 == 1);
      offer(&l);
      idle = l.best_score < before ? 0 : idle + 1;
   }
   ralloc_free(l.trial);
   return l.lister.work;
}
