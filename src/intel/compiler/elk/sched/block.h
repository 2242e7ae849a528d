/* SPDX-License-Identifier: MIT */

/* elk's scheduling of scalar code.
 *
 * The allocator asks for an order in each of four modes until one can be allocated. Each mode
 * hides as much latency as it can under a limit on pressure, and each limit is lower than the last.
 * A last mode, after allocation, works round the waits that sharing registers and spilling added.
 */

#ifndef ELK_SCHED_BLOCK_H
#define ELK_SCHED_BLOCK_H

#include <vector>

#include "elk_fs.h"
#include "sched/nir_shader.h"
#include "sched/solve.h"

/* An instruction waits for a cell, and then keeps the next from it for `hold` cycles. */
struct elk_sched_use {
   uint32_t cell, hold;
};

struct elk_sched_step {
   uint32_t unit;  /* its first use, which is of its unit; they end where the next step's begin */
   uint32_t issue; /* cycles in the front end */
};

struct elk_sched_block {
   struct elk_sched_program *program;
   std::vector<elk_fs_inst *> insts;  /* by node */
   std::vector<elk_sched_step> steps; /* by node, and one more */
   std::vector<elk_sched_use> uses;
   std::vector<uint32_t> cells;   /* the program's number for each cell that the block uses */
   std::vector<uint32_t> awaited; /* the messages whose results are first read inside a loop */

   sched_graph *graph;  /* NULL if the block has only one order */
   sched_lowest lowest; /* each mode takes this search up where the last left it */
};

struct elk_sched_program {
   DECLARE_RALLOC_CXX_OPERATORS(elk_sched_program)

   std::vector<elk_sched_block> blocks;
   std::vector<uint32_t> first_cell; /* by VGRF, and one more */
   std::vector<uint32_t> local_cell; /* by cell: its number in the last block to use it */

   /* The scoreboard on entry to the block in hand. */
   std::vector<uint32_t> free_at;
   uint32_t now;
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

#define ELK_SCHED_UNITS 16

/* In cycles. Each latency counts from the end of `issue`. */
struct elk_sched_timing {
   unsigned unit;
   int issue, busy;
   int payload, result, accumulator, flag;
};

/* elk_ir_performance.cpp defines this, beside its tables. */
elk_sched_timing elk_sched_timing_of(const elk_fs_visitor *v, const elk_fs_inst *inst);

/* Fills in a new program, all but the graphs. */
void elk_sched_describe(const elk_fs_visitor *v, elk_sched_program *program);

/* The cycles from one node's issue until another can use its registers, or any if SCHED_NONE. */
unsigned elk_sched_latency(const elk_sched_block *block, uint32_t before, uint32_t after);

sched_machine elk_sched_machine(elk_sched_block *block);

/* Takes the program's scoreboard to the end of the block. A NULL order is the input's. */
void elk_sched_pass_through(elk_sched_block *block, const uint32_t *order);

/* allocation.cpp */

/* The registers live just after each instruction. They all interfere with each other. */
std::vector<int> elk_sched_pressure_after(const elk_fs_visitor *v);

/* False only if no allocation of the present order exists, so that trying would waste time. */
bool elk_sched_may_allocate(const elk_fs_visitor *v);

/* The same for any order: false if too much is live across a branch. */
bool elk_sched_some_order_may_allocate(const elk_fs_visitor *v);

/* commit.cpp */

void elk_sched_commit(elk_bblock_t *bblock, const elk_sched_block *block, const uint32_t *order);

/* print.cpp */

void elk_sched_print(FILE *out, const elk_fs_visitor *v, const elk_fs_inst *inst);

/* plan.cpp */

/* Whether Mesa's scheduler has this shader: by the switches, or because it is for gen8, which no
 * test of ours measures.
 */
bool elk_sched_is_stock(const elk_fs_visitor *v);

/* Begins a run, and returns whether it is ours. */
bool elk_sched_begin(sched_run *run, const elk_fs_visitor *v);

/* Reorders every block. */
void elk_sched_run(sched_run *run, elk_fs_visitor *v, elk_sched_program *program,
                   instruction_scheduler_mode mode);

/* For the statistics: what the mode does under the policy in force. */
const char *elk_sched_mode_name(const elk_fs_visitor *v, instruction_scheduler_mode mode,
                                const char *stock_name);

#endif
