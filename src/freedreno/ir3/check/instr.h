/* SPDX-License-Identifier: MIT */

#ifndef IR3_CHECK_INSTR_H
#define IR3_CHECK_INSTR_H

#include "compat.h"

/* An extra wait is always safe, and 26.1's pass adds some. */
#define WAIT_FLAGS (IR3_INSTR_SS | IR3_INSTR_SY)

static inline bool
sets_address(struct ir3_instruction *instr)
{
   return writes_addr0(instr) || writes_addr1(instr);
}

static inline struct ir3_register *
definition(const struct ir3_register *src)
{
   return (src->flags & (IR3_REG_SSA | IR3_REG_ARRAY)) ? src->def : NULL;
}

static inline bool
has_flag(struct ir3_register **operands, unsigned count, unsigned flags)
{
   for (unsigned i = 0; i < count; i++) {
      if (operands[i]->flags & flags)
         return true;
   }
   return false;
}

/* Equal but for which SSA definitions the operands name. */
bool ir3_check_same_operation(struct ir3_instruction *was, struct ir3_instruction *now);

/* After allocation: a nop, or a move of registers onto themselves. */
bool ir3_check_does_nothing(struct ir3_instruction *instr);

/* Whether a thread's result depends on what other threads hold in the source registers. */
bool ir3_check_reads_other_threads(struct ir3_instruction *instr);

/* Whether the result is a function of one thread's operands alone, and there is no other effect. */
bool ir3_check_is_per_thread(struct ir3_instruction *instr);

#endif
