/* SPDX-License-Identifier: MIT */

/* The shader as it was before the pass, and the groups of rules that read it. Each group returns
 * false on the first fault, and may rely on the groups declared above it.
 */

#ifndef IR3_CHECK_SNAPSHOT_H
#define IR3_CHECK_SNAPSHOT_H

#include "instr.h"
#include "ir3_check.h"

#define NOWHERE (~0u)

/* One instruction. Records are in the input's order, and those of clones follow. */
struct instr_record {
   struct ir3_instruction *instr;
   struct ir3_instruction was; /* a copy, with its own operands; blank for a clone */
   unsigned old_block;         /* NOWHERE for a clone */
   unsigned new_block;         /* NOWHERE if the pass deleted it */
   unsigned new_position;      /* counted through the whole shader, from 1 */

   struct instr_record *original; /* of a clone of arithmetic */
   bool cloned;

   /* It, or a value it merely repackages, now runs for fewer threads than it did. */
   bool narrowed;
   unsigned first_read; /* after allocation: where the values that it read are noted */
};

struct block_record {
   struct ir3_block *block;
   unsigned first, end; /* its records in the input */
   unsigned successors[2];
   unsigned predecessor_count, last_predecessor;

   /* The dominator tree. A block dominates those numbered [number, number + size). */
   unsigned dominator, tree_number, tree_size;
};

struct ir3_snapshot {
   struct ir3 *ir;
   enum ir3_check_stage stage;
   struct ir3_fault fault;

   struct instr_record *records;
   unsigned input_count, record_count;
   unsigned *record_of_serial, serial_count;

   struct block_record *blocks;
   unsigned block_count, first_main_block;
   struct hash_table *by_block;
};

static inline bool
reject(struct ir3_snapshot *s, const char *rule, const char *reason, struct ir3_instruction *instr,
       struct ir3_instruction *other)
{
   s->fault = (struct ir3_fault){rule, reason, instr, other};
   return false;
}

/* NULL for an instruction that is in no block, before or after. */
static inline struct instr_record *
record_of(const struct ir3_snapshot *s, const struct ir3_instruction *instr)
{
   if (instr->serialno >= s->serial_count || s->record_of_serial[instr->serialno] == NOWHERE)
      return NULL;
   struct instr_record *record = &s->records[s->record_of_serial[instr->serialno]];
   return record->instr == instr ? record : NULL;
}

static inline bool
dominates(const struct ir3_snapshot *s, unsigned above, unsigned below)
{
   return s->blocks[below].tree_number - s->blocks[above].tree_number < s->blocks[above].tree_size;
}

unsigned ir3_check_block_index(const struct ir3_snapshot *s, const struct ir3_block *block);

/* The input's copy of the instruction, or of its original. NULL for a new address write. */
static inline struct ir3_instruction *
input_form(struct instr_record *record)
{
   if (record->original)
      return &record->original->was;
   return record->old_block == NOWHERE ? NULL : &record->was;
}

bool ir3_check_clones(struct ir3_snapshot *s);
bool ir3_check_motion(struct ir3_snapshot *s);
bool ir3_check_order(struct ir3_snapshot *s);
bool ir3_check_ssa(struct ir3_snapshot *s);
bool ir3_check_registers(struct ir3_snapshot *s);

#endif
