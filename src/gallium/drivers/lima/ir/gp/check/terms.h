/* SPDX-License-Identifier: MIT */

/* Symbolic values. Equal expressions get equal numbers, up to the rewrites that are exact in
 * floating point: swapping the operands of a sum or a product, and moving a product's signs out.
 */

#ifndef GPIR_CHECK_TERMS_H
#define GPIR_CHECK_TERMS_H

#include <stdbool.h>
#include <stdint.h>

#include "ir/gp/gpir.h"

/* The lowest bit negates. */
typedef uint32_t gpir_term;

/* What an idle unit, or a bypass slot at the start of a block, holds. It spreads to every result
 * computed from it, and no node of the graph has it as its value.
 */
#define GPIR_JUNK 0u

struct gpir_terms;

struct gpir_terms *gpir_terms_create(void *parent);

/* `op` is a load. A register's leaf is its value at the start of the block. */
gpir_term gpir_term_leaf(struct gpir_terms *terms, gpir_op op, unsigned location);

/* Operands are in the order of gpir_alu_node::children. */
gpir_term gpir_term_apply(struct gpir_terms *terms, gpir_op op, const gpir_term *operands,
                          unsigned count);

/* The value after a move or a store. Those round to float, which destroys the wider intermediate
 * that passes from complex1 to postlog2.
 */
gpir_term gpir_term_copy(const struct gpir_terms *terms, gpir_term term);

static inline gpir_term
gpir_term_negate(gpir_term term, bool negate)
{
   return term == GPIR_JUNK ? term : term ^ negate;
}

#endif
