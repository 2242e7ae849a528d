/* SPDX-License-Identifier: MIT */

/* All that a checker shares with the schedulers: when to run, and how to fail.
 *
 * Each back end's check/hook file offers Mesa's compiler the same pair, round a pass:
 *
 *    struct sched_check *check = BE_check_begin(...);
 *    ...
 *    BE_check_end(check);
 *
 * Both do nothing while checking is off. The second reports a fault, and frees the check.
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
   /* In debug builds and under MESA_SCHED_DEBUG=check, a fault ends the process. */
   bool aborts;

   /* The hook's own. */
   void *ir;
   void *snapshot;
};

/* It is off under MESA_SCHED_DEBUG=nocheck, and from a compile's first fault to its end. */
bool sched_check_is_on(void);

/* A ralloc child of `mem_ctx`, or NULL when checking is off. */
struct sched_check *sched_check_begin(void *mem_ctx, enum sched_pass pass,
                                      struct sched_shader shader);

/* Warns, asks for the fallback of sched/fallback.h, and returns. A check that aborts prints these
 * lines instead:
 *
 *    sched check failed: PASS: RULE
 *    DETAIL
 *    sched check shader: shader=HASH stage=STAGE
 */
void sched_check_fail(const struct sched_check *check, const char *rule, const char *format, ...)
   PRINTFLIKE(3, 4);

#ifdef __cplusplus
}
#endif

#endif
