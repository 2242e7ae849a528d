/* SPDX-License-Identifier: MIT */

/* Two ways to shorten an order that never take it over the pressure limit, nor further over it than
 * it was. They suit a back end for which one register too many costs more than any stall.
 */

#ifndef SCHED_IMPROVE_H
#define SCHED_IMPROVE_H

#include "sched/solve.h"

#ifdef __cplusplus
extern "C" {
#endif

/* List scheduling that lets a node overtake others in `base` only if the rest of `base` then still
 * fits. Of the nodes that may, it takes the one with the least delay, then the highest `priority`,
 * then the first in `base`. `priority` may be NULL.
 */
void sched_order_advance(const struct sched_problem *problem, const uint32_t *base,
                         const uint32_t *priority, uint32_t *order);
bool sched_try_advance(struct sched_search *search, const uint32_t *base, const uint32_t *priority,
                       const char *name);

#define SCHED_MAX_MILESTONES 4

struct sched_shift {
   /* The machine's `delay` and `issue` in one. Two states with the same future should be the same
    * bytes, because that is how a move is seen to have no further effect.
    */
   uint32_t (*step)(void *ctx, void *state, uint32_t node);
   /* By node, 0 or a number below SCHED_MAX_MILESTONES. The last node of each number never moves to
    * a later place. May be NULL.
    */
   const uint8_t *milestones;
   /* No order is shorter on the machine. */
   uint32_t bound;
   /* It stops after this many moves without a gain for each cycle over `bound`. */
   uint32_t patience;
};

/* Local search around the stalls of the best order. The problem must have a machine. */
bool sched_try_shift(struct sched_search *search, const struct sched_shift *shift);

#ifdef __cplusplus
}
#endif

#endif
