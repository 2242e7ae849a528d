/* SPDX-License-Identifier: MIT */

#include "sched/options.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sched/random.h"
#include "util/macros.h"
#include "util/os_misc.h"

static const char *const pass_names[SCHED_PASS_COUNT] = {
   "nir", "qpu", "ir3", "ir3-post", "gp", "elk",
};

static const char *const policy_names[SCHED_POLICY_COUNT] = {
   "best",        "source", "goodman-hsu", "min-pressure", "critical-path",
   "nearest-use", "sarkar", "lifo",        "random",       "illegal",
};

/* In the order of enum sched_debug's bits. */
static const char *const debug_names[] = {"trace", "check", "stats", "explain"};

const char *
sched_pass_name(enum sched_pass pass)
{
   return pass_names[pass];
}

const char *
sched_policy_name(enum sched_policy policy)
{
   return policy_names[policy];
}

#define SEPARATORS ", \t\r\n"

/* The index of the `length` characters at `word` in `names`, or -1 with a message. */
static int
look_up(const char *word, size_t length, const char *const *names, unsigned count, const char *what,
        char *error)
{
   for (unsigned i = 0; i < count; i++) {
      if (strlen(names[i]) == length && !strncmp(word, names[i], length))
         return (int)i;
   }

   int used = snprintf(error, SCHED_OPTIONS_ERROR_SIZE, "%s \"%.*s\"; choose from", what,
                       (int)MIN2(length, 40), word);
   for (unsigned i = 0; i < count; i++)
      used += snprintf(error + used, SCHED_OPTIONS_ERROR_SIZE - used, " %s", names[i]);
   return -1;
}

static bool
parse_debug_flag(struct sched_options *options, const char *word, size_t length, char *error)
{
   const int flag = look_up(word, length, debug_names, ARRAY_SIZE(debug_names),
                            "MESA_SCHED_DEBUG: unknown flag", error);
   if (flag >= 0)
      options->debug |= 1u << flag;
   return flag >= 0;
}

/* [PASS=]POLICY[:SEED]. `named` holds the passes that an item has named, which no default undoes.
 */
static bool
parse_policy(struct sched_options *options, const char *word, size_t length, unsigned *named,
             char *error)
{
   const char *end = word + length;
   unsigned passes = ~*named;
   const char *equals = memchr(word, '=', length);
   if (equals) {
      const int pass = look_up(word, equals - word, pass_names, SCHED_PASS_COUNT,
                               "MESA_SCHED_POLICY: unknown pass", error);
      if (pass < 0)
         return false;
      passes = 1u << pass;
      *named |= passes;
      word = equals + 1;
   }

   const char *colon = memchr(word, ':', end - word);
   const int policy = look_up(word, (colon ? colon : end) - word, policy_names,
                              MESA_DEBUG ? SCHED_POLICY_COUNT : SCHED_POLICY_ILLEGAL,
                              "MESA_SCHED_POLICY: this build has no policy", error);
   if (policy < 0)
      return false;

   uint64_t seed = 0;
   if (colon) {
      char *stop;
      errno = 0;
      seed = strtoull(colon + 1, &stop, 10);
      if (colon[1] < '0' || colon[1] > '9' || stop != end || errno) {
         snprintf(error, SCHED_OPTIONS_ERROR_SIZE,
                  "MESA_SCHED_POLICY: the seed \"%.*s\" is not an unsigned 64-bit number",
                  (int)(end - colon - 1), colon + 1);
         return false;
      }
   }

   for (unsigned pass = 0; pass < SCHED_PASS_COUNT; pass++) {
      if (passes & (1u << pass)) {
         options->policy[pass] = (enum sched_policy)policy;
         options->seed[pass] = seed;
      }
   }
   return true;
}

/* Moves `text` to its next word, and returns that word's length. */
static size_t
next_word(const char **text)
{
   if (!*text)
      return 0;
   *text += strspn(*text, SEPARATORS);
   return strcspn(*text, SEPARATORS);
}

bool
sched_options_parse(struct sched_options *options, const char *debug, const char *policy,
                    char error[SCHED_OPTIONS_ERROR_SIZE])
{
   *options = (struct sched_options){0};
   for (size_t length; (length = next_word(&debug)); debug += length) {
      if (!parse_debug_flag(options, debug, length, error))
         return false;
   }

   unsigned named = 0;
   for (size_t length; (length = next_word(&policy)); policy += length) {
      if (!parse_policy(options, policy, length, &named, error))
         return false;
   }
   return true;
}

struct sched_options
sched_options_get(void)
{
   struct sched_options options;
   char error[SCHED_OPTIONS_ERROR_SIZE];
   if (!sched_options_parse(&options, os_get_option("MESA_SCHED_DEBUG"),
                            os_get_option("MESA_SCHED_POLICY"), error)) {
      fprintf(stderr, "%s\n", error);
      /* exit() would join Mesa's compiler threads, and this may be one of them. */
      _Exit(EXIT_FAILURE);
   }
   return options;
}

uint64_t
sched_options_cache_key(const struct sched_options *options)
{
   uint64_t key = 0;
   for (unsigned pass = 0; pass < SCHED_PASS_COUNT; pass++) {
      if (options->policy[pass] != SCHED_POLICY_BEST || options->seed[pass]) {
         key = sched_random(key, pass * SCHED_POLICY_COUNT + options->policy[pass]);
         key = sched_random(key, options->seed[pass]);
      }
   }
   return key;
}
