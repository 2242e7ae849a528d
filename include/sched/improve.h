/* SPDX-License-Identifier: MIT */

/* Local search: turning one legal order into a better one. */

#ifndef SCHED_IMPROVE_H
#define SCHED_IMPROVE_H

#include "sched/list.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Rewrites `order`, bringing forward each group of nodes that ends at least as much as it starts.
 * On the reversed graph, with the order reversed, it sinks groups instead. The result is usually
 * lower in pressure, but not always: score it. Returns the work done.
 */
uint64_t sched_compact_order(const struct sched_graph *graph, uint32_t *order);

/* Rewrites `order` by postponing nodes, or on the reversed graph by advancing them. It
 * never raises the sum, over the order, of the pressure plus the cube of its excess over `goal`.
 * Returns the work done.
 */
uint64_t sched_slide_order(const struct sched_graph *graph, uint32_t *order, uint32_t goal);

/* An order to start the search below from: a policy's, or else the adapter's own. */
struct sched_start {
   enum sched_policy policy;
   void (*make)(void *ctx, uint32_t *order);
};

/* A search for the order of lowest pressure, which can be taken up again for a lower goal. */
struct sched_lowest {
   const struct sched_graph *graph;
   uint32_t *order; /* the lowest so far; a ralloc child of the graph */
   uint32_t peak;
   unsigned starts_tried;

   /* For the adapter to set. */
   void *ctx;          /* for `make` */
   bool compacts;      /* each start, down and then up */
   bool weighs_excess; /* compare orders by sched_overflow() over the goal, not by peak alone */
};

/* It begins with the source order. */
struct sched_lowest sched_lowest_create(const struct sched_graph *graph);

/* Goes on through `starts` until the peak is at most `goal`. Returns the work done. */
uint64_t sched_lower(struct sched_lowest *lowest, const struct sched_start *starts, unsigned count,
                     uint32_t goal);

/* Slides press on this many levels below the peak: a guess, on which the corpus is silent. */
#define SCHED_SLIDE_DEPTH 8

/* The slower last step, unless the peak is at most `enough`. Returns the work done. */
uint64_t sched_lower_by_slides(struct sched_lowest *lowest, uint32_t goal, uint32_t enough);

/* The peak decides whether a block fits. If it does not, `excess`, the pressure over the limit
 * summed over the order, says how much it spills.
 */
static inline uint64_t
sched_overflow(uint32_t peak, uint64_t excess, uint32_t limit)
{
   return (uint64_t)sched_excess(peak, limit) << 32 | MIN2(excess, UINT32_MAX);
}

#define SCHED_MAX_MILESTONES 4

struct sched_shift {
   /* By node, 0 or a number below SCHED_MAX_MILESTONES. The last node of each number never moves to
    * a later place. May be NULL.
    */
   const uint8_t *milestones;
   /* No order is shorter on the machine. */
   uint32_t bound;
   /* It stops after this many moves without a gain for each cycle over `bound`. */
   uint32_t patience;
};

/* Moves nodes around the stalls of `order` on the lister's machine, until the lister's work reaches
 * `budget`. The order never goes over the pressure limit, nor further over it than it was.
 */
void sched_shift_order(struct sched_lister *lister, const struct sched_shift *shift,
                       uint64_t budget, uint32_t *order);

#ifdef __cplusplus
}
#endif

#endif
