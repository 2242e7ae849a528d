/* SPDX-License-Identifier: MIT */

/* The register files, cut into cells of half a register so that overlapping registers meet. */

#ifndef IR3_CHECK_CELLS_H
#define IR3_CHECK_CELLS_H

#include "util/u_dynarray.h"

#include "compat.h"

enum {
   SPECIAL_CELLS = 0, /* a0, a1 and the predicates */
   SHARED_CELLS = SPECIAL_CELLS + NONGPR_REG_SIZE,
   FULL_CELLS = SHARED_CELLS + 2 * SHARED_REG_SIZE,
   HALF_CELLS = FULL_CELLS + 2 * GPR_REG_SIZE, /* where half registers have their own file */
   CELL_COUNT = HALF_CELLS + GPR_REG_SIZE,

   A0_CELL = SPECIAL_CELLS + REG_A0 * 4 - NONGPR_REG_START,
   A1_CELL,
};

#define UNKNOWN_VALUE (~0u)
#define CONST_COUNT   (4 * 512)

struct cell_range {
   uint16_t first, count;
};

/* With `merged`, as on a6xx and later, each full register overlays two half registers. */
static inline struct cell_range
cells_of(unsigned num, bool half, bool merged)
{
   const unsigned width = half ? 1 : 2;

   if (num >= NONGPR_REG_START)
      return (struct cell_range){SPECIAL_CELLS + num - NONGPR_REG_START, 1};
   if (num >= SHARED_REG_START)
      return (struct cell_range){SHARED_CELLS + (num - SHARED_REG_START) * width, width};
   return (struct cell_range){(half && !merged ? HALF_CELLS : FULL_CELLS) + num * width, width};
}

static inline bool
is_half_type(type_t type)
{
   return type != TYPE_F32 && type != TYPE_U32 && type != TYPE_S32;
}

/* All the constants if the first is unknown. */
static inline struct cell_range
constant_range(unsigned first, unsigned count)
{
   if (first >= CONST_COUNT)
      return (struct cell_range){0, CONST_COUNT};
   return (struct cell_range){first, MIN2(count, CONST_COUNT - first)};
}

static inline struct cell_range
stored_constants(const struct ir3_instruction *instr, unsigned a1)
{
   if (instr->opc == OPC_LDC_K)
      return constant_range(a1, 4 * instr->cat6.iim_val);
   if (instr->opc != OPC_STC && instr->opc != OPC_STSC)
      return (struct cell_range){0, 0};

   const unsigned base = instr->flags & IR3_INSTR_A1EN ? a1 : 0;
   return constant_range(base == UNKNOWN_VALUE ? base : base + instr->srcs[0]->uim_val,
                         (instr->opc == OPC_STSC ? 2 : 1) * instr->cat6.iim_val);
}

/* Room for the usual amount at once spares a growing array its copies. */
#define TYPICAL_SYMBOLS 8

static inline void
reserve(struct util_dynarray *array, unsigned bytes)
{
   UNUSED void *end = util_dynarray_ensure_cap(array, bytes);
}

#endif
