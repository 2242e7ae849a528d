/* SPDX-License-Identifier: MIT */

/* Copies the shader, then finds each copied instruction again in the scheduled shader.
 *
 * Instructions are looked up by serial number, so both steps are linear. Blocks must be listed so
 * that only loop back edges point upwards, as ir3 always lists them.
 */

#include <stddef.h>
#include <string.h>

#include "util/hash_table.h"
#include "util/ralloc.h"

#include "snapshot.h"

/* Flags in which passes leave the results of their analyses. */
#define SCRATCH_INSTR_FLAGS (IR3_INSTR_MARK | IR3_INSTR_UNUSED)
#define SCRATCH_REG_FLAGS   (IR3_REG_KILL | IR3_REG_FIRST_KILL | IR3_REG_UNUSED)

/* An extra wait is always safe, and 26.1's pass adds some. */
#define WAIT_FLAGS (IR3_INSTR_SS | IR3_INSTR_SY)

static struct ir3_register **
copy_operands(linear_ctx *arena, struct ir3_register **operands, unsigned count)
{
   if (!count)
      return NULL;

   struct ir3_register **pointers = linear_alloc_array(arena, struct ir3_register *, count);
   struct ir3_register *copies = linear_alloc_array(arena, struct ir3_register, count);
   for (unsigned i = 0; i < count; i++) {
      copies[i] = *operands[i];
      pointers[i] = &copies[i];
   }
   return pointers;
}

unsigned
ir3_check_block_index(const struct ir3_snapshot *s, const struct ir3_block *block)
{
   return (struct block_record *)_mesa_hash_table_search(s->by_block, block)->data - s->blocks;
}

static void
record_edges(struct ir3_snapshot *s)
{
   s->by_block = _mesa_pointer_hash_table_create(s);
   for (unsigned b = 0; b < s->block_count; b++)
      _mesa_hash_table_insert(s->by_block, s->blocks[b].block, &s->blocks[b]);

   for (unsigned b = 0; b < s->block_count; b++) {
      for (unsigned i = 0; i < 2; i++) {
         struct ir3_block *successor = s->blocks[b].block->successors[i];
         s->blocks[b].successors[i] = NOWHERE;
         if (successor) {
            unsigned target = ir3_check_block_index(s, successor);
            s->blocks[b].successors[i] = target;
            s->blocks[target].predecessor_count++;
            s->blocks[target].last_predecessor = b;
         }
      }
   }
}

/* Control flow is structured, so back edges never change a dominator and one sweep is enough. */
static void
record_dominators(struct ir3_snapshot *s)
{
   struct block_record *blocks = s->blocks;

   for (unsigned b = 0; b < s->block_count; b++) {
      if (blocks[b].dominator == NOWHERE)
         blocks[b].dominator = 0;

      for (unsigned i = 0; i < 2; i++) {
         unsigned target = blocks[b].successors[i];
         if (target == NOWHERE || target <= b)
            continue;

         unsigned ours = b, known = blocks[target].dominator;
         while (known != NOWHERE && ours != known) {
            if (ours > known)
               ours = blocks[ours].dominator;
            else
               known = blocks[known].dominator;
         }
         blocks[target].dominator = ours;
      }
   }

   /* Number each subtree relative to its parent, then make the numbers absolute. */
   for (unsigned b = s->block_count; b-- > 1;) {
      struct block_record *parent = &blocks[blocks[b].dominator];
      blocks[b].tree_number = parent->tree_size;
      parent->tree_size += blocks[b].tree_size;
   }
   for (unsigned b = 1; b < s->block_count; b++)
      blocks[b].tree_number += blocks[blocks[b].dominator].tree_number;
}

