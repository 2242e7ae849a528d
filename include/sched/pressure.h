/* SPDX-License-Identifier: MIT */

/* Register pressure while nodes issue: the tracker knows the present, and a profile the future. */

#ifndef SCHED_PRESSURE_H
#define SCHED_PRESSURE_H

#include <assert.h>

#include "sched/graph.h"

#ifdef __cplusplus
extern "C" {
#endif

struct sched_tracker {
   const struct sched_graph *graph;
   uint32_t *touches_left; /* by value: the nodes that have yet to touch it */
   uint32_t pressure;
};

/* The block's entry. The tracker's one allocation is `touches_left`. */
struct sched_tracker sched_tracker_create(void *mem_ctx, const struct sched_graph *graph);

/* What a touch adds to the pressure, when `left` remain with it. */
static inline int32_t
sched_touch_growth(const struct sched_value *value, uint32_t left)
{
   assert(left > 0);
   return (int32_t)((left == value->starts_at ? value->size : 0) - (left == 1 ? value->frees : 0));
}

/* How much issuing the node now would raise the pressure. */
static inline int32_t
sched_tracker_growth(const struct sched_tracker *t, uint32_t node)
{
   int32_t growth = 0;
   sched_foreach_in (value, t->graph->node_values, node)
      growth += sched_touch_growth(&t->graph->values[*value], t->touches_left[*value]);
   return growth;
}

/* Returns the pressure after the node. */
static inline uint32_t
sched_tracker_issue(struct sched_tracker *t, uint32_t node)
{
   int32_t growth = 0;
   sched_foreach_in (value, t->graph->node_values, node)
      growth += sched_touch_growth(&t->graph->values[*value], t->touches_left[*value]--);
   return t->pressure += growth;
}

/* Pressure depends only on which nodes have issued, so they may be taken back in any order. */
static inline void
sched_tracker_take_back(struct sched_tracker *t, uint32_t node)
{
   int32_t growth = 0;
   sched_foreach_in (value, t->graph->node_values, node)
      growth += sched_touch_growth(&t->graph->values[*value], ++t->touches_left[*value]);
   t->pressure -= growth;
}

/* Peak pressure, entry included. `pressure_after`, by step, may be NULL. */
uint32_t sched_order_pressure(const struct sched_graph *graph, const uint32_t *order,
                              uint32_t *pressure_after);

/* A list scheduler that looks only at the present pressure fills the registers and then finds that
 * nothing can free one. A profile knows the pressure at every later point of a base order,
 * supposing that the nodes not yet issued follow in that order. So a scheduler can take a node out
 * of turn only when the rest still fits, as a banker grants a loan.
 */
struct sched_profile {
   struct sched_tracker now;
   bool exact;
   uint32_t *place; /* by node, in the base order */
   bool *issued;
   /* The nodes still to be counted, as a ring in base order, and the pressure before the first.
    * Index node_count is the ring's head. In an exact profile they are just those not issued.
    */
   uint32_t *next, *previous;
   uint32_t front_pressure;

   int32_t *growth;        /* by node: what it will add to the pressure in its turn */
   uint32_t *touchers;     /* laid out like graph->value_nodes, but in base order */
   uint32_t *last_toucher; /* by value: where in `touchers` the last one not yet issued is */

   /* Looking ahead is lazy. It has reached the node `horizon`, with this pressure before it. */
   uint32_t horizon, horizon_pressure;
   uint32_t *peak_before; /* by node, up to the horizon: the highest pressure until its turn */
};

/* Unless it is `exact`, the profile charges a node that goes early its whole growth until its old
 * place, even once part of that is free again. That is an upper bound, and quicker to keep.
 */
struct sched_profile *sched_profile_create(void *mem_ctx, const struct sched_graph *graph,
                                           const uint32_t *base, bool exact);

/* Whether the node can issue now without taking the stretch that it overtakes over `limit`. All the
 * questions between two issues together cost one look at each node of the longest stretch.
 */
bool sched_profile_fits(struct sched_profile *profile, uint32_t node, uint32_t limit);

void sched_profile_issue(struct sched_profile *profile, uint32_t node);

/* Issues the nodes, which are in base order, unless that takes the peak up to the last of them over
 * both `limit` and what it was. Then it changes nothing and returns false. For an exact profile.
 */
bool sched_profile_try_issue(struct sched_profile *profile, const uint32_t *nodes, uint32_t count,
                             uint32_t limit);

#ifdef __cplusplus
}
#endif

#endif
