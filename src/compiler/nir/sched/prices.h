/* SPDX-License-Identifier: MIT */

/* What V3D's thread switches and scoreboard lock cost, in cycles of arithmetic, for all of its
 * schedulers. Mesa counts neither and no hardware has timed them, so these are guesses.
 */

#ifndef NIR_SCHED_PRICES_H
#define NIR_SCHED_PRICES_H

#include <stdbool.h>
#include <stdint.h>

#include "sched/estimate.h"

/* From a lookup to its result, as in the command's estimate of run time. */
#define NIR_SCHED_LOOKUP_LATENCY 64

/* What the other threads leave unfilled of one switch's wait. */
static inline uint32_t
nir_sched_switch_cost(unsigned threads)
{
   const struct sched_work wait = {.memory = NIR_SCHED_LOOKUP_LATENCY};
   return sched_estimate(wait, (struct sched_occupancy){threads, 1}) / SCHED_TICKS_PER_CYCLE;
}

/* Overlapping fragments wait while one holds the lock. Where every instruction under it is counted,
 * as in packing, this many cost a cycle. With no price the corpus holds it 1.5% longer.
 */
#define NIR_SCHED_LOCKED_PER_CYCLE 4

/* An instruction that another batch of lookups could keep from under the lock costs more. At the
 * price above, the corpus holds the lock 8% longer for 2% fewer switches.
 */
#define NIR_SCHED_LOCK_COST 2

/* Those are counted from this length on, given the shortest that any order has. Without the part or
 * without the length, the corpus has 0.3% or 0.5% more switches.
 */
#define NIR_SCHED_TOLERATED_PART   6
#define NIR_SCHED_TOLERATED_LENGTH 4

static inline uint32_t
nir_sched_tolerated_lock(uint32_t shortest)
{
   return shortest + shortest / NIR_SCHED_TOLERATED_PART + NIR_SCHED_TOLERATED_LENGTH;
}

static inline bool
nir_sched_lock_is_worth_a_switch(uint32_t length, unsigned threads)
{
   return length * NIR_SCHED_LOCK_COST > nir_sched_switch_cost(threads);
}

#endif
