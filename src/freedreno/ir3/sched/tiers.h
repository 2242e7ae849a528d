/* SPDX-License-Identifier: MIT */

/* A *tier* is a range of register counts with the same number of waves. Each later tier has more
 * registers and fewer waves. Registers are counted in halves.
 */

#ifndef IR3_SCHED_TIERS_H
#define IR3_SCHED_TIERS_H

#include "ir3_shader.h"
#include "sched/estimate.h"

#define IR3_MAX_TIERS       16
#define IR3_HALVES_PER_VEC4 8

struct ir3_sched_tiers {
   unsigned count;
   uint32_t registers[IR3_MAX_TIERS]; /* a shader that needs more than the last spills */
   struct sched_occupancy occupancy[IR3_MAX_TIERS];
};

struct ir3_sched_tiers ir3_sched_list_tiers(struct ir3_shader_variant *v);

/* The first tier from `first` on with that many registers, or else the last. */
unsigned ir3_sched_tier_for(const struct ir3_sched_tiers *tiers, unsigned first,
                            uint32_t registers);

/* How long some blocks take. */
struct ir3_sched_length {
   uint64_t cycles;        /* each block once, as Mesa's statistics count, with urgency */
   struct sched_work work; /* more for each loop around it */
};

void ir3_sched_add_length(struct ir3_sched_length *sum, const struct ir3_block *block,
                          struct ir3_sched_length length);

/* Whether `later`, in a later tier, is to be preferred to `earlier`. */
bool ir3_sched_is_worth_the_waves(const struct ir3_sched_tiers *tiers, unsigned later_tier,
                                  struct ir3_sched_length later, unsigned earlier_tier,
                                  struct ir3_sched_length earlier);

#endif
