/* SPDX-License-Identifier: MIT */

/* Proves that the GP's node order is one its back end can take, and that the binary which comes out
 * of that back end computes the input graph. docs/checker-mali-intel.md lists the rules.
 */

#ifndef GPIR_CHECK_H
#define GPIR_CHECK_H

#ifdef __cplusplus
extern "C" {
#endif

struct gpir_compiler;
struct gpir_snapshot;
struct sched_check;

struct gpir_fault {
   const char *rule; /* NULL when all is well */
   char detail[128];
};

/* In this order: before the ordering pass, after it, and after code generation. The snapshot is a
 * ralloc child of the compiler.
 */
struct gpir_snapshot *gpir_snapshot_take(struct gpir_compiler *comp);
struct gpir_fault gpir_snapshot_compare_order(struct gpir_snapshot *snapshot);
struct gpir_fault gpir_snapshot_compare_binary(struct gpir_snapshot *snapshot);

/* The hooks that sched/check.h describes, at the same three points. The back end asserts on a bad
 * order, so that cannot wait for the end.
 */
struct sched_check *gpir_check_begin(struct gpir_compiler *comp);
void gpir_check_order(struct sched_check *check);
void gpir_check_end(struct sched_check *check);

#ifdef __cplusplus
}
#endif

#endif
