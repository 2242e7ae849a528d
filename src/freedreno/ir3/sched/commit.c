/* SPDX-License-Identifier: MIT */

/* Rewrites a block in its chosen order. Before allocation that also puts hoisted work in its idle
 * cycles, and records when each result is ready for the blocks that follow.
 */

#include "ssa.h"

#include "sched/pressure.h"
#include "util/ralloc.h"

void
ir3_sched_block_commit(const struct ir3_sched_block *sb, const uint32_t *order)
{
   assert(sched_order_is_legal(sb->graph, order));
   list_inithead(&sb->block->instr_list);
   for (uint32_t step = 0; step <= sb->exit; step++) {
      if (order[step] != sb->exit)
         list_addtail(&sb->instrs[order[step]]->node, &sb->block->instr_list);
   }
}

struct commit {
   struct ir3_sched_ssa *ssa;
   struct ir3_sched_block *sb;
   struct ir3_sched_time now;
   struct ir3_sched_clock clock;
   struct list_head held; /* splits of lookups that are in flight */
};

static void
record_results(struct commit *c, struct ir3_instruction *instr)
{
   c->ssa->serial++;
   foreach_dst_if (dst, instr, ir3_sched_is_def) {
      c->ssa->defs[dst->name].serial = c->ssa->serial;
      c->ssa->defs[dst->name].end_tick = c->now.tick;
   }
}

static bool
should_hold(const struct commit *c, struct ir3_instruction *instr)
{
   if (instr->opc != OPC_META_SPLIT || !ir3_sched_is_def(instr->dsts[0]) ||
       !ir3_sched_is_use(instr->srcs[0]))
      return false;
   const struct ir3_register *vector = instr->srcs[0]->def;
   /* The spiller would store a whole vector, and load it again just to split it. */
   return !c->ssa->blocks[instr->block->index].spills && vector->instr->block == instr->block &&
          ir3_sched_stays_whole(vector->instr) &&
          c->ssa->defs[vector->name].serial >= c->now.sy_from;
}

static bool
reads_held(const struct commit *c, struct ir3_instruction *instr)
{
   foreach_src_if (src, instr, ir3_sched_is_use) {
      if (c->ssa->defs[src->def->name].held)
         return true;
   }
   return false;
}

static void
release_held(struct commit *c)
{
   foreach_instr_safe (split, &c->held) {
      assert(c->ssa->defs[split->dsts[0]->name].held);
      c->ssa->defs[split->dsts[0]->name].held = false;
      list_addtail(&split->node, &c->sb->block->instr_list);
   }
   list_inithead(&c->held);
}

static void
append(struct commit *c, uint32_t node, struct ir3_sched_wait wait)
{
   struct ir3_instruction *instr = c->sb->instrs[node];
   struct list_head *list = &c->sb->block->instr_list;

   ir3_sched_clock_issue(&c->sb->timing, &c->clock, node, wait);
   c->now.tick += wait.nops + c->sb->timing.nodes[node].ticks;
   if (wait.ss)
      c->now.ss_from = c->ssa->serial + 1;
   if (wait.sy)
      c->now.sy_from = c->ssa->serial + 1;

   if (should_hold(c, instr)) {
      c->ssa->defs[instr->dsts[0]->name].held = true;
      list = &c->held;
   } else if (!list_is_empty(&c->held) &&
              (wait.sy || ir3_sched_place(instr) > IR3_PLACE_BODY || reads_held(c, instr))) {
      release_held(c);
   }

   list_addtail(&instr->node, list);
   record_results(c, instr);
   if (instr->opc != OPC_META_PHI)
      ir3_sched_retire_sources(c->ssa, instr, c->sb->block);
}

static bool
is_split(const struct ir3_instruction *instr)
{
   return instr && instr->opc == OPC_META_SPLIT && ir3_sched_is_def(instr->dsts[0]);
}

