/* SPDX-License-Identifier: MIT */

/* The graph of a block after register allocation: one pass in program order, with the last writer
 * and the readers of each cell.
 *
 * Since reads and writes of a cell keep their order, each wait that legalization can add is between
 * one fixed pair of instructions, whatever order is chosen. Those pairs are the hazards.
 */

#include "regs.h"

#include "util/ralloc.h"

struct build {
   struct ir3_sched_regs *regs;
   struct ir3_sched_block *sb;
   const struct ir3_compiler *compiler;
   /* The last instructions that wrote the constant file, by the flag that waits for them. */
   uint32_t const_ss;
   uint32_t const_sy;
};

static struct ir3_sched_cell *
cell_at(struct build *b, unsigned index)
{
   struct ir3_sched_regs *regs = b->regs;
   struct ir3_sched_cell *cell = &regs->cells[index];
   if (cell->graph != regs->graphs) {
      *cell = (struct ir3_sched_cell){
         .graph = regs->graphs,
         .late_reader = SCHED_NONE,
         .alu_writer = {IR3_BEFORE_BLOCK, IR3_BEFORE_BLOCK},
         .ticks_after = {IR3_MAX_DELAY_SLOTS - regs->entry.fresh[index][0],
                         IR3_MAX_DELAY_SLOTS - regs->entry.fresh[index][1]},
      };
      assert(regs->touched_count < IR3_CELLS);
      regs->touched[regs->touched_count++] = index;
   }
   return cell;
}

static void
wait_if(struct build *b, bool needed, uint32_t node, uint32_t producer,
        enum ir3_sched_hazard_kind kind)
{
   if (needed)
      ir3_sched_block_hazard(b->sb, node, producer, kind, 0);
}

/* Reading and overwriting alike must wait for a result that is in flight. */
static void
wait_for_result(struct build *b, uint32_t node, struct ir3_instruction *user,
                const struct ir3_register *reg, unsigned index)
{
   const uint32_t writer = sched_resource_writer(&cell_at(b, index)->resource);
   if (writer != SCHED_NONE) {
      struct ir3_instruction *producer = b->sb->instrs[writer];
      if (b->sb->timing.nodes[writer].tag) {
         wait_if(b, ir3_sched_access_needs_ss(producer, user, reg), node, writer, IR3_HAZARD_SS);
         wait_if(b, ir3_sched_result_needs_sy(producer), node, writer, IR3_HAZARD_SY);
      }
   } else if (b->regs->entry.pending[index]) {
      unsigned needs_ss = IR3_PENDING_SS | IR3_PENDING_SCALAR_FULL | IR3_PENDING_SCALAR_HALF;
      if (is_scalar_alu(user, b->compiler))
         needs_ss &=
            reg->flags & IR3_REG_HALF ? ~IR3_PENDING_SCALAR_HALF : ~IR3_PENDING_SCALAR_FULL;

      const unsigned pending = b->regs->entry.pending[index];
      wait_if(b, pending & needs_ss, node, IR3_BEFORE_BLOCK, IR3_HAZARD_SS);
      wait_if(b, pending & IR3_PENDING_SY, node, IR3_BEFORE_BLOCK, IR3_HAZARD_SY);
   }
}

static void
wait_for_readers(struct build *b, uint32_t node, struct ir3_instruction *writer, unsigned index)
{
   const struct ir3_sched_cell *cell = cell_at(b, index);
   const bool scalar = is_scalar_alu(writer, b->compiler);

   for (uint32_t link = cell->late_reader; link != SCHED_NONE;) {
      const struct ir3_sched_late_reader late =
         *util_dynarray_element(&b->regs->late_readers, struct ir3_sched_late_reader, link);
      struct ir3_instruction *reader = b->sb->instrs[late.node];
      wait_if(b, !scalar || !is_scalar_alu(reader, b->compiler), node, late.node,
              ir3_sched_overwrite_hazard(reader));
      link = late.next;
   }

   if (sched_resource_writer(&cell->resource) == SCHED_NONE) {
      const unsigned pending = b->regs->entry.pending[index];
      wait_if(b, pending & (IR3_PENDING_READ | (scalar ? 0 : IR3_PENDING_SCALAR_READ)), node,
              IR3_BEFORE_BLOCK, IR3_HAZARD_SS);
      wait_if(b, pending & IR3_PENDING_LOAD_READ, node, IR3_BEFORE_BLOCK, IR3_HAZARD_SS_UNLESS_SY);
   }
}

