/* SPDX-License-Identifier: MIT */

/* What the schedulers need to know about one instruction. */

#ifndef IR3_SCHED_CLASSIFY_H
#define IR3_SCHED_CLASSIFY_H

#include <stdio.h>

#include "ir3.h"
#include "ir3_compiler.h"

/* The parts of a block, in order. Only the body is reordered. */
enum ir3_sched_place {
   IR3_PLACE_ENTRY, /* phis and inputs */
   IR3_PLACE_PREFETCH,
   IR3_PLACE_PUSH_CONSTS,
   IR3_PLACE_BODY,
   IR3_PLACE_END, /* end, chmask, chsh and shpe */
   IR3_PLACE_TERMINATOR,
   IR3_PLACE_COUNT,
};

enum ir3_sched_place ir3_sched_place(struct ir3_instruction *instr);

/* False for an opcode that the compiler is not known to emit before legalization. */
bool ir3_sched_is_classified(struct ir3_instruction *instr);

/* Whether the instruction only computes one register from its operands, so that running
 * it on a path that does not need it is harmless.
 */
bool ir3_sched_can_speculate(struct ir3_instruction *instr);

/* Which flag the first access to the result must carry. Both may hold. */
bool ir3_sched_result_needs_ss(struct ir3_instruction *instr);
bool ir3_sched_result_needs_sy(struct ir3_instruction *instr);

/* Whether `reg` of `user` needs (ss) after `producer` wrote it. */
bool ir3_sched_access_needs_ss(struct ir3_instruction *producer, struct ir3_instruction *user,
                               const struct ir3_register *reg);

/* The delay slots between a vector ALU instruction and the reader of its result as source `n`. */
int ir3_sched_delay_slots(bool wrote_half, struct ir3_instruction *reader, unsigned n);

/* The most that the function above returns. */
#define IR3_MAX_DELAY_SLOTS 6

static inline bool
ir3_sched_is_lookup(struct ir3_instruction *instr)
{
   return is_tex(instr) || is_mem(instr);
}

static inline bool
ir3_sched_writes_address(struct ir3_instruction *instr)
{
   return writes_addr0(instr) || writes_addr1(instr);
}

/* print.c */
const char *ir3_sched_name(struct ir3_instruction *instr);
void ir3_sched_print(FILE *out, struct ir3_instruction *instr);

static inline bool
ir3_sched_tracing(void)
{
   return MESA_DEBUG && (ir3_shader_debug & IR3_DBG_SCHEDMSGS);
}

#endif
