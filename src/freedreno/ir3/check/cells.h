/* SPDX-License-Identifier: MIT */

/* The register files, cut into cells of half a register so that overlapping registers meet. */

#ifndef IR3_CHECK_CELLS_H
#define IR3_CHECK_CELLS_H

#include "compat.h"

enum {
   FULL_CELLS = 0,
   HALF_CELLS = FULL_CELLS + 2 * GPR_REG_SIZE, /* where half registers have their own file */
   SHARED_CELLS = HALF_CELLS + GPR_REG_SIZE,
   SPECIAL_CELLS = SHARED_CELLS + 2 * SHARED_REG_SIZE, /* a0, a1 and the predicates */
   CELL_COUNT = SPECIAL_CELLS + NONGPR_REG_SIZE,
};

#define CONST_COUNT (4 * 512)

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

#endif
