/* SPDX-License-Identifier: MIT */

/* The finished program as the GPU meets it: one list of instructions, in address order.
 *
 * Waits, (jp) and (ul) come from the assembled words, since not every encoding has room for them.
 * The rest comes from the instructions that the assembler was given.
 */

#ifndef IR3_CHECK_BINARY_H
#define IR3_CHECK_BINARY_H

#include "util/u_dynarray.h"

#include "cells.h"
#include "ir3_check.h"

#define NO_ADDRESS (~0u)

/* Constants are stored and read like registers, so they get the cells after the last register. */
#define CONST_CELLS       CELL_COUNT
#define BINARY_CELL_COUNT (CONST_CELLS + CONST_COUNT)

#define A0_CELL (SPECIAL_CELLS + REG_A0 * 4 - NONGPR_REG_START)
#define A1_CELL (A0_CELL + 1)

/* The ways in which an instruction that has issued can still be using a cell. */
enum flight {
   RESULT_UNTIL_SS,
   RESULT_UNTIL_SY,
   SCALAR_HALF_RESULT, /* the scalar ALU forwards these to itself, at the same size */
   SCALAR_FULL_RESULT,
   SOURCE_UNTIL_SS,
   SOURCE_UNTIL_SY,
   SOURCE_UNTIL_EITHER,
   SCALAR_SOURCE, /* the scalar ALU runs in order, so it may overwrite these itself */
   FLIGHT_COUNT,
};

enum unit {
   UNIT_VECTOR_ALU,
   UNIT_SCALAR_ALU,
   UNIT_OTHER,
};

struct access {
   struct cell_range cells;
   uint8_t cycle; /* counted from the instruction's first */
   bool half;
   bool is_write;
};

struct op {
   struct ir3_instruction *instr;
   unsigned flags; /* the IR3_INSTR_SS, SY, JP and UL that its word has */
   enum unit unit;
   unsigned cycles; /* how many delay slots it is sure to fill */

   /* Masks of enum flight. An ALU result that has none is ready after its delay slots. */
   unsigned result_flights, source_flights;
   unsigned first_access, end_access;
   bool is_indexed;

   /* Where a thread can be next, or NO_ADDRESS. binary_layout.c fills these in. */
   unsigned next[2];
};

/* The wave can go this way with other threads active, as from a `then` to its `else`. */
struct wave_edge {
   unsigned from, to;
};

struct binary {
   const struct ir3_shader_variant *variant;
   struct op *ops;
   unsigned size;
   unsigned preamble_end;            /* one past shpe, or 0 */
   struct hash_table *block_address; /* of each ir3_block */
   struct util_dynarray accesses;    /* struct access */
   struct util_dynarray wave_edges;  /* struct wave_edge, in order of `from` */
   struct ir3_fault fault;
};

/* Records the fault and returns false. */
static inline bool
reject_at(struct binary *b, unsigned address, const char *rule, const char *reason)
{
   b->fault = (struct ir3_fault){rule, reason, b->ops[address].instr, NULL};
   return false;
}

static inline bool
is_branch(const struct ir3_instruction *instr)
{
   switch (instr->opc) {
   case OPC_JUMP:
   case OPC_BR:
   case OPC_BRAA:
   case OPC_BRAO:
   case OPC_BANY:
   case OPC_BALL:
   case OPC_GETONE:
   case OPC_GETLAST:
   case OPC_SHPS:
      return true;
   default:
      return false;
   }
}

static inline bool
starts_predication(const struct ir3_instruction *instr)
{
   return instr->opc == OPC_PREDT || instr->opc == OPC_PREDF;
}

static inline bool
is_alias(const struct ir3_instruction *instr, ir3_alias_scope scope)
{
   return instr->opc == OPC_ALIAS && instr->cat7.alias_scope == scope;
}

static inline bool
releases_varyings(struct ir3_instruction *instr)
{
   return is_input(instr) && (instr->dsts[0]->flags & IR3_REG_EI);
}

/* The stages, in the order in which they run. Each returns false on the first fault. */
void ir3_check_decode(struct binary *b);
bool ir3_check_layout(struct binary *b);
bool ir3_check_hazards(struct binary *b);

#endif
