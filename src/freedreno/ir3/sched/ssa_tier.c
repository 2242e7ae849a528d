/* SPDX-License-Identifier: MIT */

/* Chooses how many registers the shader may use.
 *
 * An occupancy tier is a range of register counts with the same number of waves. Each block that
 * could exceed a tier is sketched under that tier's limit, from its program order and from an order
 * of low pressure. The shader takes the tier with the most waves that it fits, unless a later one
 * is shorter by more than the lost waves are worth. The best sketches become the blocks' orders.
 *
 * Pressure is in half registers throughout.
 */

#include "ssa.h"

#include "sched/pressure.h"
#include "util/ralloc.h"

#include "compat.h"
#include "ir3_ra.h"
#include "ir3_shader.h"

#define HALVES_PER_VEC4 8
#define FILE_VEC4S      (RA_FULL_SIZE / HALVES_PER_VEC4)
#define MAX_TIERS       16

/* Left to the allocator for alignment, and for copies that we cannot foresee. */
#define ALLOCATOR_SLACK 2
#define SHARED_SLACK    16

/* Halving the waves is taken to cost this many percent of the cycles. Other waves hide a stall, but
 * they do not shorten the instructions.
 */
#define HALF_WAVES_PERCENT 40

struct tier {
   uint32_t limit;
   uint32_t threads; /* in single waves */
   /* What the sketched blocks cost under this limit. */
   uint64_t cost;
};

/* A block with a choice of orders. */
struct sketches {
   struct sketches *next;
   struct ir3_sched_block *sb;
   const uint32_t *order[MAX_TIERS];
};

struct choice {
   struct ir3_ssa *ssa;
   struct tier tiers[MAX_TIERS];
   unsigned count;
   unsigned first; /* no earlier tier can be met */
   uint64_t fixed_cost;
   struct sketches *sketches;
};

static void
list_tiers(struct choice *c, struct ir3_shader_variant *v)
{
   for (unsigned vec4s = 1; vec4s <= FILE_VEC4S; vec4s++) {
      const bool doubled = ir3_should_double_threadsize(v, vec4s);
      /* Mesa ends the process when asked about a workgroup barrier at a size that cannot run. */
      const unsigned most = v->has_barrier ? ir3_sched_max_waves(v->compiler)
                                           : ir3_get_reg_independent_max_waves(v, doubled);
      const unsigned waves =
         MIN2(most, ir3_get_reg_dependent_max_waves(v->compiler, vec4s, doubled));

      /* Single waves count half, so that losing double threadsize never looks like a gain. */
      uint32_t threads = MAX2(doubled ? 2 * waves : waves, 1);
      if (c->count && !doubled && ir3_should_double_threadsize(v, vec4s - 1))
         threads = MIN2(threads, MAX2(c->tiers[c->count - 1].threads / 2, 1));
      if (!c->count || (threads < c->tiers[c->count - 1].threads && c->count < MAX_TIERS))
         c->tiers[c->count++].threads = threads;
      c->tiers[c->count - 1].limit = vec4s * HALVES_PER_VEC4 - ALLOCATOR_SLACK;
   }
}

static void
require(struct choice *c, uint32_t pressure)
{
   while (c->first + 1 < c->count && c->tiers[c->first].limit < pressure)
      c->first++;
}

/* Lowers `*peak` with the first order that reaches `enough`, or else the leanest. */
static const uint32_t *
lean_order(const struct choice *c, struct ir3_sched_block *sb, uint32_t enough, uint32_t *peak)
{
   static const enum sched_policy policies[] = {
      SCHED_POLICY_NEAREST_USE,
      SCHED_POLICY_MIN_PRESSURE,
      SCHED_POLICY_SARKAR,
   };
   struct sched_lister lister = {sb, sb->graph};
   const uint32_t *best = sb->graph->source_order;
   const bool in_body = sb->block->index >= c->ssa->body_index;

   /* The policies are slow on wide blocks. All are tried only if the alternative is to spill. */
   for (unsigned i = 0; i <= ARRAY_SIZE(policies) && *peak > enough; i++) {
      if (i > in_body && *peak <= c->tiers[c->count - 1].limit)
         break;

      uint32_t *order = ralloc_array(sb, uint32_t, sb->graph->node_count);
      if (i)
         sched_list_by_policy(&lister, policies[i - 1], order, NULL);
      else
         ir3_sched_block_on_demand(sb, order);

      const uint32_t pressure = sched_order_pressure(sb->graph, order, NULL);
      if (pressure < *peak) {
         *peak = pressure;
         best = order;
      }
   }
   return best;
}

/* Cycles, plus a share of them for each halving of the waves, to first order. */
static bool
is_worth_the_waves(const struct choice *c, unsigned later, uint64_t later_cost, unsigned earlier,
                   uint64_t earlier_cost)
{
   const uint64_t more = c->tiers[earlier].threads, fewer = c->tiers[later].threads;
   const uint64_t percent = 100 + 3 * HALF_WAVES_PERCENT * (more - fewer) / (more + fewer);
   return later_cost * percent < earlier_cost * 100;
}

/* The longest path first, unless that fills the registers too early to finish well. */
static const uint32_t *
sketch(struct ir3_sched_block *sb, uint32_t limit, const uint32_t *base, uint64_t *cost)
{
   uint32_t *by_height = ralloc_array(sb, uint32_t, sb->graph->node_count);
   *cost = ir3_sched_block_sketch(sb, limit, base, true, by_height);
   if (sched_order_pressure(sb->graph, by_height, NULL) < limit - limit / 4)
      return by_height;

   uint32_t *in_order = ralloc_array(sb, uint32_t, sb->graph->node_count);
   const uint64_t in_order_cost = ir3_sched_block_sketch(sb, limit, base, false, in_order);
   if (in_order_cost > *cost)
      return by_height;
   *cost = in_order_cost;
   return in_order;
}

