/* SPDX-License-Identifier: MIT */

#ifndef IR3_SCHED_RELOADS_H
#define IR3_SCHED_RELOADS_H

#include "ir3.h"

/* On either side of the allocator, for a shader that will spill. The size is in half registers. */
void ir3_sched_request_reloads(struct ir3 *ir, unsigned file_size);
void ir3_sched_remove_requests(struct ir3 *ir);

#endif
