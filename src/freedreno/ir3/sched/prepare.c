/* SPDX-License-Identifier: MIT */

/* Puts each block in an order that the graph builder can take for granted: definitions before their
 * uses, varying fetches before kills, and one value at a time in each address register.
 */

#include "block.h"

/* An instruction's `ip` while definitions are being brought forward. */
enum progress {
   UNSEEN,
   WAITING, /* for the sources that were moved in front of it */
   PLACED,
};

/* Mesa promises only that a block's dependencies have no cycle, not that its list follows them. So
 * whatever an instruction needs from further down moves in front of it, and is looked at next.
 * Returns false on a cycle.
 */
static bool
order_definitions(struct ir3_block *block)
{
   /* What belongs at the head of the block goes there anyway. */
   foreach_instr (instr, &block->instr_list)
      instr->ip = ir3_sched_place(instr) < IR3_PLACE_BODY ? PLACED : UNSEEN;

   for (struct list_head *last = &block->instr_list; last->next != &block->instr_list;) {
      struct ir3_instruction *instr = list_entry(last->next, struct ir3_instruction, node);
      if (instr->ip == UNSEEN) {
         instr->ip = WAITING;
         foreach_ssa_src (src, instr) {
            /* An entry of `deps[]` may have been deleted. */
            if (src->block != block || src->ip == PLACED || list_is_empty(&src->node))
               continue;
            if (src->ip == WAITING)
               return false;
            list_del(&src->node);
            list_addtail(&src->node, &instr->node);
         }
      } else {
         instr->ip = PLACED;
         last = last->next;
      }
   }
   return true;
}

enum part {
   PART_FETCH,
   PART_KILL,
   PART_REST,
};

/* Sorts a block into three stable parts: the varying fetches with what they need, the kills with
 * what they need, and the rest. Returns false if a fetch depends on a kill.
 */
static bool
order_kills(struct ir3_block *block)
{
   foreach_instr (instr, &block->instr_list) {
      if (is_input(instr) || ir3_sched_place(instr) < IR3_PLACE_BODY)
         instr->ip = PART_FETCH;
      else
         instr->ip = is_kill_or_demote(instr) ? PART_KILL : PART_REST;
   }

   foreach_instr_rev (instr, &block->instr_list) {
      if (is_kill_or_demote(instr) && instr->ip == PART_FETCH)
         return false;
      if (instr->opc == OPC_META_PHI)
         continue;
      foreach_ssa_src (src, instr) {
         if (src->block == block)
            src->ip = MIN2(src->ip, instr->ip);
      }
   }

   ir3_sched_partition(block);
   return true;
}

const char *
ir3_sched_prepare(const struct sched_run *run, struct ir3 *ir)
{
   bool killed = false;
   foreach_block (block, &ir->block_list) {
      bool has_input = false, has_kill = false, has_address = false;
      foreach_instr (instr, &block->instr_list) {
         has_input |= is_input(instr);
         has_kill |= is_kill_or_demote(instr);
         has_address |= instr->address != NULL;
      }

      if (!order_definitions(block))
         return "the dependencies of a block form a cycle";
      if ((has_input && killed) || ((has_input || has_kill) && !order_kills(block)))
         return "a varying fetch cannot be moved ahead of a discard";
      if (has_address)
         ir3_sched_order_addresses(run, block);
      killed |= has_kill;
   }
   return NULL;
}
