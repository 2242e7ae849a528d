/* SPDX-License-Identifier: MIT */

/* Sorts a block into three stable parts: the varying fetches with what they need, the
 * kills with what they need, and the rest. The graph builder then only has to keep that order.
 */

#include "ordering.h"

enum part {
   PART_FETCH,
   PART_KILL,
   PART_REST,
   PART_COUNT,
};

bool
ir3_sched_order_kills(struct ir3_block *block)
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

   struct list_head parts[PART_COUNT];
   for (unsigned part = 0; part < PART_COUNT; part++)
      list_inithead(&parts[part]);
   foreach_instr_safe (instr, &block->instr_list) {
      list_del(&instr->node);
      list_addtail(&instr->node, &parts[instr->ip]);
   }
   for (unsigned part = 0; part < PART_COUNT; part++)
      list_splicetail(&parts[part], &block->instr_list);
   return true;
}
