/* SPDX-License-Identifier: MIT */

/* Dataflow after allocation, by running both programs on symbols.
 *
 * The register files are cut into cells of half a register. A cell holds "part k of instruction
 * X's result" or "what cell c held at the start of this region". A region is a tree of blocks whose
 * root is the only one with several predecessors, so every path through it is straight-line code.
 *
 * Each instruction must read the same symbols in both runs, and on each edge into a region the
 * cells that are live there must agree. By induction over the regions that a thread enters, every
 * instruction then sees the same values. Nothing asks which block computed a value, so motion
 * inside a region is proved too.
 *
 * The cost is linear in the instructions, plus one register file for each block.
 */

#include <string.h>

#include "util/bitscan.h"
#include "util/bitset.h"
#include "util/ralloc.h"
#include "util/u_dynarray.h"

#include "cells.h"
#include "snapshot.h"

/* A symbol is (record + 1) << PART_BITS | part, or a cell's number. */
#define PART_BITS 10
static_assert(CELL_COUNT <= 1 << PART_BITS, "a cell's number must not look like a result");

struct file {
   uint32_t cells[CELL_COUNT];
};

struct block_state {
   unsigned region;
   struct file old_exit, new_exit;
   BITSET_DECLARE(written, CELL_COUNT);
   BITSET_DECLARE(live_in, CELL_COUNT);
};

struct machine {
   struct ir3_snapshot *s;
   struct block_state *blocks;
   struct util_dynarray reads; /* the symbols that the input read, in order */
};

struct cell_list {
   unsigned count;
   uint16_t cells[2 * GPR_REG_SIZE];
};

/* An indexed access could touch any element of its array. r63.x is the bit bucket. */
static void
find_cells(const struct ir3_snapshot *s, const struct ir3_register *reg, struct cell_list *list)
{
   list->count = 0;
   if ((reg->flags & IR3_CHECK_NO_REGISTER) || !reg->wrmask)
      return;

   bool indexed = reg->flags & IR3_REG_RELATIV;
   unsigned first = indexed ? reg->array.base : reg->num;
   unsigned elements = indexed ? reg->size : util_last_bit(reg->wrmask);

   for (unsigned i = 0; i < elements && first + i < INVALID_REG; i++) {
      if (!indexed && !(reg->wrmask & (1u << i)))
         continue;

      const struct cell_range cells =
         cells_of(first + i, reg->flags & IR3_REG_HALF, s->stage == IR3_CHECK_AFTER_RA_MERGED);
      for (unsigned n = 0; n < cells.count; n++)
         list->cells[list->count++] = cells.first + n;
   }
}

/* The operands that are read: the sources, then each indexed destination, since the elements that
 * it misses keep their values. NULL for the other destinations.
 */
static const struct ir3_register *
read_operand(const struct ir3_instruction *instr, unsigned n)
{
   if (n < instr->srcs_count)
      return instr->srcs[n];
   const struct ir3_register *dst = instr->dsts[n - instr->srcs_count];
   return (dst->flags & IR3_REG_RELATIV) ? dst : NULL;
}

static struct instr_record *
writer_of(const struct ir3_snapshot *s, uint32_t symbol)
{
   return symbol >> PART_BITS ? &s->records[(symbol >> PART_BITS) - 1] : NULL;
}

static struct ir3_instruction *
blame(const struct ir3_snapshot *s, uint32_t symbol)
{
   return writer_of(s, symbol) ? writer_of(s, symbol)->instr : NULL;
}

static void
write_results(const struct ir3_snapshot *s, const struct instr_record *record,
              struct ir3_instruction *instr, struct file *file, BITSET_WORD *written)
{
   uint32_t symbol = (uint32_t)(record - s->records + 1) << PART_BITS;
   struct cell_list list;

   foreach_dst (dst, instr) {
      find_cells(s, dst, &list);
      for (unsigned i = 0; i < list.count; i++) {
         file->cells[list.cells[i]] = symbol++;
         if (written)
            BITSET_SET(written, list.cells[i]);
      }
   }
}

/* The predecessor that a block carries on from, or NULL if it starts a region. */
static const struct block_state *
parent_of(const struct machine *m, unsigned b)
{
   const struct block_record *block = &m->s->blocks[b];
   bool continues = block->predecessor_count == 1 && block->last_predecessor < b;
   return continues ? &m->blocks[block->last_predecessor] : NULL;
}

static void
enter_block(struct file *file, const struct file *inherited)
{
   if (inherited) {
      *file = *inherited;
      return;
   }
   for (unsigned cell = 0; cell < CELL_COUNT; cell++)
      file->cells[cell] = cell;
}