struct ir3_snapshot *
ir3_snapshot_take(struct ir3 *ir, enum ir3_check_stage stage)
{
   struct ir3_snapshot *s = rzalloc(ir, struct ir3_snapshot);
   linear_ctx *arena = linear_context(s);
   s->ir = ir;
   s->stage = stage;

   foreach_block (block, &ir->block_list) {
      s->block_count++;
      s->input_count += list_length(&block->instr_list);
   }
   s->blocks = ralloc_array(s, struct block_record, s->block_count);
   s->records = ralloc_array(s, struct instr_record, s->input_count);

   unsigned b = 0;
   foreach_block (block, &ir->block_list) {
      s->blocks[b] = (struct block_record){
         .block = block, .first = s->record_count, .dominator = NOWHERE, .tree_size = 1};

      foreach_instr (instr, &block->instr_list) {
         struct instr_record *record = &s->records[s->record_count++];
         *record = (struct instr_record){.instr = instr, .old_block = b, .new_block = NOWHERE};
         memcpy(&record->was, instr, sizeof(*instr));
         record->was.dsts = copy_operands(arena, instr->dsts, instr->dsts_count);
         record->was.srcs = copy_operands(arena, instr->srcs, instr->srcs_count);
      }
      s->blocks[b++].end = s->record_count;
   }

   record_edges(s);
   record_dominators(s);
   s->first_main_block = ir3_check_block_index(s, ir3_after_preamble(ir));
   return s;
}

void
ir3_check_allow_lost_waits(struct ir3_snapshot *s)
{
   for (unsigned i = 0; s && i < s->input_count; i++)
      s->records[i].was.flags &= ~WAIT_FLAGS;
}

static bool
same_operand(const struct ir3_snapshot *s, const struct ir3_register *was,
             const struct ir3_register *now)
{
   bool may_be_renamed = s->stage != IR3_CHECK_BEFORE_RA && !(was->flags & IR3_CHECK_NO_REGISTER);

   /* The three array fields overlay an immediate's value. */
   return !((was->flags ^ now->flags) & ~SCRATCH_REG_FLAGS) && was->wrmask == now->wrmask &&
          was->size == now->size && was->array.id == now->array.id &&
          was->array.offset == now->array.offset && was->array.base == now->array.base &&
          !was->tied == !now->tied && (may_be_renamed || was->num == now->num);
}

bool
ir3_check_same_operation(const struct ir3_snapshot *s, struct ir3_instruction *was,
                         struct ir3_instruction *now)
{
   /* The copy was made byte for byte, so the union's padding compares equal too. */
   const size_t options = offsetof(struct ir3_instruction, cat0);
   const size_t options_size = offsetof(struct ir3_instruction, ip) - options;
   unsigned ignored_flags = SCRATCH_INSTR_FLAGS | (WAIT_FLAGS & ~was->flags);

   if (was->opc != now->opc || ((was->flags ^ now->flags) & ~ignored_flags) ||
       was->repeat != now->repeat || was->nop != now->nop || was->dsts_count != now->dsts_count ||
       was->srcs_count != now->srcs_count || !was->address != !now->address ||
       was->barrier_class != now->barrier_class || was->barrier_conflict != now->barrier_conflict ||
       memcmp((char *)was + options, (char *)now + options, options_size) != 0)
      return false;

   for (unsigned i = 0; i < was->dsts_count; i++) {
      if (!same_operand(s, was->dsts[i], now->dsts[i]))
         return false;
   }
   for (unsigned i = 0; i < was->srcs_count; i++) {
      if (!same_operand(s, was->srcs[i], now->srcs[i]))
         return false;
   }
   return true;
}

bool
ir3_check_does_nothing(struct ir3_instruction *instr)
{
   if (instr->opc == OPC_NOP)
      return true;

   bool copies = instr->opc == OPC_MOV
                    ? instr->cat1.src_type == instr->cat1.dst_type && !instr->cat1.round
                    : instr->opc == OPC_ABSNEG_F || instr->opc == OPC_ABSNEG_S;
   if (!copies || (instr->flags & IR3_INSTR_SAT))
      return false;

   const struct ir3_register *dst = instr->dsts[0], *src = instr->srcs[0];
   const unsigned alters = IR3_CHECK_NO_REGISTER | IR3_REG_RELATIV | IR3_REG_FNEG | IR3_REG_FABS |
                           IR3_REG_SNEG | IR3_REG_SABS | IR3_REG_BNOT;

   /* Without (r), a repeated move spreads its one source over several registers. */
   return dst->num == src->num && !((dst->flags | src->flags) & alters) &&
          !((dst->flags ^ src->flags) & IR3_REG_HALF) &&
          (!instr->repeat || (src->flags & IR3_REG_R));
}

