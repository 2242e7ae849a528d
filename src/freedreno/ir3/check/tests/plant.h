/* SPDX-License-Identifier: MIT */

#ifndef IR3_CHECK_PLANT_H
#define IR3_CHECK_PLANT_H

#include "ir3/check/ir3_check.h"

/* In debug builds only. Takes a variant that has passed its proof, and leaves it as it was. */
void ir3_plant_faults(struct ir3_shader_variant *variant, const struct ir3_source *source);

#endif