static void
sketch_block(struct choice *c, struct ir3_block *block)
{
   struct ir3_sched_block *sb = ir3_ssa_build_graph(c->ssa, block);
   const struct sched_graph *graph = sb->graph;
   struct sketches *sketches = rzalloc(sb, struct sketches);
   c->ssa->blocks[block->index].sketched = true;
   sketches->sb = sb;
   sketches->next = c->sketches;
   c->sketches = sketches;

   const uint32_t source_peak = sched_order_pressure(graph, graph->source_order, NULL);
   uint32_t lean_peak = source_peak;
   const uint32_t *lean = lean_order(c, sb, c->tiers[c->first].limit, &lean_peak);
   require(c, lean_peak);

   /* Stop once no later tier could win on this block's account, even at the lower bound. */
   const uint64_t bound = ir3_sched_block_bound(sb);
   const uint32_t *order = NULL;
   uint64_t cost = 0, best_cost = 0;
   unsigned best = c->first;

   for (unsigned t = c->first; t < c->count; t++) {
      if (!order || is_worth_the_waves(c, t, bound, best, best_cost)) {
         const uint32_t limit = ir3_ssa_block_limit(c->ssa, block, c->tiers[t].limit);
         order = sketch(sb, limit, source_peak <= limit ? graph->source_order : lean, &cost);
         if (t == c->first || is_worth_the_waves(c, t, cost, best, best_cost)) {
            best = t;
            best_cost = cost;
         }
      }
      sketches->order[t] = order;
      c->tiers[t].cost += cost;
   }
}

static unsigned
best_tier(const struct choice *c)
{
   unsigned best = c->first;
   for (unsigned t = best + 1; t < c->count; t++) {
      if (is_worth_the_waves(c, t, c->fixed_cost + c->tiers[t].cost, best,
                             c->fixed_cost + c->tiers[best].cost))
         best = t;
   }
   return best;
}

/* Whether a block is worth sketching: its order does not fit, or more registers could hide a long
 * wait. Any other block loses at most a few nops to a tight limit.
 */
static bool
has_choice(const struct choice *c, struct ir3_block *block)
{
   const struct ir3_ssa_block *info = &c->ssa->blocks[block->index];
   if (info->peak[IR3_SSA_GPR] > c->tiers[c->first].limit)
      return true;
   return info->loads > 1 && info->entry_pressure + info->results > c->tiers[c->first].limit;
}

/* There is one count of pressure, so a block that could fill a smaller file keeps to its size. */
uint32_t
ir3_ssa_block_limit(const struct ir3_ssa *ssa, const struct ir3_block *block, uint32_t limit)
{
   const struct ir3_ssa_block *info = &ssa->blocks[block->index];
   if (block->index < ssa->body_index && info->counts_shared)
      return RA_SHARED_SIZE - SHARED_SLACK;

   if (info->shared_loads > RA_SHARED_SIZE)
      limit = MIN2(limit, info->entry_pressure + RA_SHARED_SIZE - SHARED_SLACK);
   if (info->half_results > RA_HALF_SIZE)
      limit = MIN2(limit, RA_HALF_SIZE - ALLOCATOR_SLACK);
   return limit;
}

/* The preamble runs once a draw, so its length never pays for a register. */
static void
fit_preamble(struct choice *c, struct ir3_block *block)
{
   const struct ir3_ssa_block *info = &c->ssa->blocks[block->index];
   const uint32_t limit = ir3_ssa_block_limit(c->ssa, block, c->tiers[c->first].limit);
   if (info->peak[IR3_SSA_GPR] <= limit)
      return;

   struct ir3_sched_block *sb = ir3_ssa_build_graph(c->ssa, block);
   uint32_t peak = sched_order_pressure(sb->graph, sb->graph->source_order, NULL);
   ir3_sched_block_commit(sb, lean_order(c, sb, limit, &peak));
   require(c, info->counts_shared ? peak - MIN2(peak, limit) : peak);
   ralloc_free(sb);
}

uint32_t
ir3_ssa_choose_tier(struct ir3_ssa *ssa, struct ir3_shader_variant *v)
{
   struct choice c = {.ssa = ssa};
   list_tiers(&c, v);

   /* No order changes what is live between blocks. */
   const bool searching = ssa->run.policy == SCHED_POLICY_BEST;
   foreach_block (block, &ssa->ir->block_list) {
      const struct ir3_ssa_block *info = &ssa->blocks[block->index];
      require(&c, searching ? info->entry_pressure : info->peak[IR3_SSA_GPR]);
   }

   foreach_block (block, &ssa->ir->block_list) {
      if (!searching)
         break;
      if (block->index < ssa->body_index)
         fit_preamble(&c, block);
      else if (has_choice(&c, block))
         sketch_block(&c, block);
      else
         c.fixed_cost += ssa->blocks[block->index].instr_count;
   }

   const unsigned tier = best_tier(&c);
   while (c.sketches) {
      struct ir3_sched_block *sb = c.sketches->sb;
      const uint32_t *order = c.sketches->order[tier];
      ir3_sched_block_commit(sb, order);
      ssa->blocks[sb->block->index].peak[IR3_SSA_GPR] =
         sched_order_pressure(sb->graph, order, NULL);
      c.sketches = c.sketches->next;
      ralloc_free(sb);
   }
   return c.tiers[tier].limit;
}
