/* SPDX-License-Identifier: MIT */

/* elk's scheduling before register allocation.
 *
 * The allocator asks for an order in each of four modes until one can be allocated. Each mode
 * hides as much latency as it can under a limit on pressure, and each limit is lower than the last.
 */

#ifndef ELK_SCHED_BLOCK_H
#define ELK_SCHED_BLOCK_H

#include "elk_fs.h"
#include "sched/nir_shader.h"
#include "sched/solve.h"

struct elk_sched_block {
   elk_fs_inst **insts; /* by node */
   sched_graph *graph;  /* NULL if the block has only one order */
   sched_lowest lowest; /* each mode takes this search up where the last left it */
};

/* One block's row of the liveness that elk's scheduler computes. */
struct elk_sched_liveness {
   const BITSET_WORD *vgrf_in;
   const BITSET_WORD *vgrf_out;
   const BITSET_WORD *payload_out;
   unsigned entry_pressure;
};

/* graph.cpp */

/* Whether elk's edge between the two is only there because `load` writes a constant's register. */
bool elk_sched_is_constant_edge(const elk_fs_inst *reader, const elk_fs_inst *load);

/* Adds the true dependencies in place of those edges. */
void elk_sched_order_constants(sched_builder *b, elk_fs_inst *const *insts, unsigned count);

/* Describes the registers of the `count` nodes that the builder holds. */
void elk_sched_add_values(sched_builder *b, const elk_fs_visitor *v, elk_fs_inst *const *insts,
                          unsigned count, const elk_sched_liveness &liveness);

/* machine.cpp */

uint32_t elk_sched_node_flags(const elk_fs_visitor *v, const elk_fs_inst *inst);

/* The cycles until the result is ready. `table_latency` is what elk's scheduler would take. */
unsigned elk_sched_latency(const elk_fs_inst *inst, unsigned table_latency);

/* False only if no allocation of the present order exists, so that trying would waste time. */
bool elk_sched_may_allocate(const elk_fs_visitor *v);

/* The same for any order: false if too much is live across a branch. */
bool elk_sched_some_order_may_allocate(const elk_fs_visitor *v);

/* commit.cpp */

void elk_sched_commit(elk_bblock_t *bblock, const elk_sched_block *block, const uint32_t *order);

/* print.cpp */

void elk_sched_print(FILE *out, const elk_fs_visitor *v, const elk_fs_inst *inst);

/* plan.cpp */

/* Reorders every block. `blocks` is indexed by block number. */
void elk_sched_run(sched_run *run, elk_fs_visitor *v, elk_sched_block *blocks,
                   instruction_scheduler_mode mode);

/* For the statistics: what the mode does under the policy in force. */
const char *elk_sched_mode_name(const elk_fs_visitor *v, instruction_scheduler_mode mode,
                                const char *stock_name);

#endif
