/* SPDX-License-Identifier: MIT */

/* Rewrites a block from an order of its nodes, by moving each instruction to the end in turn. */

#include "block.h"

static void place(const struct nir_sched_block *b, nir_instr *instr);

/* The recursion is as deep as a chain of floating instructions, which is bounded. */
static bool
place_floating_source(nir_src *src, void *data)
{
   const struct nir_sched_block *b = data;
   nir_instr *producer = nir_sched_producer(src->ssa);
   const struct nir_sched_instr *info = nir_sched_info(b->function, producer);
   if (producer->block == b->block && nir_sched_floats(info) && !info->placed)
      place(b, producer);
   return true;
}

static void
place(const struct nir_sched_block *b, nir_instr *instr)
{
   assert(instr->block == b->block && !nir_sched_info(b->function, instr)->placed);
   nir_foreach_src(instr, place_floating_source, (void *)b);
   nir_sched_info(b->function, instr)->placed = true;
   exec_node_remove(&instr->node);
   exec_list_push_tail(&b->block->instr_list, &instr->node);
}

void
nir_sched_commit(const struct nir_sched_block *b, const uint32_t *order)
{
   assert(sched_order_is_legal(b->graph, order));
   /* Placing takes an instruction out of this list. */
   struct exec_list unplaced;
   exec_list_make_empty(&unplaced);
   nir_foreach_instr_safe (instr, b->block) {
      if (nir_sched_info(b->function, instr)->role != NIR_SCHED_HEAD) {
         exec_node_remove(&instr->node);
         exec_list_push_tail(&unplaced, &instr->node);
      }
   }

   for (uint32_t i = 0; i < b->graph->node_count; i++) {
      const struct nir_sched_node *node = &b->nodes[order[i]];
      for (uint32_t m = 0; m < node->count; m++)
         place(b, b->members[node->first + m]);
   }

   /* What is left floats towards later blocks, or is the jump. It keeps its order. */
   exec_list_append(&b->block->instr_list, &unplaced);
}
