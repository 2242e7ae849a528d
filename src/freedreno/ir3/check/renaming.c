/* SPDX-License-Identifier: MIT */

/* What the hardware asks of an operand whose register number changed after allocation, beyond
 * holding the right value, which registers.c proves.
 */

#include "snapshot.h"

static bool
is_renamed(const struct ir3_register *was, const struct ir3_register *now)
{
   return was->num != now->num;
}

/* The driver or the next stage is told these registers, or a macro expands around them. */
static bool
has_fixed_registers(struct ir3_instruction *instr)
{
   return is_meta(instr) || instr->opc == OPC_END || instr->opc == OPC_CHMASK ||
          is_subgroup_cond_mov_macro(instr);
}

static bool
check_new_number(struct ir3_snapshot *s, struct ir3_instruction *instr,
                 const struct ir3_register *was, const struct ir3_register *now)
{
   if (has_fixed_registers(instr) || (was->flags & (IR3_REG_ARRAY | IR3_REG_RELATIV)) ||
       was->num >= GPR_REG_SIZE)
      return reject(s, "rename-fixed", "this operand's register is fixed", instr, NULL);

   if (now->num + util_last_bit(now->wrmask) > GPR_REG_SIZE)
      return reject(s, "rename-range", "the new register is outside its file", instr, NULL);
   return true;
}

/* In half registers, as if the files were merged. */
static int
start_of(const struct ir3_register *reg)
{
   return reg->num * reg_elem_size(reg);
}

static bool
overlap(const struct ir3_snapshot *s, const struct ir3_register *a, const struct ir3_register *b)
{
   if (((a->flags | b->flags) & (IR3_CHECK_NO_REGISTER | IR3_REG_SHARED | IR3_REG_PREDICATE)) ||
       (((a->flags ^ b->flags) & IR3_REG_HALF) && s->stage != IR3_CHECK_AFTER_RA_MERGED))
      return false;
   return start_of(a) < start_of(b) + (int)reg_size(b) &&
          start_of(b) < start_of(a) + (int)reg_size(a);
}

/* A repeated or early-clobber instruction starts writing before it has read everything. */
static bool
check_overlap(struct ir3_snapshot *s, const struct instr_record *record, unsigned d, unsigned n)
{
   struct ir3_instruction *instr = record->instr;
   const struct ir3_register *dst = instr->dsts[d], *src = instr->srcs[n];
   int distance = start_of(dst) - start_of(src);
   bool as_before = distance == start_of(record->was.dsts[d]) - start_of(record->was.srcs[n]);

   if (dst->tied == src && !as_before)
      return reject(s, "rename-tied", "its tied operands are in different registers", instr, NULL);

   bool in_place = distance == 0 && (src->flags & IR3_REG_R) && reg_size(dst) == reg_size(src);
   bool writes_early = (dst->flags & IR3_REG_EARLY_CLOBBER) || (instr->repeat && !in_place);
   if (writes_early && !as_before && overlap(s, dst, src))
      return reject(s, "rename-overlap", "it now overwrites a source before reading it", instr,
                    NULL);
   return true;
}

static bool
check_instruction(struct ir3_snapshot *s, const struct instr_record *record)
{
   struct ir3_instruction *instr = record->instr;
   bool renamed = false;

   for (unsigned i = 0; i < instr->dsts_count + instr->srcs_count; i++) {
      bool is_dst = i < instr->dsts_count;
      unsigned n = is_dst ? i : i - instr->dsts_count;
      const struct ir3_register *was = is_dst ? record->was.dsts[n] : record->was.srcs[n];
      const struct ir3_register *now = is_dst ? instr->dsts[n] : instr->srcs[n];

      if (is_renamed(was, now) && !check_new_number(s, instr, was, now))
         return false;
      renamed |= is_renamed(was, now);
   }

   for (unsigned d = 0; renamed && d < instr->dsts_count; d++) {
      for (unsigned n = 0; n < instr->srcs_count; n++) {
         if (!check_overlap(s, record, d, n))
            return false;
      }
   }
   return true;
}

bool
ir3_check_renaming(struct ir3_snapshot *s)
{
   for (unsigned i = 0; i < s->input_count; i++) {
      if (s->records[i].new_block != NOWHERE && !check_instruction(s, &s->records[i]))
         return false;
   }
   return true;
}
