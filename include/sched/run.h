/* SPDX-License-Identifier: MIT */

/* One call of a scheduler's entry point: its switches and its totals.
 *
 * MESA_SCHED_DEBUG=stats prints one line a run:
 *
 *    sched stats: pass=qpu blocks=N optimal=N cost=N bound=N peak=N work=N time_us=N memory_kb=N
 *    policy=NAME:BLOCKS,... shader=HASH stage=FS ir_blocks=N
 *
 * `blocks` counts those that the engine ordered, and `ir_blocks` all that the shader has.
 *
 * MESA_SCHED_DEBUG=explain prints "sched explain: " and one JSON object a block:
 *
 *    {"pass": "qpu", "block": 0, "winner": "shift", "cost": 40, "bound": 38, "limit": 32,
 *     "entry_pressure": 3, "shader": "HASH", "stage": "FS", "ir_block": 1, "steps": [STEP, ...]}
 *
 * `block` counts from 0 in each run, and `ir_block` is the position that the range of blocks
 * tests. The steps are in issue order, each as
 *
 *    {"node": 7, "text": "fadd ...", "cycle": 5, "cycles": 1, "stall": 0, "pressure": 9,
 *     "critical": true, "reason": "longest path", "ready": [7, 9], "held_by": 4,
 *     "held_until": 5, "held_for": "an operand"}
 *
 * `cycles` is the node's issue time and `stall` the idle cycles before it. Steps with one `cycle`
 * share a bundle. `held_by` is the predecessor that released the node, `held_until` the cycle at
 * which it did, and `held_for` the kind of that dependency. Each may be null.
 *
 * With `trace` or `explain`, a decision that is no choice of a node gets a line too:
 *
 *    sched note: pass=ir3 kind=tier shader=HASH stage=FS ir_block=0: TEXT
 */

#ifndef SCHED_RUN_H
#define SCHED_RUN_H

#include <stddef.h>

#include "sched/options.h"
#include "util/macros.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SCHED_MAX_WINNERS 24

struct sched_run {
   enum sched_pass pass;
   struct sched_shader shader;
   /* For the blocks in range. */
   enum sched_policy requested;
   /* For the block in hand. Before the first, for steps that change the whole shader: `source`
    * unless every block is in range.
    */
   enum sched_policy policy;
   uint64_t seed;
   unsigned debug; /* enum sched_debug */

   uint32_t ir_blocks;
   uint32_t ir_block;
   uint64_t block_lo;
   uint64_t block_end;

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

/* `trace` is the back end's own flag, such as schedmsgs. If run->policy is then `stock`, the caller
 * runs Mesa's scheduler and ends the run.
 */
void sched_run_begin(struct sched_run *run, enum sched_pass pass, struct sched_shader shader,
                     uint32_t ir_blocks, bool trace);
/* Call before any work on a block, with its position in the shader. */
void sched_run_enter_block(struct sched_run *run, uint32_t ir_block);
void sched_run_end(struct sched_run *run);

static inline bool
sched_run_is_traced(const struct sched_run *run)
{
   return run->debug & (SCHED_DEBUG_TRACE | SCHED_DEBUG_EXPLAIN);
}

/* Prints nothing unless the run is traced. */
void sched_note(const struct sched_run *run, const char *kind, const char *format, ...)
   PRINTFLIKE(3, 4);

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
