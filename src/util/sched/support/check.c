/* SPDX-License-Identifier: MIT */

#include "sched/check.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "sched/options.h"

bool
sched_check_enabled(void)
{
   return MESA_DEBUG || (sched_options_get().debug & SCHED_DEBUG_CHECK);
}

void
sched_check_fail(const char *pass, const char *rule, const char *format, ...)
{
   va_list arguments;
   va_start(arguments, format);
   flockfile(stderr);
   fprintf(stderr, "sched check failed: %s: %s\n", pass, rule);
   vfprintf(stderr, format, arguments);
   fputc('\n', stderr);
   fflush(stderr);
   va_end(arguments);
   abort();
}
