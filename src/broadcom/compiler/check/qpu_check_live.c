/* SPDX-License-Identifier: MIT */

/* Which registers the source may read before it overwrites them, at the start of each block. It is
 * computed on physical registers, so that it owes nothing to the allocator's intervals: a write to
 * some lanes or to one half keeps the old value alive.
 */

#include "qpu_check_program.h"

#include "util/ralloc.h"

struct summary {
   BITSET_DECLARE(overwritten, QC_REGISTER_COUNT);
   BITSET_WORD *exposed;
   /* A push moves A to B, so A's old value can outlive its own overwriting. */
   bool b_is_entry_a;
};

static void
note_read(struct summary *s, unsigned place)
{
   if (place == QC_FLAG_B && s->b_is_entry_a)
      BITSET_SET(s->exposed, QC_FLAG_A);
   if (place < QC_REGISTER_COUNT && !BITSET_TEST(s->overwritten, place))
      BITSET_SET(s->exposed, place);
}

static void
note_write(struct summary *s, unsigned place)
{
   if (place == QC_PORT + V3D_QPU_WADDR_UNIFA)
      place = QC_UNIFA;
   if (place < QC_REGISTER_COUNT)
      BITSET_SET(s->overwritten, place);
}

static void
note_alu(struct summary *s, const struct qc_alu *alu)
{
   const bool on_b = alu->cond == V3D_QPU_COND_IFB || alu->cond == V3D_QPU_COND_IFNB;

   for (unsigned i = 0; i < alu->num_srcs; i++)
      note_read(s, alu->src[i].place);
   if ((alu->cond && !on_b) || alu->update || qc_op_reads_flags(alu->op))
      note_read(s, QC_FLAG_A);
   if (on_b || qc_op_reads_flags(alu->op))
      note_read(s, QC_FLAG_B);
   if (alu->op == QC_MUL + V3D_QPU_M_UMUL24)
      note_read(s, QC_RTOP);
   if (alu->cond || alu->pack)
      note_read(s, alu->dest == QC_PORT + V3D_QPU_WADDR_UNIFA ? QC_UNIFA : alu->dest);

   note_write(s, alu->dest);
   if (alu->op == QC_MUL + V3D_QPU_M_MULTOP)
      note_write(s, QC_RTOP);
   if (alu->push) {
      s->b_is_entry_a = !BITSET_TEST(s->overwritten, QC_FLAG_A);
      note_write(s, QC_FLAG_A);
      note_write(s, QC_FLAG_B);
   }
}

static void
summarise_block(struct qc_program *p, struct qc_block *block, struct summary *s)
{
   bool rtop_is_set = false;
   s->exposed = block->live_in;

   for (unsigned i = block->source_start; i < block->source_end; i++) {
      const struct qc_instr *instr = &p->source_code[i];

      if ((instr->traits & QC_BRANCH) && instr->branch.cond != V3D_QPU_BRANCH_COND_ALWAYS)
         note_read(s, QC_FLAG_A);
      if (instr->traits & QC_LDUNIFA)
         note_read(s, QC_UNIFA);
      note_alu(s, &instr->alu[0]);
      note_alu(s, &instr->alu[1]);
      note_write(s, instr->signal_dest);
      note_write(s, instr->implicit_dest);
      if (instr->traits & QC_LDVARY)
         note_write(s, qc_implicit_place(p->devinfo));
      if (instr->traits & QC_SFU_PORT)
         note_write(s, QC_R4);

      for (unsigned place = QC_R0; instr->switches && place <= QC_RTOP; place++)
         note_write(s, place);

      if (instr->alu[1].op == QC_MUL + V3D_QPU_M_MULTOP)
         rtop_is_set = true;
      else if (instr->alu[1].op == QC_MUL + V3D_QPU_M_UMUL24 || instr->switches)
         rtop_is_set = false;
   }

   if (rtop_is_set)
      p->rtop_is_clear_between_blocks = false;
}

static bool
inherit(struct qc_program *p, struct qc_block *block, const struct summary *s, unsigned successor)
{
   if (successor == QC_NO_BLOCK)
      return false;

   const BITSET_WORD *live_out = p->blocks[successor].live_in;
   bool grew = false;

   for (unsigned w = 0; w < ARRAY_SIZE(block->live_in); w++) {
      const BITSET_WORD fresh = live_out[w] & ~s->overwritten[w] & ~block->live_in[w];
      block->live_in[w] |= fresh;
      grew |= fresh != 0;
   }
   if (s->b_is_entry_a && BITSET_TEST(live_out, QC_FLAG_B)) {
      grew |= !BITSET_TEST(block->live_in, QC_FLAG_A);
      BITSET_SET(block->live_in, QC_FLAG_A);
   }
   return grew;
}

void
qc_find_live_registers(struct qc_program *p)
{
   struct summary *summaries = rzalloc_array(p->mem_ctx, struct summary, p->num_blocks);

   p->rtop_is_clear_between_blocks = true;
   for (unsigned b = 0; b < p->num_blocks; b++)
      summarise_block(p, &p->blocks[b], &summaries[b]);

   /* Blocks will be allowed to assume a clear rtop, so every edge must deliver one. */
   for (unsigned b = 0; b < p->num_blocks && p->rtop_is_clear_between_blocks; b++)
      BITSET_SET(p->blocks[b].live_in, QC_RTOP);

   /* One sweep for each level of loop nesting, and one to see that nothing grows. */
   bool grew;
   do {
      grew = false;
      for (unsigned b = p->num_blocks; b-- > 0;) {
         struct qc_block *block = &p->blocks[b];
         grew |= inherit(p, block, &summaries[b], block->taken);
         grew |= inherit(p, block, &summaries[b], block->fallthrough);
      }
   } while (grew);
}
