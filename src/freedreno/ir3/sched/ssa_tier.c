/* SPDX-License-Identifier: MIT */

/* Chooses how many registers the shader may use.
 *
 * A *tier* is a range of register counts with the same number of waves. Each later tier has more
 * registers and fewer waves. A *sketch* is one quick order of a block under one tier's limit.
 *
 *  1. List the GPU's tiers.
 *  2. Rule out those that some block cannot fit even in its leanest order.
 *  3. Sketch each block under each tier that is left, and sum the cycles by tier.
 *  4. Take the first tier, unless a later one is shorter by more than the lost waves are worth.
 *
 * The chosen tier's sketches become the blocks' orders. Pressure is in half registers throughout.
 */

#include "ssa.h"

#include "sched/pressure.h"

#include "compat.h"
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

/* What a block, or the whole shader, gets from a tier. */
struct outcome {
   uint32_t threads; /* in single waves */
   uint64_t cycles;
};

struct tier {
   uint32_t limit;
   struct outcome shader;
};

/* A block with a choice of orders. */
struct sketches {
   struct sketches *next;
   struct ir3_sched_block *sb;
   const uint32_t *order[MAX_TIERS];
};

struct choice {
   struct ir3_sched_ssa *ssa;
   struct tier tiers[MAX_TIERS];
   unsigned count;
   unsigned first; /* the earlier tiers are ruled out */
   struct sketches *sketches;
};

/* Whether `later`, which has fewer threads, saves enough cycles to be the better. The ratio of the
 * difference in threads to their sum is 1/3 for a halving, and is near to a logarithm of the loss.
 */
static bool
is_worth_the_waves(struct outcome later, struct outcome earlier)
{
   assert(later.threads <= earlier.threads);
   const uint64_t lost = earlier.threads - later.threads, sum = earlier.threads + later.threads;
   const uint64_t penalty_percent = HALF_WAVES_PERCENT * (3 * lost) / sum;
   return later.cycles * (100 + penalty_percent) < earlier.cycles * 100;
}

static void
list_tiers(struct choice *c, struct ir3_shader_variant *v)
{
   uint32_t tier_threads = UINT32_MAX;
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
         threads = MIN2(threads, MAX2(tier_threads / 2, 1));
      if (threads < tier_threads && c->count < MAX_TIERS)
         c->tiers[c->count++].shader.threads = tier_threads = threads;
      c->tiers[c->count - 1].limit = vec4s * HALVES_PER_VEC4 - ALLOCATOR_SLACK;
   }
}

/* The last tier always stays: what does not fit it spills. */
static void
rule_out_below(struct choice *c, uint32_t pressure)
{
   while (c->first + 1 < c->count && c->tiers[c->first].limit < pressure)
      c->first++;
}

/* There is one count of pressure, so a block that could fill a smaller file keeps to its size. */
uint32_t
ir3_sched_block_limit(const struct ir3_sched_ssa *ssa, const struct ir3_block *block,
                      uint32_t limit)
{
   const struct ir3_sched_block_info *info = &ssa->blocks[block->index];
   if (block->index < ssa->body_index && info->counts_shared)
      return RA_SHARED_SIZE - SHARED_SLACK;

   if (info->shared_loads > RA_SHARED_SIZE)
      limit = MIN2(limit, info->entry_pressure + RA_SHARED_SIZE - SHARED_SLACK);
   if (info->half_results > RA_HALF_SIZE)
      limit = MIN2(limit, RA_HALF_SIZE - ALLOCATOR_SLACK);
   return limit;
}

static bool
is_store_or_result(const struct ir3_sched_block *sb, uint32_t node)
{
   sched_foreach_succ (edge, sb->graph, node) {
      if (edge->node != sb->exit && ir3_sched_place(sb->instrs[edge->node]) <= IR3_PLACE_BODY)
         return !sb->instrs[node]->dsts_count;
   }
   return true;
}

/* Each store or result of the block in turn, straight after whatever it still needs. This keeps
 * pressure low where expressions are independent, in linear time.
 */
static void
order_on_demand(void *ctx, uint32_t *order)
{
   struct ir3_sched_block *sb = ctx;
   const struct sched_edges preds = sb->graph->preds;
   const uint32_t node_count = sb->graph->node_count;
   uint32_t *stack = ralloc_array(sb, uint32_t, node_count);
   uint32_t *next_edge = ralloc_memdup(sb, preds.start, node_count * sizeof(uint32_t));
   bool *seen = rzalloc_array(sb, bool, node_count);
   uint32_t count = 0, depth = 0;

   for (uint32_t root = 0; root < node_count; root++) {
      if (seen[root] || !is_store_or_result(sb, root))
         continue;

      seen[root] = true;
      stack[depth++] = root;
      while (depth) {
         const uint32_t node = stack[depth - 1];
         if (next_edge[node] == preds.start[node + 1]) {
            order[count++] = stack[--depth];
            continue;
         }
         const uint32_t pred = preds.edges[next_edge[node]++].node;
         if (!seen[pred]) {
            seen[pred] = true;
            stack[depth++] = pred;
         }
      }
   }
   assert(count == node_count);
}

/* The policies are slow on wide blocks. The body gets one of them and the preamble none, unless the
 * alternative is to spill.
 */
static void
lower(const struct choice *c, struct ir3_sched_block *sb, struct sched_lowest *lean, uint32_t goal)
{
   static const struct sched_start starts[] = {
      {.make = order_on_demand},
      {SCHED_POLICY_NEAREST_USE},
      {SCHED_POLICY_MIN_PRESSURE},
      {SCHED_POLICY_SARKAR},
   };
   lean->ctx = sb;
   sched_lower(lean, starts, sb->block->index < c->ssa->body_index ? 1 : 2, goal);
   sched_lower(lean, starts, ARRAY_SIZE(starts), MAX2(goal, c->tiers[c->count - 1].limit));
}

