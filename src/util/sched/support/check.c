/* SPDX-License-Identifier: MIT */

#include "sched/check.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "sched/fallback.h"
#include "sched/version.h"
#include "util/hash_table.h"
#include "util/log.h"
#include "util/ralloc.h"
#include "util/u_atomic.h"

/* A collision costs only a repeated warning. */
#define REMEMBERED_WARNINGS 256

static bool
aborts(const struct sched_options *options)
{
   return (MESA_DEBUG || (options->debug & SCHED_DEBUG_CHECK)) &&
          !(options->debug & SCHED_DEBUG_FALLBACK);
}

static bool
is_on(const struct sched_options *options)
{
   if (sched_fallback_is_due() || sched_fallback_is_running())
      return false;
   return !(options->debug & SCHED_DEBUG_NOCHECK) || (options->debug & SCHED_DEBUG_CHECK);
}

bool
sched_check_is_on(void)
{
   const struct sched_options options = sched_options_get();
   return is_on(&options);
}

struct sched_check *
sched_check_begin(void *mem_ctx, enum sched_pass pass, struct sched_shader shader)
{
   const struct sched_options options = sched_options_get();
   if (!is_on(&options))
      return NULL;

   struct sched_check *check = rzalloc(mem_ctx, struct sched_check);
   check->name = sched_pass_name(pass);
   check->shader = shader;
   const enum sched_policy policy = sched_options_policy(&options, pass, &shader);
   check->strict = policy != SCHED_POLICY_STOCK;
   check->aborts = aborts(&options);

   /* The policy `illegal` needs no help to fail. */
   if ((options.debug & SCHED_DEBUG_FALLBACK) && check->strict && policy != SCHED_POLICY_ILLEGAL)
      sched_check_fail(check, "on-request", "MESA_SCHED_DEBUG has the flag fallback");
   return check;
}

/* A program may compile many variants of one shader, on several threads. */
static bool
is_first_warning(const struct sched_shader *shader)
{
   static uint32_t warned[REMEMBERED_WARNINGS];
   const uint32_t name = _mesa_hash_string(shader->hash) ^ _mesa_hash_string(shader->stage);
   const uint32_t mark = name | 1; /* never the zero of an empty slot */
   return p_atomic_xchg(&warned[name % REMEMBERED_WARNINGS], mark) != mark;
}

void
sched_check_fail(const struct sched_check *check, const char *rule, const char *format, ...)
{
   if (check->aborts) {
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

   if (is_first_warning(&check->shader)) {
      mesa_logw("mesa-sched fell back: %s: %s: shader=%s stage=%s. This shader failed its proof, "
                "so Mesa's own schedulers compile it instead. Please report that to mesa-sched "
                "(version " MESA_SCHED_VERSION "), with the files and the output of a run under "
                "MESA_SCHED_DEBUG=check MESA_SHADER_CAPTURE_PATH=DIRECTORY.",
                check->name, rule, check->shader.hash, check->shader.stage);
   }
   sched_fallback_request();
}
