/* SPDX-License-Identifier: MIT */

/* Computes a value a second time where the allocator would otherwise add an instruction that no
 * order can hide.
 *
 * A copy waits for its source, and a second computation of the source does not. An evicted
 * predicate is recomputed directly before its branch, behind every delay slot, whereas a clone made
 * now is scheduled and hoisted like any other compare. One pass, in linear time.
 */

#include "ssa.h"

#include "compat.h"

/* A predicate is taken to be evicted once the file could have been filled this many times. Without
 * these clones a regression is 16% longer on a530.
 */
#define EVICTING_FILLS 2

static struct ir3_instruction *
clone_before(struct ir3_instruction *original, struct ir3_instruction *next)
{
   struct ir3_instruction *clone = ir3_instr_clone(original);
   ir3_instr_move_before(clone, next);
   clone->block = next->block;
   return clone;
}

/* Gives the operand a value of its own, if that takes one instruction in `block`. */
static void
give_own_value(struct ir3_register *src, const struct ir3_block *block)
{
   struct ir3_instruction *original = src->def->instr;
   if (original->block != block || (src->def->flags & (IR3_REG_PREDICATE | IR3_REG_SHARED)) ||
       !ir3_sched_can_speculate(original))
      return;

   struct ir3_instruction *clone = clone_before(original, original);
   ir3_instr_move_after(clone, original);
   src->def = clone->dsts[0];
}

static void
unshare_components(struct ir3_instruction *collect)
{
   foreach_src_n (src, n, collect) {
      for (unsigned earlier = 0; earlier < n && ir3_sched_is_use(src); earlier++) {
         if (collect->srcs[earlier]->def == src->def && !(collect->dsts[0]->flags & IR3_REG_SHARED))
            give_own_value(src, collect->block);
      }
   }
}

/* A repeat group asks for adjacent registers, which costs copies once a phi has chosen them. */
static void
leave_repeat_group(struct ir3_instruction *instr)
{
   struct list_head *next = instr->node.next;
   ir3_sched_detach(instr);
   list_addtail(&instr->node, next);
}

static void
free_phi_sources(struct ir3_instruction *phi)
{
   foreach_src_if (src, phi, ir3_sched_is_use) {
      if (!(phi->dsts[0]->flags & IR3_REG_ARRAY) && ir3_instr_is_rpt(src->def->instr) &&
          !is_input(src->def->instr))
         leave_repeat_group(src->def->instr);
   }
}

static bool
can_recompute_for(struct ir3_instruction *compare, struct ir3_instruction *reader)
{
   /* The second half of a predt and predf pair runs with the first half's threads masked off. */
   if (!is_flow(reader) || (is_terminator(reader) && !reader->block->successors[1]))
      return false;

   /* A thread that has left a loop would read a shared register that the others go on writing. */
   foreach_src (src, compare) {
      if ((src->flags & IR3_REG_SHARED) && compare->block->loop_depth)
         return false;
   }
   return ir3_sched_can_speculate(compare);
}

/* A compare's `data` is its latest clone. Its `ip` is `*written` as of its last reader. */
static void
renew_predicate(struct ir3_instruction *reader, struct ir3_register *src, uint32_t *written)
{
   struct ir3_instruction *original = src->def->instr, *latest = original->data;
   if (!latest || !ir3_block_dominates(latest->block, reader->block))
      latest = original;

   const unsigned spare = reader->block->shader->compiler->num_predicates - 1;
   if (latest->block != reader->block && *written - latest->ip > EVICTING_FILLS * spare &&
       can_recompute_for(original, reader)) {
      latest = original->data = clone_before(original, reader);
      ++*written;
   }
   src->def = latest->dsts[0];
   latest->ip = *written;
   latest->flags |= IR3_INSTR_MARK;
}

static void
forget_readers(struct ir3 *ir)
{
   foreach_block (block, &ir->block_list) {
      foreach_instr (instr, &block->instr_list) {
         instr->data = NULL;
         instr->flags &= ~IR3_INSTR_MARK;
      }
   }
}

void
ir3_sched_clone_values(struct ir3_sched_ssa *ssa)
{
   uint32_t predicates_written = 0;
   bool has_phis = false;

   forget_readers(ssa->ir);
   foreach_block (block, &ssa->ir->block_list) {
      if (block->index < ssa->body_index)
         continue;
      foreach_instr (instr, &block->instr_list) {
         has_phis |= instr->opc == OPC_META_PHI;
         if (instr->opc == OPC_META_COLLECT)
            unshare_components(instr);
         foreach_src_if (src, instr, ra_reg_is_predicate)
            renew_predicate(instr, src, &predicates_written);
         if (writes_pred(instr))
            instr->ip = ++predicates_written;
      }
   }
   if (!has_phis && !predicates_written)
      return;

   foreach_block (block, &ssa->ir->block_list) {
      foreach_instr_safe (instr, &block->instr_list) {
         if (writes_pred(instr) && instr->data && !(instr->flags & IR3_INSTR_MARK))
            ir3_instr_remove(instr);
         else if (instr->opc == OPC_META_PHI && block->index > ssa->body_index)
            free_phi_sources(instr);
      }
   }
}
