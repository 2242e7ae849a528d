/* SPDX-License-Identifier: MIT */

/* Takes a shader through the allocator again where the first pass had to guess.
 *
 * The first pass cannot see the copies and waits that allocation will add, and in a nearly full
 * file no estimate of them is good. So an attempt says what it was unsure of, and the second pass
 * says what came of it. Each guess that could matter gets one more attempt, which differs from the
 * best so far in that one choice. Most shaders have none.
 */

#include "ir3_sched.h"

#include "attempt.h"
#include "checkpoint.h"
#include "classify.h"
#include "sched/nir_shader.h"
#include "sched/run.h"

/* The attempts after the first may schedule this many instructions in all: in a longer shader the
 * allocator's luck evens out. More are allowed if it missed its tier, or is cramped in it. No limit
 * would gain 0.04% for 7% more of the back end's time.
 */
#define RETRY_BUDGET 500

/* Not worth another attempt: a loss to the allocator, and a distance from the lower bound. With the
 * first as large as the second, a shader is 10% longer; without the second, one loses a quarter of
 * its waves on a530.
 */
#define SMALL_LOSS_PERCENT 3
#define SMALL_GAP_PERCENT  10

struct attempts {
   struct ir3_sched_attempt current; /* first, since the caller has a pointer to it */
   struct ir3_sched_attempt best;
   struct sched_run run;
   struct ir3_sched_checkpoint *unscheduled, *best_code;
   unsigned tried; /* enum ir3_sched_variation */
   uint32_t instr_count;
};

static bool
is_best(enum sched_pass pass, struct sched_run *run, const struct ir3 *ir, const nir_shader *nir)
{
   sched_run_begin(run, pass, sched_shader_of(nir), list_length(&ir->block_list),
                   ir3_sched_tracing());
   return run->policy == SCHED_POLICY_BEST;
}

struct ir3_sched_attempt *
ir3_sched_first_attempt(void *mem_ctx, struct ir3_shader_variant *v, const nir_shader *nir)
{
   struct attempts *a = rzalloc(mem_ctx, struct attempts);
   a->current = (struct ir3_sched_attempt){v, nir, ir3_sched_list_tiers(v)};
   a->current.last_tier = a->current.tiers.count - 1;

   /* The run only reads the switches and carries notes, so it is never ended. */
   const bool best_after = is_best(SCHED_PASS_IR3_POST, &a->run, v->ir, nir);
   a->current.searches = is_best(SCHED_PASS_IR3, &a->run, v->ir, nir);
   if (a->current.searches && best_after) {
      a->unscheduled = ir3_sched_save(a, v);
      foreach_block (block, &v->ir->block_list)
         a->instr_count += list_length(&block->instr_list);
   }
   return &a->current;
}

bool
ir3_sched_has_earlier_attempt(const struct ir3_sched_attempt *attempt)
{
   return ((const struct attempts *)attempt)->best_code;
}

static bool
is_better(const struct ir3_sched_attempt *a, const struct ir3_sched_attempt *b)
{
   if (a->allocated_tier > b->allocated_tier)
      return ir3_sched_is_worth_the_waves(&a->tiers, a->allocated_tier, a->length,
                                          b->allocated_tier, b->length);
   if (a->allocated_tier < b->allocated_tier)
      return !ir3_sched_is_worth_the_waves(&a->tiers, b->allocated_tier, b->length,
                                           a->allocated_tier, a->length);
   return a->length.weighted < b->length.weighted;
}

static bool
exceeds(uint64_t cycles, uint64_t reference, unsigned percent)
{
   return cycles * 100 > reference * (100 + percent);
}

/* Whether the allocator added more than the next tier's waves are worth. */
static bool
is_cramped(const struct ir3_sched_attempt *attempt)
{
   const unsigned next_tier = attempt->allocated_tier + 1;
   return next_tier < attempt->tiers.count && attempt->length.cycles > attempt->forecast.cycles &&
          ir3_sched_is_worth_the_waves(&attempt->tiers, next_tier, attempt->forecast,
                                       attempt->allocated_tier, attempt->length);
}

