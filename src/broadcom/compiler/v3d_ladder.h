/* SPDX-License-Identifier: MIT */

/* What V3D's ladder of compile strategies and the NIR scheduler tell each other.
 *
 * The scheduler learns the real size of the register file and of the TMU's queue. The ladder learns
 * the pressure of the scheduled shader, and does not generate code and allocate registers for an
 * attempt that cannot be the one it keeps.
 */

#ifndef V3D_LADDER_H
#define V3D_LADDER_H

#include "compiler/nir/sched/target.h"
#include "v3d_compiler.h"

#define V3D_LADDER_REGISTERS_AT_TWO_THREADS 64
/* r0 to r4. Only a uniform can use r5. */
#define V3D_LADDER_ACCUMULATORS   5
#define V3D_LADDER_TMU_FIFO_WORDS 16
/* How far the scheduler's estimate may be above the truth. */
#define V3D_LADDER_ESTIMATE_SLACK 2

/* Starts zeroed, and lasts for all attempts at one shader. */
struct v3d_ladder {
   struct nir_sched_target target;

   /* The lowest excess among the attempts that compiled, with spills. */
   bool compiled;
   uint64_t compiled_excess;
   bool compiled_with_sorted_loads;
};

static inline void
v3d_ladder_describe(struct v3d_ladder *ladder, const struct v3d_compile *c,
                    nir_schedule_options *options)
{
   ladder->target = (struct nir_sched_target){
      .registers = V3D_LADDER_REGISTERS_AT_TWO_THREADS * 2 / MAX2(c->threads, 2),
      .accumulators = c->devinfo->has_accumulators ? V3D_LADDER_ACCUMULATORS : 0,
      .batch_lookups = c->disable_tmu_pipelining ? 1 : MAX_TMU_QUEUE_SIZE,
      .batch_words = V3D_LADDER_TMU_FIFO_WORDS / c->threads,
   };
   nir_sched_attach_target(options, &ladder->target);
}

static inline bool
v3d_ladder_attempt_is_futile(const struct v3d_ladder *ladder, const struct v3d_compile *c)
{
   const struct nir_sched_target *target = &ladder->target;
   if (target->peak_pressure <=
       target->registers + target->accumulators + V3D_LADDER_ESTIMATE_SLACK)
      return false;
   if (c->max_tmu_spills == 0)
      return true;

   /* It will spill, and no less than an earlier one did. Sorting loads comes after scheduling, so
    * the estimate leaves out what that cost the earlier one.
    */
   return ladder->compiled && target->excess >= ladder->compiled_excess &&
          ladder->compiled_with_sorted_loads == c->sorted_any_ubo_loads;
}

static inline void
v3d_ladder_finish_attempt(struct v3d_ladder *ladder, struct v3d_compile *c)
{
   if (v3d_ladder_attempt_is_futile(ladder, c)) {
      c->compilation_result = V3D_COMPILATION_FAILED_REGISTER_ALLOCATION;
      return;
   }

   v3d_nir_to_vir(c);
   if (c->compilation_result == V3D_COMPILATION_SUCCEEDED) {
      ladder->compiled_excess = ladder->compiled
                                   ? MIN2(ladder->compiled_excess, ladder->target.excess)
                                   : ladder->target.excess;
      ladder->compiled_with_sorted_loads = c->sorted_any_ubo_loads;
      ladder->compiled = true;
   }
}

#endif
