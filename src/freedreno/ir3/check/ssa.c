/* SPDX-License-Identifier: MIT */

/* Dataflow before allocation: each operand names the definition that it did, or an equal clone of
 * it, and that definition dominates it.
 *
 * This also proves motion between blocks. If an operand's definition D dominates X, and X dominates
 * its reader, then D cannot run again between X and the reader. So wherever X sits, the reader sees
 * X's function of the latest value of each operand.
 */

#include "snapshot.h"

static bool
stands_for(const struct ir3_snapshot *s, struct ir3_register *now, struct ir3_register *was)
{
   if (now == was)
      return true;
   const struct instr_record *clone = was && now ? record_of(s, now->instr) : NULL;
   return clone && clone->original && clone->original->instr == was->instr;
}

/* An address write may itself be indexed, so follow the two chains until they meet. */
static bool
is_same_value(struct ir3_snapshot *s, struct ir3_register *was, struct ir3_register *now)
{
   while (!stands_for(s, now, was)) {
      struct instr_record *original = was && now ? record_of(s, was->instr) : NULL;
      if (!original || !sets_address(&original->was) ||
          !ir3_check_same_operation(&original->was, now->instr))
         return false;

      struct ir3_instruction *clone = now->instr;
      was = now = NULL;
      foreach_src_n (src, n, clone) {
         if (src == clone->address) {
            was = definition(original->was.srcs[n]);
            now = definition(src);
         } else if (!stands_for(s, definition(src), definition(original->was.srcs[n]))) {
            return false;
         }
      }
   }
   return true;
}

static bool
is_available(const struct ir3_snapshot *s, const struct instr_record *def,
             const struct instr_record *reader, unsigned n)
{
   if (!def || def->new_block == NOWHERE)
      return false;

   /* A phi reads each operand at the end of that predecessor. */
   if (reader->instr->opc == OPC_META_PHI) {
      struct ir3_block *from = reader->instr->block->predecessors[n];
      return dominates(s, def->new_block, ir3_check_block_index(s, from));
   }

   return def->new_block == reader->new_block ? def->new_position < reader->new_position
                                              : dominates(s, def->new_block, reader->new_block);
}

static bool
check_operands(struct ir3_snapshot *s, struct instr_record *record)
{
   struct ir3_instruction *instr = record->instr;
   struct ir3_instruction *input = input_form(record);

   foreach_src_n (src, n, instr) {
      struct ir3_register *def = definition(src);

      if (input) {
         struct ir3_register *was = definition(input->srcs[n]);
         if (!is_same_value(s, was, def))
            return reject(s, "operand-changed", "it now reads the other", instr,
                          def ? def->instr : NULL);
      }
      if (!def)
         continue;

      const struct instr_record *writer = record_of(s, def->instr);
      if (!is_available(s, writer, record, n))
         return reject(s, "use-before-definition", "it can run before the other, which it reads",
                       instr, def->instr);

      if (writer->narrowed && ir3_check_reads_other_threads(instr))
         return reject(s, "motion-neighbours",
                       "it reads threads for which the other no longer runs", instr, def->instr);
      if (instr->opc == OPC_META_SPLIT || instr->opc == OPC_META_COLLECT)
         record->narrowed |= writer->narrowed;
   }
   return true;
}

/* a0 and a1 are not allocated, so a reader gets whatever was last written in its block. */
static bool
check_address(struct ir3_snapshot *s, struct ir3_instruction *instr,
              struct ir3_instruction *holders[2])
{
   foreach_src (src, instr) {
      struct ir3_register *def = definition(src);
      if (!def || !sets_address(def->instr))
         continue;

      if (def->instr->block != instr->block)
         return reject(s, "address-block", "a0 and a1 do not outlive their block", instr,
                       def->instr);

      struct ir3_instruction *holder = holders[writes_addr1(def->instr)];
      if (holder != def->instr)
         return reject(s, "address-overlap", "the other has overwritten its address", instr,
                       holder);
   }

   if (sets_address(instr))
      holders[writes_addr1(instr)] = instr;
   return true;
}

bool
ir3_check_ssa(struct ir3_snapshot *s)
{
   foreach_block (block, &s->ir->block_list) {
      struct ir3_instruction *address_holders[2] = {NULL, NULL};

      foreach_instr (instr, &block->instr_list) {
         if (!check_operands(s, record_of(s, instr)) || !check_address(s, instr, address_holders))
            return false;
      }
   }
   return true;
}
