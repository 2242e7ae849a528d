/* SPDX-License-Identifier: MIT */

/* One call of a scheduler's entry point: its switches and its totals.
 *
 * MESA_SCHED_DEBUG=stats prints one line a run:
 *
 *    sched stats: pass=qpu blocks=N optimal=N cost=N bound=N peak=N work=N time_us=N memory_kb=N
 *    policy=NAME:BLOCKS,...
 *
 * MESA_SCHED_DEBUG=explain prints "sched explain: " and one JSON object a block:
 *
 *    {"pass": "qpu", "block": 0, "winner": "beam", "cost": 40, "bound": 38, "limit": 32,
 *     "entry_pressure": 3, "steps": [STEP, ...]}
 *
 * `block` counts from 0 in each run. The steps are in issue order, each as
 *
 *    {"node": 7, "text": "fadd ...", "cycle": 5, "cycles": 1, "stall": 0, "pressure": 9,
 *     "critical": true, "reason": "longest path", "ready": [7, 9], "held_by": 4}
 *
 * `cycles` is the node's issue time and `stall` the idle cycles before it. Steps with one `cycle`
 * share a bundle. `held_by` is the predecessor that released the node, or null.
 */

#ifndef SCHED_RUN_H
#define SCHED_RUN_H

#include <stddef.h>

#include "sched/options.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SCHED_MAX_WINNERS 24

struct sched_run {
   enum sched_pass pass;
   enum sched_policy policy;
   uint64_t seed;
   unsigned debug; /* enum sched_debug */

   uint32_t blocks;
   uint32_t optimal_blocks;
   uint32_t peak_pressure;
   uint64_t cost;
   uint64_t bound;
   uint64_t work;
   struct {
      const char *name;
      uint32_t blocks;
   } winners[SCHED_MAX_WINNERS];

   int64_t start_ns;
   size_t start_heap;
   size_t peak_heap;
};

/* `trace` is the back end's own flag, such as schedmsgs. */
void sched_run_begin(struct sched_run *run, enum sched_pass pass, bool trace);
void sched_run_end(struct sched_run *run);

/* What sched_solve() adds to the run for each block. */
struct sched_block_totals {
   uint32_t nodes;
   uint32_t peak_pressure;
   uint64_t cost;
   uint64_t bound;
   uint64_t work;
   bool optimal;
   const char *winner;
};

void sched_run_record(struct sched_run *run, const struct sched_block_totals *block);

#ifdef __cplusplus
}
#endif

#endif
