/* SPDX-License-Identifier: MIT */

/* One way through both passes and the allocator: what it is to do differently, and what it found.
 */

#ifndef IR3_SCHED_ATTEMPT_H
#define IR3_SCHED_ATTEMPT_H

#include "tiers.h"

/* The choices that the first pass cannot judge, since only the allocator shows their price. */
enum ir3_sched_variation {
   IR3_VARY_MORE_WAVES = 1 << 0, /* take the tier before the one that looks best */
   IR3_VARY_NO_RESERVE = 1 << 1, /* let lookups have the registers kept against fragmentation */
   IR3_VARY_MORE_SLACK = 1 << 2, /* leave the allocator a few registers */
   IR3_VARY_TIER_GOT = 1 << 3,   /* order for the tier that allocation came to */
   IR3_VARY_HINTS = 1 << 4,      /* give register hints only if some values found no place */
   IR3_VARY_MORE_ROOM = 1 << 5,  /* let the allocator have the next tier's registers */
};

struct ir3_sched_attempt {
   struct ir3_shader_variant *v;
   const nir_shader *nir;
   struct ir3_sched_tiers tiers;
   bool searches; /* the policy is `best` throughout */
   unsigned variations;
   unsigned first_tier, last_tier; /* to choose from, unless the shader needs a later one */
   uint32_t least_registers;       /* that the allocator may use, however low the pressure */

   /* From the first pass. */
   unsigned tier;
   bool close_call;  /* it gave up waves for little more than they are worth */
   bool has_reserve; /* some block came up against it */
   bool is_tight;    /* some block came near the limit */
   uint64_t bound;
   struct ir3_sched_length forecast;
   uint32_t *block_forecasts; /* their weighted lengths; NULL under the policy `stock` */

   /* From the second. */
   unsigned allocated_tier;
   struct ir3_sched_length length;
};

#endif
