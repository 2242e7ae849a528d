/* SPDX-License-Identifier: MIT */

/* What V3D's ladder of compile strategies and the NIR scheduler tell each other.
 *
 * The scheduler learns the real size of the register file and of the TMU's queue. The ladder learns
 * the pressure of the scheduled shader: it generates no code for an attempt that cannot be the one
 * it keeps, and lets none spill that need not. Mesa's own scheduler reports no pressure, so under
 * the policy `stock` none of this happens.
 */

#ifndef V3D_LADDER_H
#define V3D_LADDER_H

#include "compiler/nir/sched/target.h"
#include "sched/nir_shader.h"
#include "v3d_compiler.h"

#define V3D_LADDER_REGISTERS_AT_TWO_THREADS 64
/* r0 to r4. Only a uniform can use r5. */
#define V3D_LADDER_ACCUMULATORS   5
#define V3D_LADDER_TMU_FIFO_WORDS 16
/* How far the scheduler's estimate may be above the truth. */
#define V3D_LADDER_ESTIMATE_SLACK 1

/* Starts zeroed, and lasts for all attempts at one shader. */
struct v3d_ladder {
   bool stock;
   struct nir_sched_target target;
   unsigned input_addresses[V3D_MAX_VS_INPUTS / 4];

   /* The lowest excess with which this many registers have proved too few, or 0. */
   uint64_t overflowed_excess;
   /* The lowest excess among the attempts that compiled, with spills. */
   bool compiled;
   uint64_t compiled_excess;
   bool gambling;    /* this attempt is forbidden the spills that its strategy allows */
   bool gamble_lost; /* an earlier one was, and failed */
};

/* In the VPM, system values come first and attributes follow, as wide as they are used. */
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

static inline unsigned
v3d_ladder_capacity(const struct v3d_ladder *ladder)
{
   return ladder->target.registers + ladder->target.accumulators;
}

static inline void
v3d_ladder_describe(struct v3d_ladder *ladder, struct v3d_compile *c, nir_schedule_options *options)
{
   ladder->stock = sched_is_stock(SCHED_PASS_NIR, sched_shader_of(c->s));
   if (ladder->stock)
      return;

   const unsigned registers = V3D_LADDER_REGISTERS_AT_TWO_THREADS * 2 / MAX2(c->threads, 2);
   if (registers != ladder->target.registers)
      ladder->overflowed_excess = 0;

   ladder->target = (struct nir_sched_target){
      .registers = registers,
      .accumulators = c->devinfo->has_accumulators ? V3D_LADDER_ACCUMULATORS : 0,
      .batch_lookups = c->disable_tmu_pipelining ? 1 : MAX_TMU_QUEUE_SIZE,
      .batch_words = V3D_LADDER_TMU_FIFO_WORDS / c->threads,
   };
   if (c->max_tmu_spills == 0)
      ladder->target.useless_pressure = v3d_ladder_capacity(ladder) + V3D_LADDER_ESTIMATE_SLACK + 1;
   if (c->s->info.stage == MESA_SHADER_VERTEX)
      v3d_ladder_locate_inputs(ladder, c);
   options->target = &ladder->target;

   /* The scheduler sorts these loads as far as there is room, where V3D's pass would overflow. */
   c->disable_constant_ubo_load_sorting = true;
}

static inline bool
v3d_ladder_may_fit(const struct v3d_ladder *ladder, unsigned peak)
{
   return ladder->target.peak_pressure <= peak &&
          (!ladder->overflowed_excess || ladder->target.excess < ladder->overflowed_excess);
}

/* Where it may, the allocator spills a long-lived value to memory sooner than reload a much-used
 * uniform. Forbidding that to a shader that fits makes it reload them all first. Until an attempt
 * has compiled, this wants a margin, and the last one takes no chance at all.
 *
 * Accumulators do not count as room. Instructions pair through them, so a shader that fits only by
 * filling them loses more than a few spills would cost.
 */
static inline bool
v3d_ladder_should_forbid_spills(const struct v3d_ladder *ladder, const struct v3d_compile *c)
{
   if (ladder->gamble_lost)
      return false;
   if (ladder->compiled)
      return v3d_ladder_may_fit(ladder, ladder->target.registers);
   return !c->fallback_scheduler && v3d_ladder_may_fit(ladder, ladder->target.registers - 1);
}

static inline bool
v3d_ladder_attempt_is_futile(const struct v3d_ladder *ladder, const struct v3d_compile *c)
{
   if (c->max_tmu_spills == 0)
      return !v3d_ladder_may_fit(ladder, v3d_ladder_capacity(ladder) + V3D_LADDER_ESTIMATE_SLACK);
   return ladder->compiled && ladder->target.excess > 0 &&
          ladder->target.excess >= ladder->compiled_excess;
}

/* Decides whether to generate code for the scheduled shader, and whether it may then spill. */
static inline bool
v3d_ladder_admit(struct v3d_ladder *ladder, struct v3d_compile *c)
{
   ladder->gambling = c->max_tmu_spills != 0 && v3d_ladder_should_forbid_spills(ladder, c);
   if (ladder->gambling)
      c->max_tmu_spills = 0;
   return !v3d_ladder_attempt_is_futile(ladder, c);
}

static inline void
v3d_ladder_record(struct v3d_ladder *ladder, const struct v3d_compile *c)
{
   const uint64_t excess = ladder->target.excess;
   if (c->compilation_result == V3D_COMPILATION_SUCCEEDED) {
      ladder->compiled_excess = ladder->compiled ? MIN2(ladder->compiled_excess, excess) : excess;
      ladder->compiled = true;
   } else if (c->max_tmu_spills == 0) {
      ladder->overflowed_excess = excess;
      ladder->gamble_lost |= ladder->gambling;
   }
}

static inline void
v3d_ladder_finish_attempt(struct v3d_ladder *ladder, struct v3d_compile *c)
{
   if (ladder->stock) {
      v3d_nir_to_vir(c);
   } else if (v3d_ladder_admit(ladder, c)) {
      v3d_nir_to_vir(c);
      v3d_ladder_record(ladder, c);
   } else {
      c->compilation_result = V3D_COMPILATION_FAILED_REGISTER_ALLOCATION;
   }
}

#endif