/* Legalization counts delay slots as if half and full registers overlapped, even before a6xx, where
 * they do not. Such a pair is a hazard but no dependency.
 */
static void
wait_for_alu(struct build *b, uint32_t node, struct ir3_instruction *reader, unsigned n)
{
   struct ir3_register *src = reader->srcs[n];
   const struct ir3_sched_span span = ir3_sched_span_of(src, true);
   const bool steps = reader->repeat && !(src->flags & IR3_REG_RELATIV);
   uint32_t last_writer = SCHED_NONE;

   ir3_sched_foreach_cell (index, b->regs, span) {
      const struct ir3_sched_cell *cell = cell_at(b, index);
      for (unsigned half = 0; half < 2; half++) {
         const uint32_t writer = cell->alu_writer[half];
         if (cell->ticks_after[half] >= IR3_MAX_DELAY_SLOTS ||
             (writer == last_writer && !half && index % 2 && span.width == 2))
            continue;
         last_writer = writer;
         const int ticks = ir3_sched_delay_slots(half, reader, n) - cell->ticks_after[half] -
                           (steps ? (int)ir3_sched_span_element(span, index) : 0);
         if (b->regs->merged || half == !!(src->flags & IR3_REG_HALF))
            ir3_sched_block_hazard(b->sb, node, writer, IR3_HAZARD_NOPS, ticks);
         else
            ir3_sched_add_hazard(&b->sb->timing, node, writer, IR3_HAZARD_NOPS, ticks);
      }
   }
}

static void
add_hazards(struct build *b, uint32_t node, struct ir3_instruction *instr)
{
   foreach_src_n (src, n, instr) {
      const struct ir3_sched_span span = ir3_sched_span_of(src, b->regs->merged);
      ir3_sched_foreach_cell (index, b->regs, span)
         wait_for_result(b, node, instr, src, index);
      wait_for_alu(b, node, instr, n);

      if (src->flags & IR3_REG_CONST) {
         if (b->const_ss != SCHED_NONE)
            ir3_sched_add_hazard(&b->sb->timing, node, b->const_ss, IR3_HAZARD_SS, 0);
         if (b->const_sy != SCHED_NONE)
            ir3_sched_add_hazard(&b->sb->timing, node, b->const_sy, IR3_HAZARD_SY, 0);
      }
   }

   foreach_dst (dst, instr) {
      const struct ir3_sched_span span = ir3_sched_span_of(dst, b->regs->merged);
      ir3_sched_foreach_cell (index, b->regs, span) {
         wait_for_result(b, node, instr, dst, index);
         wait_for_readers(b, node, instr, index);
      }
   }
}

static void
record_read(struct build *b, struct ir3_instruction *instr, struct ir3_register *src)
{
   const struct ir3_sched_span span = ir3_sched_span_of(src, b->regs->merged);
   const bool late = is_war_hazard_producer(instr);

   ir3_sched_foreach_cell (index, b->regs, span) {
      struct ir3_sched_cell *cell = cell_at(b, index);
      sched_read(b->sb->builder, &cell->resource, instr->ip, 0);
      if (late) {
         struct util_dynarray *list = &b->regs->late_readers;
         *(struct ir3_sched_late_reader *)util_dynarray_grow(list, struct ir3_sched_late_reader,
                                                             1) =
            (struct ir3_sched_late_reader){instr->ip, cell->late_reader};
         cell->late_reader = util_dynarray_num_elements(list, struct ir3_sched_late_reader) - 1;
      }
   }
}