/* The preamble runs once a draw, so its length never pays for a register. */
static void
fit_preamble(struct choice *c, struct ir3_block *block)
{
   const struct ir3_sched_block_info *info = &c->ssa->blocks[block->index];
   const uint32_t limit = ir3_sched_block_limit(c->ssa, block, c->tiers[c->first].limit);
   if (info->peak[IR3_SSA_GPR] <= limit)
      return;

   struct ir3_sched_block *sb = ir3_sched_ssa_graph(c->ssa, block);
   struct sched_lowest lean = sched_lowest_create(sb->graph);
   lower(c, sb, &lean, limit);
   ir3_sched_block_commit(sb, lean.order);
   /* Of shared values, only those that overflow their own file take general registers. */
   rule_out_below(c, info->counts_shared ? sched_excess(lean.peak, limit) : lean.peak);
   ralloc_free(sb);
}

/* Whether a block is worth sketching: its order does not fit, or more registers could hide a long
 * wait. Any other block loses at most a few nops to a tight limit.
 */
static bool
has_choice(const struct choice *c, const struct ir3_sched_block_info *info)
{
   const uint32_t limit = c->tiers[c->first].limit;
   return info->peak[IR3_SSA_GPR] > limit ||
          (info->loads > 1 && info->entry_pressure + info->results > limit);
}

/* The longest path first, unless that fills the registers too early to finish well. */
static const uint32_t *
sketch(struct ir3_sched_block *sb, uint32_t limit, const uint32_t *base, uint64_t *cycles)
{
   uint32_t *by_height = ralloc_array(sb, uint32_t, sb->graph->node_count);
   *cycles = ir3_sched_block_sketch(sb, limit, base, true, by_height);
   if (sched_order_pressure(sb->graph, by_height, NULL) < limit - limit / 4)
      return by_height;

   uint32_t *in_order = ralloc_array(sb, uint32_t, sb->graph->node_count);
   const uint64_t in_order_cycles = ir3_sched_block_sketch(sb, limit, base, false, in_order);
   if (in_order_cycles > *cycles)
      return by_height;
   *cycles = in_order_cycles;
   return in_order;
}

static void
sketch_block(struct choice *c, struct ir3_block *block)
{
   struct ir3_sched_block *sb = ir3_sched_ssa_graph(c->ssa, block);
   struct sketches *sketches = ralloc(sb, struct sketches);
   *sketches = (struct sketches){c->sketches, sb};
   c->sketches = sketches;
   c->ssa->blocks[block->index].sketched = true;

   struct sched_lowest lean = sched_lowest_create(sb->graph);
   const uint32_t source_peak = lean.peak;
   lower(c, sb, &lean, c->tiers[c->first].limit);
   rule_out_below(c, lean.peak);

   const uint64_t bound = ir3_sched_block_bound(sb);
   struct outcome best = {0};
   const uint32_t *order = NULL;
   uint64_t cycles = 0;
   for (unsigned t = c->first; t < c->count; t++) {
      struct tier *tier = &c->tiers[t];
      const uint32_t threads = tier->shader.threads;

      /* A tier that this block would not want even at its lower bound reuses the last sketch. */
      if (t == c->first || is_worth_the_waves((struct outcome){threads, bound}, best)) {
         const uint32_t limit = ir3_sched_block_limit(c->ssa, block, tier->limit);
         order =
            sketch(sb, limit, source_peak <= limit ? sb->graph->source_order : lean.order, &cycles);
         if (t == c->first || is_worth_the_waves((struct outcome){threads, cycles}, best))
            best = (struct outcome){threads, cycles};
      }
      sketches->order[t] = order;
      tier->shader.cycles += cycles;
   }
}

/* Steps 2 and 3, for one block. */
static void
weigh_block(struct choice *c, struct ir3_block *block)
{
   const struct ir3_sched_block_info *info = &c->ssa->blocks[block->index];
   if (block->index < c->ssa->body_index) {
      fit_preamble(c, block);
   } else if (has_choice(c, info)) {
      sketch_block(c, block);
   } else {
      for (unsigned t = c->first; t < c->count; t++)
         c->tiers[t].shader.cycles += info->instr_count;
   }
}

uint32_t
ir3_sched_choose_tier(struct ir3_sched_ssa *ssa, struct ir3_shader_variant *v)
{
   struct choice c = {.ssa = ssa};
   list_tiers(&c, v);

   /* No order changes what is live between blocks. A forced policy takes each block as it comes. */
   const bool searching = ssa->run->policy == SCHED_POLICY_BEST;
   for (unsigned i = 0; i < ssa->block_count; i++)
      rule_out_below(&c,
                     searching ? ssa->blocks[i].entry_pressure : ssa->blocks[i].peak[IR3_SSA_GPR]);
   if (!searching)
      return c.tiers[c.first].limit;

   foreach_block (block, &ssa->ir->block_list)
      weigh_block(&c, block);

   unsigned chosen = c.first;
   for (unsigned t = chosen + 1; t < c.count; t++) {
      if (is_worth_the_waves(c.tiers[t].shader, c.tiers[chosen].shader))
         chosen = t;
   }

   while (c.sketches) {
      struct ir3_sched_block *sb = c.sketches->sb;
      const uint32_t *order = c.sketches->order[chosen];
      assert(order);
      ir3_sched_block_commit(sb, order);
      ssa->blocks[sb->block->index].peak[IR3_SSA_GPR] =
         sched_order_pressure(sb->graph, order, NULL);
      c.sketches = c.sketches->next;
      ralloc_free(sb);
   }
   return c.tiers[chosen].limit;
}
