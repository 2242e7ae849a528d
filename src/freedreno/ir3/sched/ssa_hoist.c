/* SPDX-License-Identifier: MIT */

/* Commits a block, and fills its nops and stalls with ALU work from the blocks that it dominates.
 *
 * An instruction moves only into a cycle that was idle, so a path that does not need it is no
 * longer for it. It moves only within one loop, and only if every block that its result now lives
 * through has a register to spare. Branch conditions gain most: the six delay slots between a
 * compare and its branch are usually all that a small block waits for.
 *
 * A block looks at a bounded number of instructions in a bounded number of blocks.
 */

#include "ssa.h"

#include "sched/model.h"
#include "util/ralloc.h"

#include "ir3_ra.h"

#define MAX_DONOR_BLOCKS   12
#define MAX_DONOR_INSTRS   48
#define MAX_CANDIDATES     96
#define MAX_CROSSED_BLOCKS 64

/* A donor one level further down the dominator tree must be this many cycles more in need, since
 * it has nearer blocks to give to.
 */
#define LEVEL_PENALTY 2

struct candidate {
   struct ir3_instruction *instr;
   int level;
};

struct hoist {
   struct ir3_ssa *ssa;
   struct ir3_block *block;
   struct ir3_ssa_time now;
   struct candidate candidates[MAX_CANDIDATES];
   unsigned candidate_count;
   /* The pressure that hoisted values add from here to the end of the block. */
   uint32_t added;
};

/* A copy would take the place of a phi's source, whose register the other paths are using. */
static bool
is_candidate(const struct ir3_ssa *ssa, struct ir3_instruction *instr)
{
   return ir3_sched_can_speculate(instr) && ir3_ssa_is_def(instr->dsts[0]) &&
          (0 || !ssa->defs[instr->dsts[0]->name].feeds_phi);
}

static void
find_candidates(struct hoist *h)
{
   struct {
      struct ir3_block *block;
      int level;
   } donors[64] = {{h->block, 0}};
   unsigned count = 1;

   for (unsigned next = 0; next < count; next++) {
      struct ir3_block *donor = donors[next].block;
      for (unsigned i = 0; i < donor->dom_children_count && count <= MAX_DONOR_BLOCKS; i++) {
         struct ir3_block *child = donor->dom_children[i];
         if (child->loop_depth == h->block->loop_depth && child->index > donor->index) {
            donors[count].block = child;
            donors[count++].level = donors[next].level + 1;
         }
      }
      if (donor == h->block)
         continue;

      unsigned seen = 0;
      foreach_instr (instr, &donor->instr_list) {
         if (seen++ == MAX_DONOR_INSTRS || h->candidate_count == MAX_CANDIDATES)
            break;
         if (is_candidate(h->ssa, instr))
            h->candidates[h->candidate_count++] = (struct candidate){instr, donors[next].level};
      }
   }
}

static bool
can_issue_now(const struct hoist *h, struct ir3_instruction *instr)
{
   foreach_src_n (src, n, instr) {
      if (!ir3_ssa_is_use(src))
         continue;
      if (!h->ssa->defs[src->def->name].serial ||
          !ir3_block_dominates(src->def->instr->block, h->block))
         return false;
      const struct ir3_wait wait = ir3_ssa_wait(h->ssa, src->def, instr, n, h->now);
      if (wait.nops || wait.ss || wait.sy)
         return false;
   }
   return true;
}

/* How far the instruction's chain outlasts the other work in its block. */
static int
need(const struct hoist *h, const struct candidate *candidate)
{
   const struct ir3_instruction *instr = candidate->instr;
   return (int)h->ssa->defs[instr->dsts[0]->name].height -
          (int)h->ssa->blocks[instr->block->index].instr_count - candidate->level * LEVEL_PENALTY;
}

/* Lists `donor`, then the blocks on the paths from this block to it. Returns 0 if they are many. */
static unsigned
find_crossed(struct hoist *h, struct ir3_block *donor, struct ir3_block **crossed)
{
   const uint32_t walk = ++h->ssa->walks;
   unsigned count = 0;

   h->ssa->blocks[h->block->index].walk = h->ssa->blocks[donor->index].walk = walk;
   crossed[count++] = donor;
   for (unsigned next = 0; next < count; next++) {
      for (unsigned i = 0; i < crossed[next]->predecessors_count; i++) {
         struct ir3_block *from = crossed[next]->predecessors[i];
         /* A back edge into the donor would carry the value around a loop. */
         if (count == MAX_CROSSED_BLOCKS || (next == 0 && from->index >= donor->index))
            return 0;
         if (h->ssa->blocks[from->index].walk != walk) {
            h->ssa->blocks[from->index].walk = walk;
            crossed[count++] = from;
         }
      }
   }
   return count;
}

/* The registers that the instruction frees if nothing unscheduled reads its sources after it. */
static uint32_t
retire_sources(struct ir3_ssa *ssa, struct ir3_instruction *instr, const struct ir3_block *block)
{
   uint32_t freed = 0;
   foreach_src_if (src, instr, ir3_ssa_is_use) {
      struct ir3_ssa_def *def = &ssa->defs[src->def->name];
      if (!--def->unscheduled_uses && !def->feeds_phi &&
          src->def->instr->block->loop_depth >= block->loop_depth) {
         def->dead = true;
         freed += ir3_ssa_size(src->def);
      }
   }
   return freed;
}

