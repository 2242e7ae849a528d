/* SPDX-License-Identifier: MIT */

/* Chooses how many registers the shader may use.
 *
 * A *sketch* is one quick order of a block under one tier's limit.
 *
 *  1. Rule out the tiers that some block cannot fit even in its leanest order.
 *  2. Sketch each block under each tier that is left, and sum the cycles by tier.
 *  3. Take the first tier, unless a later one is shorter by more than the lost waves are worth.
 *
 * The chosen tier's sketches become the blocks' orders. Pressure is in half registers throughout.
 */

#include "ssa.h"

#include "sched/pressure.h"

#include "lister.h"

/* A lookup needs adjacent registers. In a nearly full file the allocator has to move values to find
 * them, and waits for any that are in flight, so a block of vectors leaves this part unused.
 * Without that, shaders are up to 40% longer.
 */
#define FRAGMENTATION_DIVISOR 8

/* A block with a choice of orders. */
struct sketches {
   struct sketches *next;
   struct ir3_sched_block *sb;
   const uint32_t *order[IR3_MAX_TIERS];
};

struct choice {
   struct ir3_sched_ssa *ssa;
   const struct ir3_sched_tiers *tiers;
   struct ir3_sched_length lengths[IR3_MAX_TIERS]; /* of the whole shader */
   unsigned first;                                 /* the earlier tiers are ruled out */
   struct sketches *sketches;
};

/* A miss in the last tier spills or fails. */
static uint32_t
limit_of(const struct choice *c, unsigned tier)
{
   assert(tier < c->tiers->count);
   const uint32_t slack = tier + 1 == c->tiers->count ? IR3_ALLOCATOR_SLACK : 0;
   return c->tiers->registers[tier] - slack;
}

/* The last tier always stays: what does not fit it spills. */
static void
rule_out_below(struct choice *c, uint32_t pressure)
{
   c->first = ir3_sched_tier_for(c->tiers, c->first, pressure);
}

uint32_t
ir3_sched_usable_registers(const struct ir3_sched_block *sb, uint32_t limit)
{
   if (sb->vectors > limit / 2)
      return limit - limit / FRAGMENTATION_DIVISOR;
   /* The allocator puts no result over a vector that has a part which lives on. */
   return sb->shares_parts ? limit - IR3_ALLOCATOR_SLACK : limit;
}

