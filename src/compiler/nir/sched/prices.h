/* SPDX-License-Identifier: MIT */

/* What V3D's thread switches and scoreboard lock cost, in cycles of arithmetic, for all of its
 * schedulers. Mesa counts neither and no hardware has timed them, so these are guesses.
 */

#ifndef NIR_SCHED_PRICES_H
#define NIR_SCHED_PRICES_H

#include <stdbool.h>
#include <stdint.h>

/* A switch holds this thread up for a trip to memory, which other threads only partly fill. */
#define NIR_SCHED_SWITCH_COST 16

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
nir_sched_lock_is_worth_a_switch(uint32_t length)
{
   return length * NIR_SCHED_LOCK_COST > NIR_SCHED_SWITCH_COST;
}

#endif