static void
record_results(struct hoist *h, struct ir3_instruction *instr)
{
   h->ssa->serial++;
   foreach_dst_if (dst, instr, ir3_ssa_is_def) {
      h->ssa->defs[dst->name].serial = h->ssa->serial;
      h->ssa->defs[dst->name].end_tick = h->now.tick;
   }
}

/* `peak` is the block's own highest pressure from here on. */
static bool
try_move(struct hoist *h, struct ir3_instruction *instr, uint32_t peak)
{
   struct ir3_ssa *ssa = h->ssa;
   const struct ir3_register *dst = instr->dsts[0];
   const enum ir3_ssa_file file = ir3_ssa_file(ssa, dst);
   const uint32_t size = file == IR3_SSA_GPR ? ir3_ssa_size(dst) : 1;
   struct ir3_ssa_block *here = &ssa->blocks[h->block->index];

   if ((file == IR3_SSA_GPR ? peak + h->added : here->peak[file]) + size > ssa->limit[file])
      return false;

   struct ir3_block *crossed[MAX_CROSSED_BLOCKS];
   const unsigned count = find_crossed(h, instr->block, crossed);
   for (unsigned i = 1; i < count; i++) {
      if (ssa->blocks[crossed[i]->index].peak[file] + size > ssa->limit[file])
         return false;
   }
   if (!count)
      return false;

   for (unsigned i = 0; i < count; i++) {
      BITSET_SET(ssa->live->live_in[crossed[i]->index], dst->name);
      if (i) {
         BITSET_SET(ssa->live->live_out[crossed[i]->index], dst->name);
         ssa->blocks[crossed[i]->index].peak[file] += size;
      }
   }
   if (file == IR3_SSA_GPR)
      h->added += size;
   else
      here->peak[file]++;
   h->added -= MIN2(h->added, retire_sources(ssa, instr, h->block));
   ssa->blocks[instr->block->index].instr_count--;

   /* This also takes it out of its repeat group, which cannot span blocks. */
   ir3_instr_remove(instr);
   instr->block = h->block;
   list_addtail(&instr->node, &h->block->instr_list);
   h->now.tick++;
   record_results(h, instr);
   return true;
}

static bool
fill_cycle(struct hoist *h, uint32_t peak)
{
   for (;;) {
      struct candidate *best = NULL;
      for (unsigned i = 0; i < h->candidate_count; i++) {
         struct candidate *candidate = &h->candidates[i];
         if (candidate->instr && (!best || need(h, candidate) > need(h, best)) &&
             can_issue_now(h, candidate->instr))
            best = candidate;
      }
      if (!best)
         return false;

      struct ir3_instruction *instr = best->instr;
      best->instr = NULL;
      if (try_move(h, instr, peak))
         return true;
   }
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
ir3_ssa_commit(struct ir3_ssa *ssa, struct ir3_sched_block *sb, const uint32_t *order, bool hoist)
{
   struct hoist h = {.ssa = ssa, .block = sb->block, .now = ir3_ssa_entry_time(ssa, sb->block)};
   if (hoist)
      find_candidates(&h);
   const uint32_t *peak = h.candidate_count ? peaks_ahead(sb, order) : NULL;

   struct ir3_clock clock;
   ir3_clock_start(&sb->timing, &clock);
   list_inithead(&sb->block->instr_list);

   for (uint32_t step = 0; step <= sb->exit; step++) {
      struct ir3_instruction *instr = sb->instrs[order[step]];
      if (!instr)
         continue;

      struct ir3_wait wait = ir3_clock_wait(&sb->timing, &clock, order[step]);
      while (peak && ir3_sched_place(instr) >= IR3_PLACE_BODY && ir3_wait_cycles(wait)) {
         struct ir3_clock later = clock;
         ir3_clock_idle(&later, 1);
         const struct ir3_wait shorter = ir3_clock_wait(&sb->timing, &later, order[step]);
         if (ir3_wait_cycles(shorter) == ir3_wait_cycles(wait))
            break;
         /* Even with nothing to move, a nop passes and may make something ready. */
         if (!fill_cycle(&h, peak[step])) {
            if (shorter.nops == wait.nops)
               break;
            h.now.tick++;
         }
         clock = later;
         wait = shorter;
      }

      ir3_clock_issue(&sb->timing, &clock, order[step], wait);
      h.now.tick += wait.nops + sb->timing.nodes[order[step]].ticks;
      if (wait.ss)
         h.now.ss_from = ssa->serial + 1;
      if (wait.sy)
         h.now.sy_from = ssa->serial + 1;

      list_addtail(&instr->node, &sb->block->instr_list);
      record_results(&h, instr);
      if (instr->opc != OPC_META_PHI)
         retire_sources(ssa, instr, sb->block);
   }

   h.now.ss_left = clock.ss_left;
   h.now.sy_left = clock.sy_left;
   ssa->blocks[sb->block->index].exit = h.now;
}
