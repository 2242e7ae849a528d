/* SPDX-License-Identifier: MIT */

/* The graph as it was before ordering. The back end later rewrites and frees nodes, so all that the
 * rules need is copied, and nodes refer to each other by gpir_node::index.
 */

#ifndef GPIR_CHECK_SNAPSHOT_H
#define GPIR_CHECK_SNAPSHOT_H

#include "util/u_dynarray.h"

#include "ir/gp/gpir.h"

#include "gpir_check.h"

#define NONE (-1)

#define GP_VARYING_COUNT (4 * 16)

/* All that decides what a node computes. It has no padding, so memcmp compares two. */
struct operation {
   int op;
   int operands[3]; /* node indices, or NONE */
   int negated;     /* a bit for each operand, then RESULT_NEGATED */
   int location;    /* a virtual register, or 4 * vector + component */
   int target;      /* a branch's block */
};

#define RESULT_NEGATED (1 << 3)

struct node_record {
   gpir_node *node; /* NULL for an index that is not in use */
   struct operation was;
   int block;
   int old_position, new_position; /* counted through the whole program */
};

struct edge_record {
   int pred, succ;
};

struct block_record {
   gpir_block *block;
   int first, end; /* its positions */
   int successors[2];
};

struct gpir_snapshot {
   gpir_compiler *comp;
   struct gpir_fault fault;

   struct node_record *nodes;
   int index_count;
   int *old_order, *new_order; /* node indices by position */
   struct util_dynarray edges; /* those of one successor are together */

   struct block_record *blocks;
   int block_count;
   struct hash_table *by_block;
};

/* Notes the fault and returns false. */
bool gpir_check_reject(struct gpir_snapshot *s, const char *rule, const char *format, ...)
   PRINTFLIKE(3, 4);

#endif
