/* SPDX-License-Identifier: MIT */

/* When each value holds a general register, in the order that the allocator is given.
 *
 * A *slot* is the time after one instruction, or at the start of a block.
 */

#ifndef IR3_SCHED_RANGES_H
#define IR3_SCHED_RANGES_H

#include "ir3_ra.h"
#include "ir3_shader.h"

/* Live from slot `start` to before `end`. Until before `landed`, a lookup or a special function may
 * still read the register or write it.
 */
struct ir3_sched_range {
   uint32_t start, end, landed;
   struct ir3_sched_range *earlier;
};

struct ir3_sched_lifetime {
   struct ir3_sched_range *last; /* NULL for a value of another file */
   uint32_t area;                /* its slots times its size */
   struct ir3_register *heir;    /* the result of an instruction that it dies in, or NULL */
};

/* By name. It overwrites each instruction's `ip`. */
struct ir3_sched_lifetime *ir3_sched_find_lifetimes(void *mem_ctx,
                                                    const struct ir3_shader_variant *v,
                                                    const struct ir3_liveness *live,
                                                    uint32_t *slot_count);

#endif
