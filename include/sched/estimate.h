/* SPDX-License-Identifier: MIT */

/* The estimate of run time, by which the schedulers trade occupancy against length. The command
 * judges shaders by the same formula, in measure/estimate.py.
 *
 * Some waves (V3D's threads) take turns at one issue port. The port idles only while all of them
 * wait, so n waves finish within n * issue + waits cycles (Graham's bound on a greedy schedule).
 * One wave's share is issue + waits / n, which is linear: blocks add up, times their weights.
 */

#ifndef SCHED_ESTIMATE_H
#define SCHED_ESTIMATE_H

#include <assert.h>
#include <stdint.h>

/* What one wave does. A slot is a cycle at single size, and two at double size. */
struct sched_work {
   uint64_t issue;  /* slots in which no other wave can issue */
   uint64_t half;   /* of those, fp16 arithmetic, which takes one cycle at either size */
   uint64_t stalls; /* slots that another wave can fill */
   uint64_t memory; /* cycles of waiting for lookups and loads, which another wave can fill */
};

struct sched_occupancy {
   uint32_t waves; /* at one issue port */
   uint32_t size;  /* 1 or 2 */
};

/* Where NIR does not know them. Mesa's estimate of Intel's cycles takes as many. */
#define SCHED_LOOP_TRIPS 10

#define SCHED_TICKS_PER_CYCLE 1024

static inline void
sched_work_add(struct sched_work *sum, struct sched_work part, uint64_t times)
{
   sum->issue += part.issue * times;
   sum->half += part.half * times;
   sum->stalls += part.stalls * times;
   sum->memory += part.memory * times;
}

/* In ticks, for the invocations of one wave of single size. */
static inline uint64_t
sched_estimate(struct sched_work work, struct sched_occupancy at)
{
   assert(at.waves && (at.size == 1 || at.size == 2) && work.half <= work.issue);
   const uint64_t busy = (work.issue - work.half) * at.size + work.half;
   const uint64_t waits = work.stalls * at.size + work.memory;
   return (busy * at.waves + waits) * SCHED_TICKS_PER_CYCLE / (at.waves * at.size);
}

#endif