/* There is one count of pressure, so a block that could fill a smaller file keeps to its size. */
uint32_t
ir3_sched_block_limit(const struct ir3_sched_ssa *ssa, const struct ir3_block *block,
                      uint32_t limit)
{
   const struct ir3_sched_block_info *info = &ssa->blocks[block->index];
   if (block->index < ssa->body_index && info->counts_shared)
      return RA_SHARED_SIZE - IR3_ALLOCATOR_SLACK;

   if (info->shared_loads > RA_SHARED_SIZE)
      limit = MIN2(limit, info->entry_pressure + RA_SHARED_SIZE - IR3_ALLOCATOR_SLACK);
   if (info->half_results > RA_HALF_SIZE)
      limit = MIN2(limit, RA_HALF_SIZE - IR3_ALLOCATOR_SLACK);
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

static const struct sched_start starts[] = {
   {.make = order_on_demand},
   {SCHED_POLICY_NEAREST_USE},
   {SCHED_POLICY_MIN_PRESSURE},
   {SCHED_POLICY_SARKAR},
};

static void
lower_afresh(struct sched_lowest *lean, unsigned start_count, bool compacts, uint32_t goal)
{
   lean->starts_tried = 0;
   lean->compacts = compacts;
   sched_lower(lean, starts, start_count, goal);
}

/* The effort follows what is at stake. The policies are slow on wide blocks, so the body gets one
 * of them and the preamble none. Compaction is for a block that nearly fits a better tier. One that
 * would spill gets everything, and aims lower, since a full file leaves no room to hide a wait.
 */
static void
lower(const struct choice *c, struct ir3_sched_block *sb, struct sched_lowest *lean, uint32_t goal)
{
   lean->ctx = sb;
   lower_afresh(lean, sb->block->index < c->ssa->body_index ? 1 : 2, false, goal);

   const unsigned reached = ir3_sched_tier_for(c->tiers, c->first, lean->peak);
   if (reached > c->first && lean->peak - lean->peak / 5 <= limit_of(c, reached - 1))
      lower_afresh(lean, 2, true, limit_of(c, reached - 1));

   const uint32_t most = MAX2(goal, limit_of(c, c->tiers->count - 1));
   if (lean->peak > most) {
      lean->weighs_excess = true;
      lower_afresh(lean, ARRAY_SIZE(starts), true, most - most / 4);
      sched_lower_by_slides(lean, most, most);
   }
}

/* The preamble runs once a draw, so its length never pays for a register. */
static void
fit_preamble(struct choice *c, struct ir3_block *block)
{
   const struct ir3_sched_block_info *info = &c->ssa->blocks[block->index];
   const uint32_t limit = ir3_sched_block_limit(c->ssa, block, limit_of(c, c->first));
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
   const uint32_t limit = limit_of(c, c->first);
   return info->peak[IR3_SSA_GPR] > limit ||
          (info->loads > 1 && info->entry_pressure + info->results > limit);
}

struct sketch {
   const uint32_t *order;
   struct ir3_sched_length length;
   bool has_room; /* more registers would not change it */
};

/* The longest path first, unless that fills the registers too early to finish well. */
static struct sketch
sketch_under(struct ir3_sched_block *sb, uint32_t limit, const uint32_t *base, uint64_t bound)
{
   struct ir3_sched_lister *lister = ir3_sched_lister_of(sb, limit);
   const uint32_t count = sb->graph->node_count;
   uint32_t *best = ralloc_array(sb, uint32_t, 2 * count), *other = best + count;

   ir3_sched_list_early(lister, base, best);
   struct ir3_sched_length length = ir3_sched_block_length(sb, best);
   if (sched_order_pressure(sb->graph, best, NULL) + IR3_HALVES_PER_VEC4 < limit)
      return (struct sketch){best, length, true};

   for (unsigned late = 0; late < 2 && length.cycles > bound; late++) {
      if (late)
         ir3_sched_list_late(lister, best, other);
      else
         ir3_sched_list_in_order(lister, base, other);
      const struct ir3_sched_length tried = ir3_sched_block_length(sb, other);
      if (tried.cycles <= length.cycles) {
         length = tried;
         SWAP(best, other);
      }
   }
   return (struct sketch){best, length};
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
   lower(c, sb, &lean, limit_of(c, c->first));
   rule_out_below(c, lean.peak);

   /* Program order tends to use a value's readers together, which spares reloads. */
   const unsigned last = c->tiers->count - 1;
   if (lean.peak > c->tiers->registers[last] && c->ssa->ir->compiler->has_pvtmem) {
      c->ssa->ctx->spills = c->ssa->blocks[block->index].spills = true;
      const bool is_leaner = lean.peak < source_peak;
      sketches->order[last] = is_leaner ? lean.order : sb->graph->source_order;
      return;
   }

   const struct ir3_sched_length bound = ir3_sched_block_bound(sb);
   struct ir3_sched_length best = {0};
   unsigned best_tier = c->first;
   struct sketch sketch = {0};

   for (unsigned t = c->first; t < c->tiers->count; t++) {
      /* A tier that this block would not want even at its lower bound reuses the last sketch. */
      if (t == c->first ||
          (!sketch.has_room && ir3_sched_is_worth_the_waves(c->tiers, t, bound, best_tier, best))) {
         const uint32_t limit = ir3_sched_block_limit(c->ssa, block, limit_of(c, t));
         sketch =
            sketch_under(sb, ir3_sched_usable_registers(sb, limit),
                         source_peak <= limit ? sb->graph->source_order : lean.order, bound.cycles);
         if (t == c->first ||
             ir3_sched_is_worth_the_waves(c->tiers, t, sketch.length, best_tier, best)) {
            best_tier = t;
            best = sketch.length;
         }
      }
      sketches->order[t] = sketch.order;
      ir3_sched_add_length(&c->lengths[t], block, sketch.length);
   }
}

/* Steps 1 and 2, for one block. */
static void
weigh_block(struct choice *c, struct ir3_block *block)
{
   const struct ir3_sched_block_info *info = &c->ssa->blocks[block->index];
   if (block->index < c->ssa->body_index) {
      fit_preamble(c, block);
   } else if (has_choice(c, info)) {
      sketch_block(c, block);
   } else {
      const struct ir3_sched_length length = {info->instr_count, {info->instr_count}};
      for (unsigned t = c->first; t < c->tiers->count; t++)
         ir3_sched_add_length(&c->lengths[t], block, length);
   }
}

static void
note_choice(const struct choice *c, unsigned chosen)
{
   const struct sched_run *run = c->ssa->run;
   const uint32_t *registers = c->tiers->registers;

   if (c->first)
      sched_note(run, "tier", "No order was found that fits %u registers.",
                 registers[c->first - 1] / IR3_HALVES_PER_VEC4);
   for (unsigned t = c->first; t <= MIN2(chosen + 1, c->tiers->count - 1); t++) {
      sched_note(run, "tier",
                 "%u registers allow %u waves of size %u at each port, and a sketch takes %" PRIu64
                 " cycles.",
                 registers[t] / IR3_HALVES_PER_VEC4, c->tiers->occupancy[t].waves,
                 c->tiers->occupancy[t].size, c->lengths[t].cycles);
   }
   sched_note(
      run, "tier", "The limit is %u registers: %s.", registers[chosen] / IR3_HALVES_PER_VEC4,
      chosen == c->first
         ? "it has the most waves of those that fit, and more would not pay for the waves that they cost"
         : "fewer would fit, but would be slower by more than their waves are worth");
}

static void
adopt(struct ir3_sched_ssa *ssa, struct ir3_sched_block *sb, const uint32_t *order)
{
   uint32_t *after = ralloc_array(sb, uint32_t, sb->graph->node_count);
   uint32_t peak = sb->graph->entry_pressure;

   ir3_sched_block_commit(sb, order);
   ssa->blocks[sb->block->index].peak[IR3_SSA_GPR] = sched_order_pressure(sb->graph, order, after);
   for (uint32_t step = 0; step < sb->exit; peak = MAX2(peak, after[step]), step++) {
      foreach_dst_if (dst, sb->instrs[order[step]], ir3_sched_is_def)
         ssa->defs[dst->name].peak_before = peak;
   }
}

uint32_t
ir3_sched_choose_tier(struct ir3_sched_ssa *ssa)
{
   const struct ir3_sched_tiers tiers = ir3_sched_list_tiers(ssa->ctx->v);
   struct choice c = {.ssa = ssa, .tiers = &tiers};

   /* No order changes what is live between blocks. A forced policy takes each block as it comes. */
   const bool searching = ssa->run->policy == SCHED_POLICY_BEST;
   for (unsigned i = 0; i < ssa->block_count; i++)
      rule_out_below(&c,
                     searching ? ssa->blocks[i].entry_pressure : ssa->blocks[i].peak[IR3_SSA_GPR]);
   if (!searching)
      return limit_of(&c, c.first);

   foreach_block (block, &ssa->ir->block_list)
      weigh_block(&c, block);

   unsigned chosen = c.first;
   for (unsigned t = chosen + 1; t < c.tiers->count; t++) {
      if (ir3_sched_is_worth_the_waves(c.tiers, t, c.lengths[t], chosen, c.lengths[chosen]))
         chosen = t;
   }
   note_choice(&c, chosen);

   while (c.sketches) {
      struct ir3_sched_block *sb = c.sketches->sb;
      const uint32_t *order = c.sketches->order[chosen];
      assert(order);
      adopt(ssa, sb, order);
      c.sketches = c.sketches->next;
      ralloc_free(sb);
   }
   return limit_of(&c, chosen);
}
