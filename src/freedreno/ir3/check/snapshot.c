/* SPDX-License-Identifier: MIT */

/* Copies the shader, with its edges and dominators. Blocks must be listed so that only loop back
 * edges point upwards, as ir3 always lists them.
 */

#include <string.h>

#include "util/hash_table.h"
#include "util/ralloc.h"

#include "snapshot.h"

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
   for (unsigned i = 0; i < s->input_count; i++)
      s->records[i].was.flags &= ~WAIT_FLAGS;
}
