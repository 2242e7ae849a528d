/* SPDX-License-Identifier: MIT */

/* Which physical registers are live between blocks: backward dataflow to a fixed point.
 *
 * It looks at the allocated code only. A partial write reads its register, even where the old
 * contents were never defined, which can only keep a register live for longer.
 */

#include "analysis.h"

struct transfer {
   struct qpu_sched_reg_set read;    /* before any full write */
   struct qpu_sched_reg_set written; /* in full, or lost to a thread switch */
};

static void
note_read(struct transfer *transfer, unsigned reg)
{
   if (reg != QPU_NO_REG && !BITSET_TEST(transfer->written.bits, reg))
      BITSET_SET(transfer->read.bits, reg);
}

static void
summarize(const struct qpu_sched_block *block, struct transfer *transfer)
{
   for (uint32_t i = 0; i < block->op_count; i++) {
      const struct qpu_sched_op *op = &block->ops[i];

      note_read(transfer, op->src_reg[0]);
      note_read(transfer, op->src_reg[1]);
      if (op->keeps_old_dst)
         note_read(transfer, op->dst_reg);
      else if (op->dst_reg != QPU_NO_REG)
         BITSET_SET(transfer->written.bits, op->dst_reg);

      if (op->effects & QPU_VARYING)
         BITSET_SET(transfer->written.bits, block->target->implicit_reg);
      if (op->kind == QPU_KIND_THRSW)
         BITSET_SET_RANGE(transfer->written.bits, QPU_FIRST_ACC, QPU_R5);
   }
}

void
qpu_sched_find_liveness(struct qpu_sched_block *blocks, unsigned count)
{
   int last_index = 0;
   for (unsigned i = 0; i < count; i++)
      last_index = MAX2(last_index, blocks[i].ir->index);

   struct transfer *transfers = rzalloc_array(NULL, struct transfer, count);
   unsigned *position = ralloc_array(transfers, unsigned, last_index + 1);
   for (unsigned i = 0; i < count; i++) {
      position[blocks[i].ir->index] = i;
      summarize(&blocks[i], &transfers[i]);
   }

   for (struct qpu_sched_block *block = blocks; block != blocks + count; block++) {
      if (block->branch != SCHED_NONE) {
         struct qpu_sched_block *target = &blocks[position[block->ir->successors[0]->index]];
         block->branch_target = target;
         target->is_branch_target = true;
      }
   }

   for (bool changed = true; changed;) {
      changed = false;
      for (unsigned i = count; i-- > 0;) {
         struct qpu_sched_block *block = &blocks[i];
         BITSET_WORD *out = block->live_out.bits;

         const struct qpu_sched_block *next[] = {
            i + 1 < count && !qpu_sched_block_branches_always(block) ? block + 1 : NULL,
            block->branch_target,
         };

         for (unsigned word = 0; word < ARRAY_SIZE(block->live_out.bits); word++) {
            for (unsigned s = 0; s < ARRAY_SIZE(next); s++)
               out[word] |= next[s] ? next[s]->live_in.bits[word] : 0;

            const BITSET_WORD in =
               transfers[i].read.bits[word] | (out[word] & ~transfers[i].written.bits[word]);
            changed |= in != block->live_in.bits[word];
            block->live_in.bits[word] = in;
         }
      }
   }
   ralloc_free(transfers);
}