static void
record_write(struct build *b, struct ir3_instruction *instr, unsigned n)
{
   struct ir3_register *dst = instr->dsts[n];
   struct ir3_sched_span span = ir3_sched_span_of(dst, b->regs->merged);
   ir3_sched_foreach_cell (index, b->regs, span) {
      struct ir3_sched_cell *cell = cell_at(b, index);
      sched_write(b->sb->builder, &cell->resource, instr->ip, 0, 0);
      cell->late_reader = SCHED_NONE;
   }
   if (dst->flags & IR3_REG_SHARED)
      return;

   const unsigned half = !!(dst->flags & IR3_REG_HALF);
   const unsigned first_tick = instr->opc == OPC_SCT || instr->opc == OPC_SWZ ? n : 0;
   span = ir3_sched_span_of(dst, true);
   ir3_sched_foreach_cell (index, b->regs, span) {
      struct ir3_sched_cell *cell = cell_at(b, index);
      if (is_alu(instr)) {
         const unsigned tick = first_tick + ir3_sched_span_element(span, index);
         cell->alu_writer[half] = instr->ip;
         cell->ticks_after[half] =
            dst->flags & IR3_REG_RELATIV ? 0 : instr->repeat - MIN2(tick, instr->repeat);
      } else if (b->regs->merged) {
         /* Its flag also covers any ALU write before it. */
         cell->ticks_after[0] = cell->ticks_after[1] = IR3_MAX_DELAY_SLOTS;
      }
   }
}

static void
add_instr(struct build *b, struct ir3_instruction *instr)
{
   if (!is_meta(instr))
      add_hazards(b, instr->ip, instr);
   sched_name_deps(b->sb->builder, "an operand");

   foreach_src (src, instr)
      record_read(b, instr, src);
   sched_name_deps(b->sb->builder, "an earlier use of the register that it overwrites");
   for (unsigned n = 0; n < instr->dsts_count; n++)
      record_write(b, instr, n);

   if (instr->opc == OPC_STC || instr->opc == OPC_PUSH_CONSTS_LOAD_MACRO)
      b->const_ss = instr->ip;
   else if (instr->opc == OPC_LDC_K)
      b->const_sy = instr->ip;
}

static void
note_half(struct ir3_sched_regs *regs, struct ir3_register *reg)
{
   if (!(reg->flags & IR3_REG_HALF))
      return;

   /* Delay slots are counted as if the files were merged, even where they are not. */
   const struct ir3_sched_span span = ir3_sched_span_of(reg, true);
   for (unsigned i = 0; i < span.elements; i++)
      regs->halved[(span.first + i) / 2] = true;
}

struct ir3_sched_regs *
ir3_sched_regs_create(const struct sched_run *run, struct ir3 *ir, bool merged)
{
   struct ir3_sched_regs *regs = rzalloc(NULL, struct ir3_sched_regs);
   regs->run = run;
   regs->merged = merged;
   util_dynarray_init(&regs->late_readers, regs);

   unsigned index = 0;
   foreach_block (block, &ir->block_list) {
      block->index = index++;
      block->data = NULL;
      foreach_instr (instr, &block->instr_list) {
         foreach_src (src, instr)
            note_half(regs, src);
         foreach_dst (dst, instr)
            note_half(regs, dst);
         foreach_dst (dst, instr) {
            const struct ir3_sched_span span = ir3_sched_span_of(dst, merged);
            if (span.first < IR3_CELLS_HALF && instr->opc != OPC_ALIAS)
               regs->footprint = MAX2(regs->footprint, span.first + span.elements * span.width);
         }
      }
   }
   return regs;
}

struct ir3_sched_block *
ir3_sched_regs_graph(struct ir3_sched_regs *regs, struct ir3_block *block)
{
   struct ir3_sched_block *sb = ir3_sched_block_create(regs->run, block);
   struct build b = {regs, sb, block->shader->compiler, SCHED_NONE, SCHED_NONE};

   ir3_sched_take_over(regs, block);
   sb->merged = regs->merged;
   regs->graphs++;
   regs->touched_count = 0;
   util_dynarray_clear(&regs->late_readers);
   sb->timing.entry_ss_left = regs->entry.ss_left;
   sb->timing.entry_sy_left = regs->entry.sy_left;

   for (uint32_t node = 0; node <= sb->exit; node++) {
      ir3_sched_describe(&sb->timing, node, sb->instrs[node]);
      ir3_sched_block_add(sb, node, 0);
      if (node < sb->exit)
         add_instr(&b, sb->instrs[node]);
   }

   ir3_sched_block_freeze(sb);
   return sb;
}
