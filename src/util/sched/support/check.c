/* SPDX-License-Identifier: MIT */

#include "sched/check.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/ralloc.h"

struct sched_check *
sched_check_begin(void *mem_ctx, enum sched_pass pass, struct sched_shader shader)
{
   const struct sched_options options = sched_options_get();
   if (!MESA_DEBUG && !(options.debug & SCHED_DEBUG_CHECK))
      return NULL;

   struct sched_check *check = rzalloc(mem_ctx, struct sched_check);
   check->name = sched_pass_name(pass);
   check->shader = shader;
   check->strict = sched_options_policy(&options, pass, &shader) != SCHED_POLICY_STOCK;
   return check;
}

void
sched_check_fail(const struct sched_check *check, const char *rule, const char *format, ...)
{
   va_list arguments;
   va_start(arguments, format);
   flockfile(stderr);
   fprintf(stderr, "sched check failed: %s: %s\n", check->name, rule);
   vfprintf(stderr, format, arguments);
   fprintf(stderr, "\nsched check shader: shader=%s stage=%s\n", check->shader.hash,
           check->shader.stage);
   fflush(stderr);
   va_end(arguments);
   abort();
}
