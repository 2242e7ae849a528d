/* SPDX-License-Identifier: MIT */

/* The pass after register allocation. Storage is counted in cells of one half register, numbered
 * across all the register files.
 */

#ifndef IR3_SCHED_REGS_H
#define IR3_SCHED_REGS_H

#include "util/u_dynarray.h"

#include "block.h"
#include "compat.h"

#define IR3_CELLS_HALF   (2 * GPR_REG_SIZE)
#define IR3_CELLS_SHARED (IR3_CELLS_HALF + GPR_REG_SIZE)
#define IR3_CELLS_OTHER  (IR3_CELLS_SHARED + 2 * SHARED_REG_SIZE)
#define IR3_CELLS        (IR3_CELLS_OTHER + 2 * NONGPR_REG_SIZE)

/* The cells of an operand: `elements` runs of `width` cells, from `first`. */
struct ir3_sched_span {
   unsigned first;
   unsigned width;
   unsigned elements;
   unsigned mask; /* the elements in use; all of them beyond the mask's own size */
};

/* A relative access may touch any element of its array. */
static inline struct ir3_sched_span
ir3_sched_span_of(struct ir3_register *reg, bool merged)
{
   static const unsigned file_start[] = {
      [IR3_FILE_FULL] = 0,
      [IR3_FILE_HALF] = IR3_CELLS_HALF,
      [IR3_FILE_SHARED] = IR3_CELLS_SHARED,
      [IR3_FILE_NONGPR] = IR3_CELLS_OTHER,
   };
   if (reg->flags & (IR3_REG_CONST | IR3_REG_IMMED | IR3_REG_RT | IR3_SCHED_REG_PLACEHOLDER))
      return (struct ir3_sched_span){.width = 1};

   const bool relative = reg->flags & IR3_REG_RELATIV;
   enum ir3_reg_file file;
   const unsigned offset = ir3_reg_file_offset(reg, post_ra_reg_num(reg), merged, &file);
   const struct ir3_sched_span span = {
      .first = file_start[file] + offset,
      .width = reg_elem_size(reg),
      .elements = relative ? reg->size : util_last_bit(reg->wrmask),
      .mask = relative ? ~0u : reg->wrmask,
   };
   assert(span.first + span.elements * span.width <= IR3_CELLS);
   return span;
}

static inline unsigned
ir3_sched_span_element(struct ir3_sched_span span, unsigned cell)
{
   return (cell - span.first) >> (span.width - 1);
}

/* The first cell of a full register stands for both, unless a half operand names either. */
#define ir3_sched_foreach_cell(cell, regs, span)                                                   \
   for (unsigned cell = (span).first; cell < (span).first + (span).elements * (span).width;        \
        cell += (span).width - ((span).width == 2 && (regs)->halved[cell / 2]))                    \
      if ((span).mask >> MIN2(ir3_sched_span_element(span, cell), 31) & 1)

enum ir3_sched_pending {
   IR3_PENDING_SS = 1 << 0,
   IR3_PENDING_SY = 1 << 1,
   /* Written by the scalar ALU, which itself need not wait to use it at the same size. */
   IR3_PENDING_SCALAR_FULL = 1 << 2,
   IR3_PENDING_SCALAR_HALF = 1 << 3,
   /* Still to be read: by anything, by a load, or by the scalar ALU. */
   IR3_PENDING_READ = 1 << 4,
   IR3_PENDING_LOAD_READ = 1 << 5,
   IR3_PENDING_SCALAR_READ = 1 << 6,
};

/* What is in flight at a block boundary. */
struct ir3_sched_carry {
   uint8_t pending[IR3_CELLS]; /* enum ir3_sched_pending */
   /* IR3_MAX_DELAY_SLOTS less the ticks since a full [0] or half [1] ALU write. */
   uint8_t fresh[IR3_CELLS][2];
   uint8_t ss_left;
   uint8_t sy_left;
};

/* A cell's history in the block whose graph is being built. */
struct ir3_sched_cell {
   uint32_t graph;
   struct sched_resource resource;
   /* The readers since the last write that take their time, as a list in `late_readers`. */
   uint32_t late_reader;
   /* The last full and half ALU writes, and the ticks that each instruction ran on after it. */
   uint32_t alu_writer[2];
   uint8_t ticks_after[2];
};

struct ir3_sched_late_reader {
   uint32_t node;
   uint32_t next;
};

struct ir3_sched_regs {
   const struct sched_run *run;
   bool merged;
   bool halved[IR3_CELLS / 2]; /* by pair of cells */
   uint32_t footprint;         /* the cells of the general file, up to the last that is written */
   uint32_t graphs;
   struct ir3_sched_carry entry;
   struct ir3_sched_cell cells[IR3_CELLS];
   uint16_t touched[IR3_CELLS];
   unsigned touched_count;
   struct util_dynarray late_readers;
};

/* regs_graph.c */

/* Numbers the blocks. Their graphs must then be built, and passed on, in that order. */
struct ir3_sched_regs *ir3_sched_regs_create(const struct sched_run *run, struct ir3 *ir,
                                             bool merged);

struct ir3_sched_block *ir3_sched_regs_graph(struct ir3_sched_regs *regs, struct ir3_block *block);

/* regs_pressure.c */

/* By node, the half registers that the rest of the block still reads. */
void ir3_sched_regs_pressures(const struct ir3_sched_block *sb, const uint32_t *order,
                              uint32_t *after);

/* regs_carry.c */

/* Sets `regs->entry` to what the block's finished predecessors left in flight. */
void ir3_sched_take_over(struct ir3_sched_regs *regs, struct ir3_block *block);

/* Gives its successors what the block that was built last leaves in flight after `order`. */
void ir3_sched_pass_on(struct ir3_sched_regs *regs, struct ir3_sched_block *sb,
                       const uint32_t *order);

/* How a late reader of a register must be waited for before the register is overwritten. */
static inline enum ir3_sched_hazard_kind
ir3_sched_overwrite_hazard(struct ir3_instruction *reader)
{
   return is_ss_producer(reader) || is_store(reader) || reader->opc == OPC_STC
             ? IR3_HAZARD_SS
             : IR3_HAZARD_SS_UNLESS_SY;
}

#endif
