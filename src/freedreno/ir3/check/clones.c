/* SPDX-License-Identifier: MIT */

/* Finds the original of each clone of arithmetic, from the operands that now name the clone.
 *
 * A clone is then treated as its original moved there: motion.c says whether it may run in that
 * block, and ssa.c that it computes from the same values.
 */

#include "util/ralloc.h"

#include "snapshot.h"

static bool
may_be_cloned(struct ir3_instruction *instr)
{
   const unsigned indexed = IR3_REG_ARRAY | IR3_REG_RELATIV;

   foreach_src (src, instr) {
      if (src->flags & indexed)
         return false;
   }
   return ir3_check_is_per_thread(instr) && !is_meta(instr) && !instr->address &&
          instr->dsts_count == 1 && !(instr->dsts[0]->flags & (indexed | IR3_REG_SHARED));
}

bool
ir3_check_clones(struct ir3_snapshot *s)
{
   struct instr_record **readers = ralloc_array(s, struct instr_record *, s->record_count);
   unsigned count = 0;
   for (; count < s->input_count; count++)
      readers[count] = &s->records[count];

   while (count) {
      struct instr_record *reader = readers[--count];
      struct ir3_instruction *input = input_form(reader);

      for (unsigned n = 0; n < MIN2(input->srcs_count, reader->instr->srcs_count); n++) {
         struct ir3_register *was = definition(input->srcs[n]);
         struct ir3_register *now = definition(reader->instr->srcs[n]);
         if (!was || !now || was == now || sets_address(now->instr))
            continue;

         struct instr_record *original = record_of(s, was->instr);
         struct instr_record *clone = record_of(s, now->instr);
         if (!original || !clone || input_form(clone) ||
             !ir3_check_same_operation(&original->was, clone->instr))
            continue; /* ssa.c decides whether the operand has changed */

         if (!may_be_cloned(&original->was))
            return reject(s, "clone-effect", "only plain arithmetic may be cloned", clone->instr,
                          original->instr);
         clone->original = original;
         original->cloned = true;
         readers[count++] = clone;
      }
   }

   for (unsigned i = s->input_count; i < s->record_count; i++) {
      struct instr_record *record = &s->records[i];
      if (!record->original && !sets_address(record->instr))
         return reject(s, "instruction-added", "it stands for nothing in the input", record->instr,
                       NULL);
   }
   return true;
}
