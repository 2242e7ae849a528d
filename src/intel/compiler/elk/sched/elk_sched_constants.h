/* SPDX-License-Identifier: MIT */

/* Frees the loads of promoted constants from their neighbours.
 *
 * elk packs eight constants into a register, each loaded by its own one-channel MOV, and tracks
 * dependencies by whole register. Each load therefore follows every read of the constants before
 * it, which can fix the order of a whole block. The loads write different bytes, so those edges are
 * false. The adapter drops them, and orders every access to such a VGRF again, by dword.
 */

#ifndef ELK_SCHED_CONSTANTS_H
#define ELK_SCHED_CONSTANTS_H

#include "elk_fs.h"
#include "sched/graph.h"

/* Whether elk's edge between the two can only be due to a constant that one of them loads. */
bool elk_sched_is_constant_edge(const elk_fs_inst *a, const elk_fs_inst *b);

/* Adds the true dependencies in place of those edges. */
void elk_sched_order_constants(sched_builder *b, elk_fs_inst *const *insts, unsigned count);

#endif
