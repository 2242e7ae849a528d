/* SPDX-License-Identifier: MIT */

/* A second way to colour elk's interference graph, for when Mesa's fails.
 *
 * Mesa colours by degree and rotates through the registers, which leaves holes too small for a
 * message. An order with 110 live registers can fail. But the graph is nearly one of intervals, and
 * those pack well if the large ones go first and the rest in the order that they start.
 */

#ifndef ELK_SCHED_PACKING_H
#define ELK_SCHED_PACKING_H

#include "elk_fs.h"
#include "elk_fs_live_variables.h"

struct ra_graph;

/* False only if no colouring exists, so that building the graph would waste time. */
bool elk_sched_may_pack(const elk_fs_visitor *v);

/* Like ra_allocate(). The nodes are the fixed ones, then the VGRFs that `live` knows, then the
 * temporaries of spills, which `spill_ips` places.
 */
bool elk_sched_pack(const elk_fs_visitor *v, ra_graph *g, const elk::fs_live_variables &live,
                    unsigned first_vgrf_node, const int *spill_ips);

#endif
