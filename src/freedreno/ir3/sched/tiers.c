/* SPDX-License-Identifier: MIT */

/* What registers cost in waves, and what waves are worth in cycles. */

#include "tiers.h"

#include "ir3_ra.h"
#include "sched/model.h"

#include "compat.h"

/* Whatever the registers. Shared memory and the branch stack limit them too. */
static unsigned
most_waves(struct ir3_shader_variant *v, bool doubled)
{
   /* Mesa ends the process when asked about a workgroup barrier at a size that cannot run. */
   const bool has_barrier = v->has_barrier;
   v->has_barrier = false;
   const unsigned waves = ir3_get_reg_independent_max_waves(v, doubled);
   v->has_barrier = has_barrier;
   return waves;
}

struct ir3_sched_tiers
ir3_sched_list_tiers(struct ir3_shader_variant *v)
{
   struct ir3_sched_tiers tiers = {0};
   const unsigned most_vec4s = ir3_ra_spill_threshold(v) / IR3_HALVES_PER_VEC4;
   bool doubled = true;

   for (unsigned vec4s = 1; vec4s <= most_vec4s; vec4s++) {
      doubled = doubled && ir3_should_double_threadsize(v, vec4s);
      const unsigned fitting = ir3_get_reg_dependent_max_waves(v->compiler, vec4s, doubled);
      const unsigned waves = MIN2(most_waves(v, doubled), fitting);

      /* Vulkan can require double threadsize, and then not one wave may fit. */
      if (!fitting)
         break;

      const struct sched_occupancy at = {MAX2(waves / ir3_sched_wave_granularity(v->compiler), 1),
                                         1 + doubled};
      const struct sched_occupancy *last = tiers.count ? &tiers.occupancy[tiers.count - 1] : NULL;
      if (!last ||
          ((at.waves != last->waves || at.size != last->size) && tiers.count < IR3_MAX_TIERS))
         tiers.occupancy[tiers.count++] = at;
      tiers.registers[tiers.count - 1] = vec4s * IR3_HALVES_PER_VEC4;
   }
   return tiers;
}

unsigned
ir3_sched_tier_for(const struct ir3_sched_tiers *tiers, unsigned first, uint32_t registers)
{
   while (first + 1 < tiers->count && tiers->registers[first] < registers)
      first++;
   return first;
}

void
ir3_sched_add_length(struct ir3_sched_length *sum, const struct ir3_block *block,
                     struct ir3_sched_length length)
{
   sum->cycles += length.cycles;
   sched_work_add(&sum->work, length.work, sched_loop_weight(block->loop_depth));
}

/* The estimate knows only the latency of a cached lookup, and real ones need more waves to hide
 * them. So a shader must also not be *starved*: its cycles fall by the square root of its waves.
 * Single threadsize may have as many waves as double, and then the estimate decides.
 */
bool
ir3_sched_is_worth_the_waves(const struct ir3_sched_tiers *tiers, unsigned later_tier,
                             struct ir3_sched_length later, unsigned earlier_tier,
                             struct ir3_sched_length earlier)
{
   assert(later_tier > earlier_tier);
   const struct sched_occupancy more = tiers->occupancy[earlier_tier];
   const struct sched_occupancy fewer = tiers->occupancy[later_tier];

   return sched_estimate(later.work, fewer) < sched_estimate(earlier.work, more) &&
          later.cycles * later.cycles * more.waves <
             earlier.cycles * earlier.cycles * MIN2(fewer.waves, more.waves);
}
