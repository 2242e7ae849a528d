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
   unsigned input_addresses[V3D_MAX_VS_INPUTS / 4];

   /* The lowest excess among the attempts that compiled, with spills. */
   bool compiled;
   uint64_t compiled_excess;
   bool compiled_with_sorted_loads;
};

/* In the VPM, the system values come first and the attributes follow, each as wide as it is used.
 */
static inline void
v3d_ladder_locate_inputs(struct v3d_ladder *ladder, const struct v3d_compile *c)
{
   unsigned widths[ARRAY_SIZE(ladder->input_addresses)] = {0};
   nir_foreach_shader_in_variable(var, c->s)
   {
      const unsigned end = var->data.location_frac + glsl_get_components(var->type);
      if (var->data.driver_location < ARRAY_SIZE(widths))
         widths[var->data.driver_location] = MAX2(widths[var->data.driver_location], end);
   }

   unsigned address = BITSET_TEST(c->s->info.system_values_read, SYSTEM_VALUE_INSTANCE_ID) +
                      BITSET_TEST(c->s->info.system_values_read, SYSTEM_VALUE_BASE_INSTANCE) +
                      BITSET_TEST(c->s->info.system_values_read, SYSTEM_VALUE_VERTEX_ID);
   for (unsigned i = 0; i < ARRAY_SIZE(widths); i++) {
      ladder->input_addresses[i] = address;
      address += widths[i];
   }
   ladder->target.input_addresses = ladder->input_addresses;
   ladder->target.input_count = ARRAY_SIZE(widths);
}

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
   if (c->s->info.stage == MESA_SHADER_VERTEX)
      v3d_ladder_locate_inputs(ladder, c);
   nir_sched_attach_target(options, &ladder->target);
}

static inline bool
v3d_ladder_attempt_is_futile(const struct v3d_ladder *ladder, const struct v3d_compile *c)
{
   const struct nir_sched_target *target = &ladder->target;
   const bool overflows =
      target->peak_pressure > target->registers + target->accumulators + V3D_LADDER_ESTIMATE_SLACK;
   if (c->max_tmu_spills == 0)
      return overflows;

   /* Sorting loads comes after scheduling, so the estimate leaves out what that costs. */
   if (!ladder->compiled || ladder->compiled_with_sorted_loads != c->sorted_any_ubo_loads)
      return false;

   /* Near the limit, only an attempt that looks the same as the earlier one is sure to spill. */
   return overflows ? target->excess >= ladder->compiled_excess
                    : target->excess > 0 && target->excess == ladder->compiled_excess;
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
