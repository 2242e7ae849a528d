/* SPDX-License-Identifier: MIT */

/* The shader before it is scheduled, as a graph of formulas. Copies, splits, collects and unindexed
 * accesses to arrays are gone: an operand names the formula that computed it.
 */

#ifndef IR3_CHECK_SOURCE_H
#define IR3_CHECK_SOURCE_H

#include "operation.h"

#define NO_BLOCK (~0u)

/* On an operand: the reader takes it from neighbouring threads too, even inactive ones. */
#define FOR_NEIGHBOURS SYMBOL_FLAG

enum record_kind {
   RECORD_COPY,
   RECORD_PURE,       /* a function of one thread's operands: it may run anywhere, or often */
   RECORD_CONVERGENT, /* the same, but it depends on which threads are active */
   RECORD_PINNED,     /* it must run once, in its block, and in order with others */
   RECORD_PHI,        /* its operands are whole results, one for each predecessor */
   RECORD_BRANCH,
};

struct record {
   struct formula formula;
   enum record_kind kind;
   struct ir3_instruction *instr;
   unsigned block;
   unsigned first_result, result_count;
   unsigned barrier_class, barrier_conflict;
   unsigned loop;   /* the header of the last loop with whose trips it varies, or 0 */
   bool is_uniform; /* the source has it in a shared register */
};

struct source_block {
   const struct ir3_block *block;
   unsigned first_record, end_record;
   unsigned successors[2];
   /* In ir3_source.edges: the predecessors, then those that only the wave comes from. */
   unsigned first_edge, predecessor_count, edge_count;
   /* If threads wait here for others to leave a loop, its header. Otherwise NO_BLOCK. */
   unsigned divergent_loop;
};

struct ir3_source {
   struct util_dynarray records; /* an instruction's tag is its index here, and never 0 */
   struct util_dynarray symbols;
   struct util_dynarray edges; /* unsigned */
   struct source_block *blocks;
   unsigned block_count;
   struct hash_table *block_index;
   unsigned push_constants; /* the record of that macro, or 0 */
   unsigned private_size;   /* spill slots start above the shader's own private memory */
   symbol (*immediates)[2]; /* as in struct constants */
   const char *defect;      /* why the source has no meaning, or NULL */
};

static inline struct record *
record_at(const struct ir3_source *source, unsigned index)
{
   return util_dynarray_element(&source->records, struct record, index);
}

static inline unsigned
record_count(const struct ir3_source *source)
{
   return util_dynarray_num_elements(&source->records, struct record);
}

/* The subgroup macros become code with branches of its own, and these formulas describe that code.
 *
 * A guarded write: `branch` skips one `write`. Its operands are the branch's condition if it has
 * one, what is written, and what the register held.
 */
static inline struct operation
guarded_write(opc_t branch, opc_t write)
{
   return (struct operation){.opc = OPC_READ_COND_MACRO, .options = {branch, write}};
}

/* A scan: threads, or clusters of them, take turns to replace a shared register. Its operands are
 * the first value and a thread's replacement. Its results are what a thread finds, and the last
 * value.
 */
static inline struct operation
scan_in_turns(bool by_clusters)
{
   return (struct operation){.opc = OPC_SCAN_MACRO, .options = {by_clusters}};
}

#endif
