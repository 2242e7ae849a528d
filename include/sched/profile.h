/* SPDX-License-Identifier: MIT */

/* Pressure along an order whose nodes are being issued early.
 *
 * A list scheduler that looks only at the present pressure fills the registers and then finds that
 * nothing can free one. A profile knows the pressure at every later point of a base order,
 * supposing that the nodes not yet issued follow in that order. So a scheduler can take a node out
 * of turn only when the rest still fits, as a banker grants a loan. Each call takes logarithmic
 * time for each value that the node touches.
 */

#ifndef SCHED_PROFILE_H
#define SCHED_PROFILE_H

#include "sched/graph.h"

#ifdef __cplusplus
extern "C" {
#endif

struct sched_profile;

/* `base` must outlive the profile. */
struct sched_profile *sched_profile_create(void *mem_ctx, const struct sched_graph *graph,
                                           const uint32_t *base);

/* How much issuing the node now would raise the pressure. */
int32_t sched_profile_growth(const struct sched_profile *profile, uint32_t node);

/* The highest pressure from now until just before the node's turn in the base order. */
uint32_t sched_profile_peak_before(const struct sched_profile *profile, uint32_t node);

void sched_profile_issue(struct sched_profile *profile, uint32_t node);

/* Issues the nodes, which are in base order, unless that takes the peak up to the last of them over
 * both `limit` and what it was. Then it changes nothing and returns false.
 */
bool sched_profile_try_issue(struct sched_profile *profile, const uint32_t *nodes, uint32_t count,
                             uint32_t limit);

#ifdef __cplusplus
}
#endif

#endif
