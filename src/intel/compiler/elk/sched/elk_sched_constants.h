/* SPDX-License-Identifier: MIT */

/* Frees the loads of promoted constants from their neighbours.
 *
 * elk packs eight constants into a register, each loaded by its own one-channel MOV, and tracks
 * dependencies by whole register. Each load therefore follows every read of the constants before
 * it, which can fix the order of a whole block. Those reads are of other bytes, so the edges are
 * false. The adapter drops them, and orders every access to such a VGRF again, by dword.
 *
 * The edges that leave a load stay. They cost no pressure, and the hardware does wait for them.
 */

#ifndef ELK_SCHED_CONSTANTS_H
#define ELK_SCHED_CONSTANTS_H

#include "elk_fs.h"
#include "sched/graph.h"

/* Whether elk's edge between the two is only there because `load` writes a constant's register. */
bool elk_sched_is_constant_edge(const elk_fs_inst *reader, const elk_fs_inst *load);

/* Adds the true dependencies in place of those edges. */
void elk_sched_order_constants(sched_builder *b, elk_fs_inst *const *insts, unsigned count);

#endif
