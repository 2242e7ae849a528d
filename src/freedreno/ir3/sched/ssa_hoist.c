/* SPDX-License-Identifier: MIT */

/* Finds ALU work for a block's nops and stalls in the blocks that it dominates.
 *
 * An instruction moves only into an idle cycle, only within one loop, and only if every block that
 * its result now lives through has a register to spare. Branch conditions gain most: the six delay
 * slots between a compare and its branch are usually all that a small block waits for.
 *
 * A block looks at a bounded number of others, so a bounded number look at it.
 */

#include "ssa.h"

#include "compat.h"

/* A chain that is this much shorter than its block will be hidden there anyway. Moving it makes a
 * shader 9% longer on a530.
 */
#define LEAST_NEED (-40)

/* A scalar instruction fills no delay slot, so it costs the paths that do not need it a cycle. It
 * moves only where this much of its latency is certain to pass. Mesa counts no paths, so by its
 * count that is a loss.
 */
#define LEAST_SCALAR_IDLE 3

static void
consider(struct ir3_sched_hoist *h, struct ir3_instruction *instr)
{
   if (instr->dsts_count != 1 || !ir3_sched_is_def(instr->dsts[0]))
      return;
   const struct ir3_sched_def *def = &h->ssa->defs[instr->dsts[0]->name];
   /* The sources of a phi share a register only while no two are live together. The copies would
    * also keep empty blocks alive, and with them places on the branch stack, which limits the
    * waves.
    */
   if (!def->speculable || def->feeds_phi)
      return;

   /* The shared file is small, and its pressure is not tracked, so its values move up by at most
    * two levels of the dominator tree. Further, and four ubershaders lose half their waves on a750.
    */
   const struct ir3_block *parent = instr->block->imm_dom;
   if (def->scalar && parent != h->block && parent->imm_dom != h->block)
      return;

   /* How far the instruction's chain outlasts the other work in its block. */
   const int need = (int)def->height - (int)h->ssa->blocks[instr->block->index].instr_count;
   if (need <= LEAST_NEED)
      return;

   assert(h->candidate_count < ARRAY_SIZE(h->candidates));
   unsigned place = h->candidate_count++;
   for (; place && h->candidates[place - 1].need < need; place--)
      h->candidates[place] = h->candidates[place - 1];
   h->candidates[place].instr = instr;
   h->candidates[place].need = need;
}

bool
ir3_sched_hoist_begin(struct ir3_sched_hoist *h, struct ir3_sched_ssa *ssa, struct ir3_block *block)
{
   struct ir3_block *donors[SCHED_WINDOW] = {block};
   unsigned count = 1;

   h->ssa = ssa;
   h->block = block;
   h->candidate_count = h->added = 0;

   for (unsigned next = 0; next < count; next++) {
      struct ir3_block *donor = donors[next];
      for (unsigned i = 0; i < donor->dom_children_count && count < ARRAY_SIZE(donors); i++) {
         struct ir3_block *child = donor->dom_children[i];
         if (child->loop_depth == block->loop_depth && child->index > donor->index)
            donors[count++] = child;
      }
      if (donor == block)
         continue;

      foreach_instr (instr, &donor->instr_list) {
         if (h->candidate_count == IR3_MAX_HOIST_CANDIDATES)
            break;
         consider(h, instr);
      }
   }
   return h->candidate_count;
}

static bool
can_issue(const struct ir3_sched_hoist *h, struct ir3_instruction *instr, struct ir3_sched_time now)
{
   foreach_src_n (src, n, instr) {
      if (!ir3_sched_is_use(src))
         continue;
      if (!h->ssa->defs[src->def->name].serial ||
          !ir3_block_dominates(src->def->instr->block, h->block))
         return false;
      const struct ir3_sched_wait wait = ir3_sched_source_wait(h->ssa, src->def, instr, n, now);
      if (wait.nops || wait.ss || wait.sy)
         return false;
   }
   return true;
}