/* The allocator frees no part of a vector before its last split, so they all go with the first. */
static void
append_splits(struct commit *c, uint32_t node)
{
   const struct ir3_instruction *vector = ssa(c->sb->instrs[node]->srcs[0]);
   if (c->ssa->defs[c->sb->instrs[node]->dsts[0]->name].serial)
      return;

   append(c, node, (struct ir3_sched_wait){0});
   if (!vector || vector->block != c->sb->block)
      return;
   sched_foreach_succ (edge, c->sb->graph, vector->ip) {
      struct ir3_instruction *other = c->sb->instrs[edge->node];
      if (is_split(other) && ssa(other->srcs[0]) == vector && !other->deps_count &&
          !c->ssa->defs[other->dsts[0]->name].serial)
         append(c, edge->node, (struct ir3_sched_wait){0});
   }
}

/* Returns what is left of the wait before `node`. No hoisted instruction reads a held split,
 * because it would have to wait for the lookup.
 */
static struct ir3_sched_wait
fill_wait(struct commit *c, struct ir3_sched_hoist *hoist, uint32_t node,
          struct ir3_sched_wait wait, uint32_t peak)
{
   while (ir3_sched_wait_cycles(wait)) {
      struct ir3_sched_clock later = c->clock;
      ir3_sched_clock_idle(&later, 1);
      const struct ir3_sched_wait shorter = ir3_sched_clock_wait(&c->sb->timing, &later, node);
      if (ir3_sched_wait_cycles(shorter) == ir3_sched_wait_cycles(wait))
         break;

      const bool is_nop = shorter.nops < wait.nops;
      struct ir3_instruction *instr =
         ir3_sched_hoist_take(hoist, c->now, ir3_sched_wait_cycles(wait), peak);
      if (instr) {
         const bool ticks = !c->ssa->defs[instr->dsts[0]->name].scalar;
         list_addtail(&instr->node, &c->sb->block->instr_list);
         c->now.tick += ticks;
         record_results(c, instr);
         if (is_nop && !ticks)
            continue;
      } else if (is_nop) {
         /* Even with nothing to move, a nop passes and may make something ready. */
         c->now.tick++;
      } else {
         break;
      }
      c->clock = later;
      wait = shorter;
   }
   return wait;
}

/* The highest pressure from just before each step to the end. */
static uint32_t *
peaks_ahead(struct ir3_sched_block *sb, const uint32_t *order)
{
   uint32_t *peak = ralloc_array(sb, uint32_t, sb->exit + 2);
   peak[0] = sb->graph->entry_pressure;
   sched_order_pressure(sb->graph, order, peak + 1);
   for (uint32_t step = sb->exit + 1; step--;)
      peak[step] = MAX2(peak[step], peak[step + 1]);
   return peak;
}

void
ir3_sched_ssa_commit(struct ir3_sched_ssa *ssa, struct ir3_sched_block *sb, const uint32_t *order,
                     bool may_hoist)
{
   struct commit c = {.ssa = ssa, .sb = sb, .now = ir3_sched_entry_time(ssa, sb->block)};
   struct ir3_sched_hoist hoist;
   const uint32_t *peak = NULL;

   ir3_sched_clock_start(&sb->timing, &c.clock);
   list_inithead(&c.held);
   list_inithead(&sb->block->instr_list);

   for (uint32_t step = 0; step <= sb->exit; step++) {
      const uint32_t node = order[step];
      if (node == sb->exit)
         continue;
      if (is_split(sb->instrs[node])) {
         append_splits(&c, node);
         continue;
      }

      struct ir3_sched_wait wait = ir3_sched_clock_wait(&sb->timing, &c.clock, node);
      if (ir3_sched_wait_cycles(wait) && ir3_sched_place(sb->instrs[node]) >= IR3_PLACE_BODY) {
         if (may_hoist && ir3_sched_hoist_begin(&hoist, ssa, sb->block))
            peak = peaks_ahead(sb, order);
         may_hoist = false;
         if (peak)
            wait = fill_wait(&c, &hoist, node, wait, peak[step]);
      }
      append(&c, node, wait);
   }
   release_held(&c);

   assert(order[sb->exit] == sb->exit || ssa->run->policy == SCHED_POLICY_ILLEGAL);
   c.now.ss_left = c.clock.ss_left;
   c.now.sy_left = ir3_sched_sy_carried(&c.clock);
   ssa->blocks[sb->block->index].exit = c.now;
}
