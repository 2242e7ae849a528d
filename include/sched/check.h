/* SPDX-License-Identifier: MIT */

/* All that a checker shares with the schedulers: when to run, and how to fail.
 *
 * Each back end's check/hook file offers Mesa's compiler the same pair, round a pass:
 *
 *    struct sched_check *check = BE_check_begin(...);
 *    ...
 *    BE_check_end(check);
 *
 * Both do nothing unless checking is on. The second aborts on a fault, and frees the check.
 */

#ifndef SCHED_CHECK_H
#define SCHED_CHECK_H

#include <stdbool.h>

#include "sched/options.h"
#include "util/macros.h"

#ifdef __cplusplus
extern "C" {
#endif

struct sched_check {
   const char *name; /* the pass's, unless the hook changes it */
   struct sched_shader shader;
   /* The order is ours, and so is held to some rules that Mesa's own schedulers do not keep. */
   bool strict;

   /* The hook's own. */
   void *ir;
   void *snapshot;
};

/* A ralloc child of `mem_ctx`, or NULL when checking is off. It is on in debug builds, and under
 * MESA_SCHED_DEBUG=check.
 */
struct sched_check *sched_check_begin(void *mem_ctx, enum sched_pass pass,
                                      struct sched_shader shader);

/* Prints these lines, and aborts:
 *
 *    sched check failed: PASS: RULE
 *    DETAIL
 *    sched check shader: shader=HASH stage=STAGE
 */
NORETURN void sched_check_fail(const struct sched_check *check, const char *rule,
                               const char *format, ...) PRINTFLIKE(3, 4);

#ifdef __cplusplus
}
#endif

#endif