/* Lists `donor`, then the blocks on the paths from this block to it. Returns 0 if they are many. */
static unsigned
find_crossed(struct ir3_sched_hoist *h, struct ir3_block *donor, struct ir3_block **crossed)
{
   const uint32_t walk = ++h->ssa->walks;
   unsigned count = 0;

   h->ssa->blocks[h->block->index].walk = h->ssa->blocks[donor->index].walk = walk;
   crossed[count++] = donor;
   for (unsigned next = 0; next < count; next++) {
      for (unsigned i = 0; i < crossed[next]->predecessors_count; i++) {
         struct ir3_block *from = crossed[next]->predecessors[i];
         /* A back edge into the donor would carry the value around a loop. */
         if (count == SCHED_WINDOW || (next == 0 && from->index >= donor->index))
            return 0;
         if (h->ssa->blocks[from->index].walk != walk) {
            h->ssa->blocks[from->index].walk = walk;
            crossed[count++] = from;
         }
      }
   }
   return count;
}

/* Claims a register for the result, from here to the block that it came from. */
static bool
reserve(struct ir3_sched_hoist *h, struct ir3_instruction *instr, uint32_t peak)
{
   struct ir3_sched_ssa *ssa = h->ssa;
   struct ir3_sched_block_info *here = &ssa->blocks[h->block->index];
   struct ir3_sched_block_info *donor = &ssa->blocks[instr->block->index];
   const struct ir3_sched_def *def = &ssa->defs[instr->dsts[0]->name];
   const bool general = def->file == IR3_SSA_GPR;
   const uint32_t size = general ? def->size : 1;

   if ((general ? peak + h->added : here->peak[def->file]) + size > ssa->limit[def->file])
      return false;

   /* In the donor it is live for longer only at the start, and counts as a predicate already. */
   if (general && def->peak_before + donor->hoisted + size > ssa->limit[def->file])
      return false;

   struct ir3_block *crossed[SCHED_WINDOW];
   const unsigned count = find_crossed(h, instr->block, crossed);
   for (unsigned i = 1; i < count; i++) {
      if (ssa->blocks[crossed[i]->index].peak[def->file] + size > ssa->limit[def->file])
         return false;
   }
   if (!count)
      return false;

   const uint32_t freed = ir3_sched_retire_sources(ssa, instr, h->block);
   for (unsigned i = 0; i < count; i++) {
      struct ir3_sched_block_info *info = &ssa->blocks[crossed[i]->index];
      info->entry_pressure += def->size - MIN2(freed, info->entry_pressure + def->size);
      info->hoisted += def->size - MIN2(freed, info->hoisted + def->size);
      if (info != donor) {
         info->peak[def->file] += size;
         info->peak[IR3_SSA_GPR] -= MIN2(freed, info->peak[IR3_SSA_GPR]);
      }
   }
   donor->peak[IR3_SSA_GPR] = MAX2(donor->peak[IR3_SSA_GPR], def->peak_before + donor->hoisted);
   h->added += def->size - MIN2(freed, h->added + def->size);
   if (!general)
      here->peak[def->file]++;
   assert(donor->instr_count > 0);
   donor->instr_count--;
   return true;
}

struct ir3_instruction *
ir3_sched_hoist_take(struct ir3_sched_hoist *h, struct ir3_sched_time now, uint32_t idle,
                     uint32_t peak)
{
   for (unsigned i = 0; i < h->candidate_count; i++) {
      struct ir3_instruction *instr = h->candidates[i].instr;
      if (!instr || !can_issue(h, instr, now) ||
          (idle < LEAST_SCALAR_IDLE && h->ssa->defs[instr->dsts[0]->name].scalar))
         continue;

      h->candidates[i].instr = NULL;
      if (reserve(h, instr, peak)) {
         assert(ir3_block_dominates(h->block, instr->block) &&
                instr->block->loop_depth == h->block->loop_depth);
         sched_note(h->ssa->run, "hoist", "ssa_%u = %s came from block %u to fill an idle cycle",
                    instr->serialno, ir3_sched_name(instr), instr->block->index);
         ir3_sched_detach(instr);
         instr->block = h->block;
         return instr;
      }
   }
   return NULL;
}
