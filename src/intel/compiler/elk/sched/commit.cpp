/* SPDX-License-Identifier: MIT */

#include "block.h"

#include "elk_cfg.h"

void
elk_sched_commit(elk_bblock_t *bblock, const elk_sched_block *block, const uint32_t *order)
{
   assert(int(block->graph->node_count) == bblock->end_ip - bblock->start_ip + 1);
   assert(sched_order_is_legal(block->graph, order));
   bblock->instructions.make_empty();
   for (uint32_t step = 0; step < block->graph->node_count; step++)
      bblock->instructions.push_tail(block->insts[order[step]]);
}
