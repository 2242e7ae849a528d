/* SPDX-License-Identifier: MIT */

#ifndef QPU_SCHEDULE_STOCK_H
#define QPU_SCHEDULE_STOCK_H

#include "v3d_compiler.h"

/* Mesa's own scheduler, which v3d_qpu_schedule_instructions() runs under the policy `stock`. */
uint32_t v3d_qpu_schedule_instructions_stock(struct v3d_compile *c);

#endif
