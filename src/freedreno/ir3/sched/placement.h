/* SPDX-License-Identifier: MIT */

#ifndef IR3_SCHED_PLACEMENT_H
#define IR3_SCHED_PLACEMENT_H

#include "ir3_ra.h"
#include "ir3_shader.h"

/* Its data is the ir3_sched_context. It overwrites each instruction's `ip`. */
extern const struct ir3_ra_advisor ir3_sched_placement;

#endif
