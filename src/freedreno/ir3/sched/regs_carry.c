/* SPDX-License-Identifier: MIT */

/* Hazards that cross a block boundary. A block starts with the union of what its finished
 * predecessors left in flight. A loop's back edge is not known yet, so it adds nothing.
 */

#include "regs.h"

#include "util/ralloc.h"

static void
merge(struct ir3_sched_carry *carry, const struct ir3_sched_carry *other)
{
   for (unsigned i = 0; i < IR3_CELLS; i++) {
      carry->pending[i] |= other->pending[i];
      carry->fresh[i][0] = MAX2(carry->fresh[i][0], other->fresh[i][0]);
      carry->fresh[i][1] = MAX2(carry->fresh[i][1], other->fresh[i][1]);
   }
   carry->ss_left = MAX2(carry->ss_left, other->ss_left);
   carry->sy_left = MAX2(carry->sy_left, other->sy_left);
}

/* The part of the entry state that no wait in the block has cleared. */
static void
carry_through(const struct ir3_sched_carry *entry, const struct ir3_sched_timing *timing,
              const struct ir3_sched_clock *clock, uint32_t ticks, struct ir3_sched_carry *carry)
{
   uint8_t kept = UINT8_MAX;
   if (!ir3_sched_clock_awaits(timing, clock, IR3_BEFORE_BLOCK, IR3_HAZARD_SS))
      kept &= IR3_PENDING_SY;
   if (!ir3_sched_clock_awaits(timing, clock, IR3_BEFORE_BLOCK, IR3_HAZARD_SY))
      kept &= ~(IR3_PENDING_SY | IR3_PENDING_LOAD_READ);

   const uint8_t aged = MIN2(ticks, IR3_MAX_DELAY_SLOTS);
   for (unsigned i = 0; i < IR3_CELLS; i++) {
      carry->pending[i] = entry->pending[i] & kept;
      carry->fresh[i][0] = MAX2(entry->fresh[i][0], aged) - aged;
      carry->fresh[i][1] = MAX2(entry->fresh[i][1], aged) - aged;
   }
}

static unsigned
pending_result(const struct ir3_sched_block *sb, const struct ir3_sched_clock *clock,
               uint32_t writer)
{
   struct ir3_instruction *instr = sb->instrs[writer];
   unsigned pending = 0;

   if (ir3_sched_result_needs_sy(instr) &&
       ir3_sched_clock_awaits(&sb->timing, clock, writer, IR3_HAZARD_SY))
      pending |= IR3_PENDING_SY;
   if (ir3_sched_result_needs_ss(instr) &&
       ir3_sched_clock_awaits(&sb->timing, clock, writer, IR3_HAZARD_SS)) {
      if (is_scalar_alu(instr, sb->block->shader->compiler))
         pending |= is_half(instr) ? IR3_PENDING_SCALAR_HALF : IR3_PENDING_SCALAR_FULL;
      else
         pending |= IR3_PENDING_SS;
   }
   return pending;
}

static unsigned
pending_read(const struct ir3_sched_block *sb, const struct ir3_sched_clock *clock, uint32_t reader)
{
   struct ir3_instruction *instr = sb->instrs[reader];
   const enum ir3_sched_hazard_kind kind = ir3_sched_overwrite_hazard(instr);

   if (!ir3_sched_clock_awaits(&sb->timing, clock, reader, kind))
      return 0;
   if (is_scalar_alu(instr, sb->block->shader->compiler))
      return IR3_PENDING_SCALAR_READ;
   return kind == IR3_HAZARD_SS ? IR3_PENDING_READ : IR3_PENDING_LOAD_READ;
}

static void
carry_out(const struct ir3_sched_regs *regs, struct ir3_sched_block *sb, const uint32_t *order,
          struct ir3_sched_carry *carry)
{
   uint32_t *end_tick = ralloc_array(sb, uint32_t, sb->exit + 1);
   uint32_t tick = 0;
   struct ir3_sched_clock clock;

   ir3_sched_clock_start(&sb->timing, &clock);
   for (uint32_t step = 0; step <= sb->exit; step++) {
      const uint32_t node = order[step];
      if (node == sb->exit)
         continue;
      const struct ir3_sched_wait wait = ir3_sched_clock_wait(&sb->timing, &clock, node);
      ir3_sched_clock_issue(&sb->timing, &clock, node, wait);
      end_tick[node] = tick += wait.nops + sb->timing.nodes[node].ticks;
   }

   carry_through(&regs->entry, &sb->timing, &clock, tick, carry);
   carry->ss_left = clock.ss_left;
   carry->sy_left = ir3_sched_sy_carried(&clock);

   for (unsigned i = 0; i < regs->touched_count; i++) {
      const unsigned index = regs->touched[i];
      const struct ir3_sched_cell *cell = &regs->cells[index];

      assert(cell->graph == regs->graphs);
      const uint32_t writer = sched_resource_writer(&cell->resource);
      if (writer != SCHED_NONE && sb->timing.nodes[writer].tag)
         carry->pending[index] |= pending_result(sb, &clock, writer);

      for (uint32_t link = cell->late_reader; link != SCHED_NONE;) {
         const struct ir3_sched_late_reader *late =
            util_dynarray_element(&regs->late_readers, struct ir3_sched_late_reader, link);
         carry->pending[index] |= pending_read(sb, &clock, late->node);
         link = late->next;
      }

      for (unsigned half = 0; half < 2; half++) {
         const uint32_t node = cell->alu_writer[half];
         const uint32_t age =
            cell->ticks_after[half] + tick - (node == IR3_BEFORE_BLOCK ? 0 : end_tick[node]);
         carry->fresh[index][half] = IR3_MAX_DELAY_SLOTS - MIN2(age, IR3_MAX_DELAY_SLOTS);
      }
   }
}

/* A block's `data` holds its carry until its turn. */
void
ir3_sched_take_over(struct ir3_sched_regs *regs, struct ir3_block *block)
{
   regs->entry = block->data ? *(struct ir3_sched_carry *)block->data : (struct ir3_sched_carry){0};
   ralloc_free(block->data);
   block->data = NULL;
}

void
ir3_sched_pass_on(struct ir3_sched_regs *regs, struct ir3_sched_block *sb, const uint32_t *order)
{
   const struct ir3_block *block = sb->block;
   if (!block->successors[0])
      return;

   struct ir3_sched_carry carry;
   carry_out(regs, sb, order, &carry);
   for (unsigned i = 0; i < ARRAY_SIZE(block->successors); i++) {
      struct ir3_block *successor = block->successors[i];
      if (!successor || successor->index <= block->index)
         continue;
      if (successor->data)
         merge(successor->data, &carry);
      else
         successor->data = ralloc_memdup(regs, &carry, sizeof(carry));
   }
}