static bool
check_control_flow(struct ir3_snapshot *s)
{
   unsigned b = 0;
   foreach_block (block, &s->ir->block_list) {
      if (b == s->block_count || block != s->blocks[b].block)
         return reject(s, "control-flow", "the list of blocks changed", NULL, NULL);

      for (unsigned i = 0; i < 2; i++) {
         unsigned target = s->blocks[b].successors[i];
         if (block->successors[i] != (target == NOWHERE ? NULL : s->blocks[target].block))
            return reject(s, "control-flow", "a block's successors changed", NULL, NULL);
      }
      b++;
   }
   return b == s->block_count || reject(s, "control-flow", "a block is gone", NULL, NULL);
}

static void
index_by_serial(struct ir3_snapshot *s)
{
   unsigned clones = 0;
   s->serial_count = s->ir->instr_count + 1;
   s->record_of_serial = ralloc_array(s, unsigned, s->serial_count);
   memset(s->record_of_serial, 0xff, s->serial_count * sizeof(unsigned));
   for (unsigned i = 0; i < s->input_count; i++)
      s->record_of_serial[s->records[i].was.serialno] = i;

   foreach_block (block, &s->ir->block_list) {
      foreach_instr (instr, &block->instr_list)
         clones += !record_of(s, instr);
   }
   if (clones)
      s->records = reralloc(s, s->records, struct instr_record, s->input_count + clones);
}

static bool
locate_instructions(struct ir3_snapshot *s)
{
   bool before_ra = s->stage == IR3_CHECK_BEFORE_RA;
   unsigned position = 0;

   for (unsigned b = 0; b < s->block_count; b++) {
      foreach_instr (instr, &s->blocks[b].block->instr_list) {
         struct instr_record *record = record_of(s, instr);

         if (!record) {
            if (!before_ra || instr->serialno >= s->serial_count)
               return reject(s, "instruction-added", "it is not in the input", instr, NULL);
            s->record_of_serial[instr->serialno] = s->record_count;
            record = &s->records[s->record_count++];
            *record = (struct instr_record){.instr = instr, .old_block = NOWHERE};
         } else if (!ir3_check_same_operation(s, &record->was, instr)) {
            return reject(s, "instruction-changed", "it differs from the input", instr, NULL);
         }

         if (instr->block != s->blocks[b].block)
            return reject(s, "block-pointer", "it names a block that it is not in", instr, NULL);
         record->new_block = b;
         record->new_position = ++position;
      }
   }
   return true;
}

/* A deleted write that still has a reader is caught at the reader. */
static bool
check_deletions(struct ir3_snapshot *s)
{
   bool before_ra = s->stage == IR3_CHECK_BEFORE_RA;

   for (unsigned i = 0; i < s->input_count; i++) {
      struct instr_record *record = &s->records[i];
      if (record->new_block == NOWHERE && !record->cloned &&
          !(before_ra ? sets_address(&record->was) : ir3_check_does_nothing(&record->was)))
         return reject(s, "instruction-lost", "it is not in the output", record->instr, NULL);
   }
   return true;
}

struct ir3_fault
ir3_snapshot_compare(struct ir3_snapshot *s)
{
   index_by_serial(s);

   if (check_control_flow(s) && locate_instructions(s) &&
       (s->stage != IR3_CHECK_BEFORE_RA || ir3_check_clones(s)) && check_deletions(s) &&
       ir3_check_motion(s) && ir3_check_order(s)) {
      if (s->stage == IR3_CHECK_BEFORE_RA)
         ir3_check_ssa(s);
      else if (ir3_check_renaming(s))
         ir3_check_registers(s);
   }
   return s->fault;
}
