/* SPDX-License-Identifier: MIT */

/* Finds each instruction of the snapshot again in the scheduled shader, then runs the groups of
 * rules. Instructions are looked up by serial number, so this is linear.
 */

#include <string.h>

#include "util/ralloc.h"

#include "snapshot.h"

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
         } else if (!ir3_check_same_operation(&record->was, instr)) {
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
      else
         ir3_check_registers(s);
   }
   return s->fault;
}
