/* SPDX-License-Identifier: MIT */

/* The finished program as the GPU meets it: one list of instructions, in address order.
 *
 * Waits, (jp) and (ul) come from the assembled words, since not every encoding has room for them.
 * The rest comes from the instructions that the assembler was given, once encoding.c has shown that
 * the words say the same.
 */

#ifndef IR3_CHECK_PROGRAM_H
#define IR3_CHECK_PROGRAM_H

#include "util/hash_table.h"

#include "cells.h"
#include "ir3_check.h"

#define NO_ADDRESS (~0u)

/* Constants are stored and read like registers, so they get the cells after the last register. */
#define CONST_CELLS        CELL_COUNT
#define PROGRAM_CELL_COUNT (CONST_CELLS + CONST_COUNT)

/* The ways in which an instruction that has issued can still be using a cell. */
enum flight {
   RESULT_UNTIL_SS = 1 << 0,
   RESULT_UNTIL_SY = 1 << 1,
   SCALAR_HALF_RESULT = 1 << 2, /* the scalar ALU forwards these to itself, at the same size */
   SCALAR_FULL_RESULT = 1 << 3,
   SOURCE_UNTIL_SS = 1 << 4,
   SOURCE_UNTIL_SY = 1 << 5,
   SOURCE_UNTIL_EITHER = 1 << 6,
   SCALAR_SOURCE = 1 << 7, /* the scalar ALU runs in order, so it may overwrite these itself */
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

   /* Where a thread can be next, or NO_ADDRESS. layout.c fills these in. */
   unsigned next[2];
};

/* The wave can go this way with other threads active, as from a `then` to its `else`. */
struct wave_edge {
   unsigned from, to;
};

struct program {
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
reject_at(struct program *p, unsigned address, const char *rule, const char *reason)
{
   p->fault = (struct ir3_fault){rule, reason, address, NULL};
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

/* Moves and arithmetic, which (rptN) steps through their registers. */
static inline bool
is_repeatable(const struct ir3_instruction *instr)
{
   return instr->opc == OPC_MOV || (opc_cat(instr->opc) >= 2 && opc_cat(instr->opc) <= 4);
}

/* The only vector that arithmetic reads. */
static inline bool
is_barycentrics(const struct ir3_instruction *instr, unsigned n)
{
   return instr->opc == OPC_BARY_F && n == 1 && !(instr->srcs[n]->flags & IR3_REG_R);
}

static inline bool
is_shared_register(const struct ir3_register *reg)
{
   return !(reg->flags & (IR3_CHECK_NO_REGISTER | IR3_REG_RELATIV)) &&
          reg->num >= SHARED_REG_START && reg->num < NONGPR_REG_START;
}

/* With its conditions inverted, this branch is taken just when the other is not. */
static inline opc_t
opposite_branch(opc_t opc)
{
   switch (opc) {
   case OPC_BR:
      return OPC_BR;
   case OPC_BANY:
      return OPC_BALL;
   case OPC_BALL:
      return OPC_BANY;
   case OPC_BRAA:
      return OPC_BRAO;
   case OPC_BRAO:
      return OPC_BRAA;
   default:
      return OPC_NOP;
   }
}

static inline unsigned
target_of(const struct program *p, unsigned branch)
{
   return branch + p->ops[branch].instr->cat0.immed;
}

static inline unsigned
address_of(const struct program *p, const struct ir3_block *block)
{
   const struct hash_entry *entry = _mesa_hash_table_search(p->block_address, block);
   return entry ? (uintptr_t)entry->data : NO_ADDRESS;
}

/* An alias.tex does nothing by itself: the lookup after it reads through the table. */
static inline const struct ir3_register *
find_alias(const struct program *p, unsigned lookup, unsigned num, bool half)
{
   for (unsigned a = lookup; a-- && is_alias(p->ops[a].instr, ALIAS_TEX);) {
      const struct ir3_instruction *alias = p->ops[a].instr;
      if (alias->dsts[0]->num == num && !!(alias->srcs[0]->flags & IR3_REG_HALF) == half)
         return alias->srcs[0];
   }
   return NULL;
}

/* The stages, in the order in which they run. Each returns false on the first fault. */
void ir3_check_decode(struct program *p);
bool ir3_check_encoding(struct program *p);
bool ir3_check_layout(struct program *p);
bool ir3_check_hazards(struct program *p);
bool ir3_check_untried(struct program *p);

#endif
