/* SPDX-License-Identifier: MIT */

/* All that a checker shares with the schedulers: when to run, and how to fail. */

#ifndef SCHED_CHECK_H
#define SCHED_CHECK_H

#include <stdbool.h>

#include "util/macros.h"

#ifdef __cplusplus
extern "C" {
#endif

/* True in debug builds, and under MESA_SCHED_DEBUG=check. */
bool sched_check_enabled(void);

/* Prints "sched check failed: PASS: RULE", then the detail on a line of its own, and aborts. */
NORETURN void sched_check_fail(const char *pass, const char *rule, const char *format, ...)
   PRINTFLIKE(3, 4);

#ifdef __cplusplus
}
#endif

#endif