static void
run_input_block(struct machine *m, unsigned b)
{
   struct block_state *state = &m->blocks[b];
   const struct block_state *parent = parent_of(m, b);
   struct cell_list list;

   state->region = parent ? parent->region : b;
   BITSET_ZERO(state->written);
   BITSET_ZERO(state->live_in);
   enter_block(&state->old_exit, parent ? &parent->old_exit : NULL);

   for (unsigned r = m->s->blocks[b].first; r < m->s->blocks[b].end; r++) {
      struct instr_record *record = &m->s->records[r];
      struct ir3_instruction *instr = &record->was;
      if (ir3_check_does_nothing(instr))
         continue;

      record->first_read = util_dynarray_num_elements(&m->reads, uint32_t);
      for (unsigned n = 0; n < instr->srcs_count + instr->dsts_count; n++) {
         if (!read_operand(instr, n))
            continue;
         find_cells(m->s, read_operand(instr, n), &list);
         for (unsigned i = 0; i < list.count; i++) {
            *(uint32_t *)util_dynarray_grow(&m->reads, uint32_t, 1) =
               state->old_exit.cells[list.cells[i]];
            if (!BITSET_TEST(state->written, list.cells[i]))
               BITSET_SET(state->live_in, list.cells[i]);
         }
      }
      write_results(m->s, record, instr, &state->old_exit, state->written);
   }
}

static void
spread_liveness(struct machine *m)
{
   for (bool grew = true; grew;) {
      grew = false;
      for (unsigned b = m->s->block_count; b--;) {
         struct block_state *state = &m->blocks[b];
         for (unsigned i = 0; i < 2; i++) {
            unsigned target = m->s->blocks[b].successors[i];
            for (unsigned w = 0; target != NOWHERE && w < BITSET_WORDS(CELL_COUNT); w++) {
               BITSET_WORD passing = m->blocks[target].live_in[w] & ~state->written[w];
               grew |= (passing & ~state->live_in[w]) != 0;
               state->live_in[w] |= passing;
            }
         }
      }
   }
}

static bool
check_reads(struct machine *m, const struct instr_record *record, const struct file *file)
{
   struct ir3_instruction *instr = record->instr;
   unsigned next = record->first_read;
   struct cell_list list;

   for (unsigned n = 0; n < instr->srcs_count + instr->dsts_count; n++) {
      if (!read_operand(instr, n))
         continue;
      find_cells(m->s, read_operand(instr, n), &list);
      for (unsigned i = 0; i < list.count; i++) {
         uint32_t found = file->cells[list.cells[i]];
         uint32_t expected = *util_dynarray_element(&m->reads, uint32_t, next++);

         if (found != expected && blame(m->s, expected))
            return reject(m->s, "register-read", "it no longer reads the other's result", instr,
                          blame(m->s, expected));
         if (found != expected)
            return reject(m->s, "register-read", "it no longer reads the incoming value", instr,
                          blame(m->s, found));

         const struct instr_record *writer = writer_of(m->s, found);
         if (writer && writer->narrowed && ir3_check_reads_other_threads(instr))
            return reject(m->s, "motion-neighbours",
                          "it reads threads for which the other no longer runs", instr,
                          writer->instr);
      }
   }
   return true;
}

/* Shared registers also flow along the paths that only the wave takes, such as from the end of a
 * `then` to its `else`, so they must agree at every exit, live or not.
 */
static bool
check_exit(struct machine *m, unsigned b)
{
   const struct block_state *state = &m->blocks[b];
   if (!memcmp(&state->old_exit, &state->new_exit, sizeof(struct file)))
      return true;

   for (unsigned cell = 0; cell < CELL_COUNT; cell++) {
      uint32_t expected = state->old_exit.cells[cell], found = state->new_exit.cells[cell];
      if (expected == found)
         continue;

      bool live = cell >= SHARED_CELLS && cell < SPECIAL_CELLS;
      for (unsigned i = 0; i < 2; i++) {
         unsigned target = m->s->blocks[b].successors[i];
         live |= target != NOWHERE && !parent_of(m, target) &&
                 BITSET_TEST(m->blocks[target].live_in, cell);
      }
      if (live)
         return reject(m->s, "block-exit", "a live register leaves its block with another value",
                       blame(m->s, expected), blame(m->s, found));
   }
   return true;
}

static bool
run_output_block(struct machine *m, unsigned b)
{
   struct block_state *state = &m->blocks[b];
   const struct block_state *parent = parent_of(m, b);
   enter_block(&state->new_exit, parent ? &parent->new_exit : NULL);

   foreach_instr (instr, &m->s->blocks[b].block->instr_list) {
      struct instr_record *record = record_of(m->s, instr);

      if (ir3_check_does_nothing(instr))
         continue;
      if (m->blocks[record->old_block].region != state->region)
         return reject(m->s, "motion-region", "it moved across a join", instr, NULL);
      if (!check_reads(m, record, &state->new_exit))
         return false;
      write_results(m->s, record, instr, &state->new_exit, NULL);
   }
   return check_exit(m, b);
}

bool
ir3_check_registers(struct ir3_snapshot *s)
{
   struct machine m = {.s = s, .blocks = ralloc_array(s, struct block_state, s->block_count)};
   util_dynarray_init(&m.reads, s);

   for (unsigned b = 0; b < s->block_count; b++)
      run_input_block(&m, b);
   spread_liveness(&m);

   for (unsigned b = 0; b < s->block_count; b++) {
      if (!run_output_block(&m, b))
         return false;
   }
   return true;
}