/* The variations that might improve on an attempt. */
static unsigned
promising_variations(const struct ir3_sched_attempt *attempt)
{
   const bool overshot = attempt->allocated_tier > attempt->tier;
   const bool lost = exceeds(attempt->length.cycles, attempt->forecast.cycles, SMALL_LOSS_PERCENT);
   const bool slow = exceeds(attempt->length.cycles, attempt->bound, SMALL_GAP_PERCENT);

   return (attempt->close_call ? IR3_VARY_MORE_WAVES : 0) |
          (slow && attempt->has_reserve ? IR3_VARY_NO_RESERVE : 0) |
          (overshot || (lost && attempt->is_tight) ? IR3_VARY_MORE_SLACK : 0) |
          (overshot && slow ? IR3_VARY_TIER_GOT : 0) | (lost ? IR3_VARY_HINTS : 0) |
          (is_cramped(attempt) ? IR3_VARY_MORE_ROOM : 0);
}

static const char *
describe(unsigned variation)
{
   static const char *const names[] = {
      "takes more waves than the sketches suggest",
      "keeps no registers back for lookups",
      "leaves the allocator more registers",
      "is ordered for the registers that the allocator needed",
      "reverses the decision whether to give the allocator hints",
      "gives up waves to spare the allocator its copies",
   };
   return names[util_logbase2(variation)];
}

static struct ir3_sched_attempt
varied(const struct ir3_sched_attempt *base, enum ir3_sched_variation variation)
{
   struct ir3_sched_attempt next = {
      .v = base->v,
      .nir = base->nir,
      .tiers = base->tiers,
      .searches = true,
      .variations = base->variations | variation,
      .first_tier = base->first_tier,
      .last_tier = base->last_tier,
      .least_registers = base->least_registers,
   };

   assert(variation != IR3_VARY_MORE_WAVES || base->tier > 0);
   if (variation == IR3_VARY_MORE_WAVES)
      next.last_tier = base->tier - 1;
   else if (variation == IR3_VARY_TIER_GOT)
      next.first_tier = next.last_tier = base->allocated_tier;
   else if (variation == IR3_VARY_MORE_ROOM)
      next.least_registers = base->tiers.registers[base->allocated_tier + 1];

   next.first_tier = MIN2(next.first_tier, next.last_tier);

   /* With more registers, what was done to make do with fewer is of no use. */
   if (variation & (IR3_VARY_TIER_GOT | IR3_VARY_MORE_ROOM))
      next.variations &= ~(IR3_VARY_MORE_SLACK | IR3_VARY_HINTS);
   return next;
}

bool
ir3_sched_try_again(struct ir3_sched_attempt *attempt)
{
   struct attempts *a = (struct attempts *)attempt;
   if (!a->unscheduled)
      return false;

   /* One that failed to allocate never reached the second pass. */
   const bool wins = !a->best_code || (attempt->length.weighted && is_better(attempt, &a->best));
   if (wins)
      a->best = *attempt;

   unsigned promising = promising_variations(&a->best) & ~a->tried;
   if ((util_bitcount(a->tried) + 1) * a->instr_count > RETRY_BUDGET)
      promising &= (a->best.allocated_tier > a->best.tier ? IR3_VARY_MORE_SLACK : 0) |
                   (is_cramped(&a->best) ? IR3_VARY_HINTS | IR3_VARY_MORE_ROOM : 0);

   if (promising || a->tried) {
      sched_note(&a->run, "attempt",
                 "Allocated, this attempt takes %" PRIu64 " cycles where %" PRIu64
                 " were foreseen, in at most %u registers. It is %s.",
                 attempt->length.cycles, attempt->forecast.cycles,
                 attempt->tiers.registers[attempt->allocated_tier] / IR3_HALVES_PER_VEC4,
                 wins ? "the best so far" : "dropped");
   }
   if (!promising) {
      if (!wins)
         ir3_sched_restore(a->best_code, attempt->v);
      return false;
   }

   if (wins) {
      ralloc_free(a->best_code);
      a->best_code = ir3_sched_save(a, attempt->v);
   }
   const unsigned variation = promising & -promising;
   sched_note(&a->run, "attempt", "The next %s.", describe(variation));
   assert(!(a->tried & variation));
   a->tried |= variation;
   *attempt = varied(&a->best, variation);
   ir3_sched_restore(a->unscheduled, attempt->v);
   return true;
}
