/* SPDX-License-Identifier: MIT */

/* What an instruction computes, whatever registers it has. The source and the finished program are
 * both described in these terms, so that they can be compared.
 */

#ifndef IR3_CHECK_OPERATION_H
#define IR3_CHECK_OPERATION_H

#include "util/bitset.h"
#include "util/u_dynarray.h"

#include "cells.h"

/* Sixteen bits of data, named by their origin. Copies get no name of their own. */
typedef uint32_t symbol;

#define UNDEFINED 0
#define PART_BITS 10
#define KIND_BITS 29 /* where the kind starts */
#define MAX_INDEX BITFIELD_MASK(KIND_BITS - PART_BITS)

enum symbol_kind {
   SYMBOL_VALUE,     /* a part of the result of a record of the source */
   SYMBOL_LITERAL,   /* an immediate, or a part of a constant */
   SYMBOL_TERM,      /* a part of the result of an instruction of the program */
   SYMBOL_INHERITED, /* what a cell held when the block was entered */
};

/* Each side has its own use for this bit. */
#define SYMBOL_FLAG BITFIELD_BIT(31)

static inline symbol
make_symbol(enum symbol_kind kind, unsigned index, unsigned part)
{
   return (unsigned)kind << KIND_BITS | index << PART_BITS | part;
}

static inline enum symbol_kind
kind_of(symbol s)
{
   return (s >> KIND_BITS) & 3;
}

static inline unsigned
index_of(symbol s)
{
   return (s >> PART_BITS) & MAX_INDEX;
}

static inline unsigned
part_of(symbol s)
{
   return s & BITFIELD_MASK(PART_BITS);
}

static inline symbol
immediate(uint16_t bits)
{
   return make_symbol(SYMBOL_LITERAL, 0, 0) | bits;
}

static inline bool
is_immediate(symbol s)
{
   return (s & ~SYMBOL_FLAG) == immediate(s);
}

static inline void
push_symbol(struct util_dynarray *symbols, symbol s)
{
   *(symbol *)util_dynarray_grow(symbols, symbol, 1) = s;
}

static inline unsigned
symbol_count(const struct util_dynarray *symbols)
{
   return util_dynarray_num_elements(symbols, symbol);
}

static inline symbol *
symbols_at(const struct util_dynarray *symbols, unsigned first)
{
   return (symbol *)symbols->data + first;
}

/* An operation with a run of symbols for its operands. */
struct formula {
   struct operation {
      uint32_t opc, flags, modifiers, options[4];
   } operation;
   unsigned first_operand, operand_count;
};

static inline bool
is_same_operation(const struct operation *a, const struct operation *b)
{
   return !memcmp(a, b, sizeof(*a));
}

struct operation ir3_check_operation(const struct ir3_instruction *instr);

/* What ir3_check_operation() gives for cat2 or cat3 arithmetic with no modifier, and for a cov. */
struct operation ir3_check_arithmetic(opc_t opc, bool half);
struct operation ir3_check_conversion(bool from_half, bool to_half);

struct operation ir3_check_prefetch(unsigned tex, unsigned samp, unsigned bases, bool half);

/* The first part of its source that the instruction merely copies, or -1. */
int ir3_check_copied_part(const struct ir3_instruction *instr);

/* The preamble changes constants, so a constant's name says whether that has happened yet. */
struct constants {
   BITSET_DECLARE(stored, CONST_COUNT);
   bool past_preamble;
   /* The two parts of each that the preamble always sets to an immediate. May be NULL. */
   symbol (*immediates)[2];
};

/* Returns the constants that the instruction may store. */
struct cell_range ir3_check_note_stores(struct constants *constants,
                                        const struct ir3_instruction *instr, symbol a1);

/* Pushes one element of an immediate or a constant. An indexed constant is named by its offset. */
void ir3_check_push_literal(struct util_dynarray *symbols, const struct constants *constants,
                            const struct ir3_register *reg, unsigned element, bool half);

static inline unsigned
width_of(const struct ir3_register *reg)
{
   return reg->flags & (IR3_REG_HALF | IR3_REG_PREDICATE) ? 1 : 2;
}

/* A move's literal need not have the flag of its size. */
static inline bool
is_half_literal(const struct ir3_instruction *instr, const struct ir3_register *src)
{
   return instr->opc == OPC_MOV ? is_half_type(instr->cat1.src_type) : src->flags & IR3_REG_HALF;
}

/* A write to an array lists the array as a source too, but only an indexed one depends on it. */
static inline bool
is_old_array(const struct ir3_instruction *instr, const struct ir3_register *src)
{
   return src->tied && opc_cat(instr->opc) <= 4;
}

#endif
