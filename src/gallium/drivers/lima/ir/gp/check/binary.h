/* SPDX-License-Identifier: MIT */

#ifndef GPIR_CHECK_BINARY_H
#define GPIR_CHECK_BINARY_H

#include <stdbool.h>
#include <stdio.h>

#include "ir/gp/codegen.h"

#include "snapshot.h"
#include "terms.h"

/* All that one block does that the next block, or the rasteriser, can see. */
struct gpir_effects {
   gpir_term registers[GPIR_PHYSICAL_REG_NUM];
   gpir_term varyings[GP_VARYING_COUNT];
   uint64_t varyings_stored;
   gpir_term condition;
   int target; /* a bundle's number, or NONE for no branch */
};

/* The effects of a block that does nothing. */
void gpir_effects_init(struct gpir_terms *terms, struct gpir_effects *effects);

/* Runs one block's bundles on top of `effects`. Returns NULL, or what is wrong with bundle
 * `*faulty` regardless of the values.
 */
const char *gpir_run_bundles(struct gpir_terms *terms, const gpir_codegen_instr *bundles, int count,
                             struct gpir_effects *effects, int *faulty);

#endif
