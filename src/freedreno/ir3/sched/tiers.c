/* SPDX-License-Identifier: MIT */

/* What registers cost in waves, and what waves are worth in cycles. */

#include "tiers.h"

#include "ir3_ra.h"
#include "sched/model.h"

/* Halving the waves is taken to cost this many percent of the cycles. Other waves hide a stall, but
 * they do not shorten the instructions. It is a guess: at no price, a630 has 0.5% fewer cycles and
 * 2.5% fewer waves.
 */
#define HALF_WAVES_PERCENT 50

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
   uint32_t tier_threads = UINT32_MAX;
   const unsigned most_vec4s = ir3_ra_spill_threshold(v) / IR3_HALVES_PER_VEC4;

   for (unsigned vec4s = 1; vec4s <= most_vec4s; vec4s++) {
      const bool doubled = ir3_should_double_threadsize(v, vec4s);
      const unsigned fitting = ir3_get_reg_dependent_max_waves(v->compiler, vec4s, doubled);
      const unsigned waves = MIN2(most_waves(v, doubled), fitting);

      /* Vulkan can require double threadsize, and then not one wave may fit. */
      if (!fitting)
         break;

      /* Single waves count half, so that losing double threadsize never looks like a gain. */
      uint32_t threads = MAX2(doubled ? 2 * waves : waves, 1);
      if (tiers.count && !doubled && ir3_should_double_threadsize(v, vec4s - 1))
         threads = MIN2(threads, MAX2(tier_threads / 2, 1));

      if (threads < tier_threads && tiers.count < IR3_MAX_TIERS)
         tiers.threads[tiers.count++] = tier_threads = threads;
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
   sum->weighted += length.weighted * sched_loop_weight(block->loop_depth);
}

/* The ratio of the difference in threads to their sum is 1/3 for a halving, and is near to a
 * logarithm of the loss. How often a loop runs is a guess, so both counts must agree.
 */
bool
ir3_sched_is_worth_the_waves(const struct ir3_sched_tiers *tiers, unsigned later_tier,
                             struct ir3_sched_length later, unsigned earlier_tier,
                             struct ir3_sched_length earlier)
{
   assert(later_tier > earlier_tier);
   const uint64_t more = tiers->threads[earlier_tier], fewer = tiers->threads[later_tier];
   assert(more > fewer);
   const uint64_t percent = 100 + HALF_WAVES_PERCENT * (3 * (more - fewer)) / (more + fewer);

   return later.weighted * percent < earlier.weighted * 100 &&
          later.cycles <= earlier.cycles + earlier.cycles / 16;
}
