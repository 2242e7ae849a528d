/* SPDX-License-Identifier: MIT */

/* The switches in force in this process: driconf's policy, and over it the environment. */

#include "sched/options.h"

#include <string.h>

#include "sched/fallback.h"
#include "sched/random.h"
#include "util/log.h"
#include "util/macros.h"
#include "util/os_misc.h"
#include "util/sched/configure/sched_config.h"
#include "util/u_atomic.h"
#include "util/u_call_once.h"

static const bool has_scheduler[SCHED_PASS_COUNT] = {
   [SCHED_PASS_NIR] = SCHED_HAVE_NIR_SCHEDULER, [SCHED_PASS_QPU] = SCHED_HAVE_QPU_SCHEDULER,
   [SCHED_PASS_IR3] = SCHED_HAVE_IR3_SCHEDULER, [SCHED_PASS_IR3_POST] = SCHED_HAVE_IR3_SCHEDULER,
   [SCHED_PASS_GP] = SCHED_HAVE_GP_SCHEDULER,   [SCHED_PASS_ELK] = SCHED_HAVE_ELK_SCHEDULER,
};

/* What driconf asked for. It is fixed at its first use: an open shader cache has it in its key, and
 * the passes over one shader must agree.
 */
static struct sched_options application;
static util_once_flag application_is_fixed = UTIL_ONCE_FLAG_INIT;

static void
fix_application(const void *options)
{
   if (options)
      application = *(const struct sched_options *)options;
}

static void
warn_once(uint32_t *warned, const char *setting, const char *fault)
{
   if (!p_atomic_read(warned) && !p_atomic_cmpxchg(warned, 0, 1))
      mesa_logw("mesa-sched ignores %s: %s", setting, fault);
}

void
sched_options_set_application_policy(const char *text)
{
   static uint32_t warned;
   const char *name = "the driconf option mesa_sched_policy";
   struct sched_options asked = {0};
   char error[SCHED_OPTIONS_ERROR_SIZE];

   if (!sched_options_set(&asked, SCHED_SETTING_POLICY, text, MESA_DEBUG, error)) {
      warn_once(&warned, name, error);
   } else if (sched_options_cache_key(&asked)) {
      util_call_once_data(&application_is_fixed, fix_application, &asked);
      if (sched_options_cache_key(&asked) != sched_options_cache_key(&application))
         warn_once(&warned, name, "this process already runs with another value");
   }
}

struct sched_options
sched_options_get(void)
{
   static uint32_t warned[SCHED_SETTING_COUNT];
   util_call_once_data(&application_is_fixed, fix_application, NULL);
   struct sched_options options = application;

   for (enum sched_setting setting = 0; setting < SCHED_SETTING_COUNT; setting++) {
      const char *variable = sched_setting_variable(setting);
      char error[SCHED_OPTIONS_ERROR_SIZE];
      if (!sched_options_set(&options, setting, os_get_option(variable), MESA_DEBUG, error))
         warn_once(&warned[setting], variable, error);
   }
   return options;
}

enum sched_policy
sched_options_policy(const struct sched_options *options, enum sched_pass pass,
                     const struct sched_shader *shader)
{
   const bool in_range =
      strncmp(shader->hash, options->shader_lo, strlen(options->shader_lo)) >= 0 &&
      strncmp(shader->hash, options->shader_hi, strlen(options->shader_hi)) <= 0;
   const bool ours = in_range && has_scheduler[pass] && !sched_fallback_is_running();
   return ours ? options->policy[pass] : SCHED_POLICY_STOCK;
}

bool
sched_is_stock(enum sched_pass pass, struct sched_shader shader)
{
   const struct sched_options options = sched_options_get();
   return sched_options_policy(&options, pass, &shader) == SCHED_POLICY_STOCK;
}

/* A field at its default of zero leaves the key alone. */
static void
fold(uint64_t *key, unsigned *field, uint64_t value)
{
   ++*field;
   if (value)
      *key = sched_random(sched_random(*key, *field), value);
}

uint64_t
sched_options_cache_key(const struct sched_options *options)
{
   uint64_t key = 0;
   unsigned field = 0;
   for (unsigned pass = 0; pass < SCHED_PASS_COUNT; pass++) {
      fold(&key, &field, options->policy[pass]);
      fold(&key, &field, options->seed[pass]);
   }
   for (unsigned digit = 0; digit < SCHED_HASH_DIGITS; digit++) {
      fold(&key, &field, options->shader_lo[digit]);
      fold(&key, &field, options->shader_hi[digit]);
   }
   fold(&key, &field, options->block_lo);
   fold(&key, &field, options->block_end);
   fold(&key, &field, options->softpipe);
   fold(&key, &field, options->debug & (SCHED_DEBUG_FALLBACK | SCHED_DEBUG_NOCHECK));
   return key;
}

void
sched_options_mark_uuid(uint8_t *uuid)
{
   const struct sched_options options = sched_options_get();
   const uint64_t key = sched_options_cache_key(&options);
   for (unsigned byte = 0; byte < sizeof(key); byte++)
      uuid[byte] ^= (uint8_t)(key >> 8 * byte);
}
