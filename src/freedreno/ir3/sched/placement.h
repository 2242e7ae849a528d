/* SPDX-License-Identifier: MIT */

#ifndef IR3_SCHED_PLACEMENT_H
#define IR3_SCHED_PLACEMENT_H

#include "ir3_ra.h"
#include "ir3_shader.h"

/* An ir3_ra_hints_cb, whose `data` is the attempt. It overwrites each instruction's `ip`. */
const physreg_t *ir3_sched_place_values(void *mem_ctx, void *data, const struct ir3_liveness *live,
                                        unsigned file_size);

#endif
