/* SPDX-License-Identifier: MIT */

/* The grammar of the switches. It needs only the C library, because the command builds it into
 * src/tools/settings/ to refuse what a driver would ignore.
 */

#include "sched/options.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const pass_names[] = {"nir", "qpu", "ir3", "ir3-post", "gp", "elk", NULL};
static_assert(sizeof(pass_names) / sizeof(*pass_names) == SCHED_PASS_COUNT + 1,
              "each pass needs a name");

static const char *const policy_names[] = {
   "best",   "source", "goodman-hsu", "min-pressure", "critical-path", "nearest-use",
   "sarkar", "lifo",   "random",      "stock",        "illegal",       NULL,
};

/* In the order of enum sched_debug's bits. */
static const char *const debug_names[] = {
   "trace", "check", "stats", "explain", "fallback", "nocheck", NULL,
};

/* Mesa's own spellings, false and true in turn. */
static const char *const boolean_names[] = {
   "false", "true", "0", "1", "no", "yes", "n", "y", "f", "t", NULL,
};

static const char *const variables[SCHED_SETTING_COUNT] = {
   [SCHED_SETTING_DEBUG] = "MESA_SCHED_DEBUG",
   [SCHED_SETTING_POLICY] = "MESA_SCHED_POLICY",
   [SCHED_SETTING_SHADER_LO] = "MESA_SCHED_SHADER_BISECT_LO",
   [SCHED_SETTING_SHADER_HI] = "MESA_SCHED_SHADER_BISECT_HI",
   [SCHED_SETTING_BLOCK_LO] = "MESA_SCHED_BLOCK_BISECT_LO",
   [SCHED_SETTING_BLOCK_HI] = "MESA_SCHED_BLOCK_BISECT_HI",
   [SCHED_SETTING_SOFTPIPE] = "MESA_SCHED_SOFTPIPE",
};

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

const char *
sched_setting_variable(enum sched_setting setting)
{
   return variables[setting];
}

#define SEPARATORS ", \t\r\n"
/* The most of a bad word that a message repeats. */
#define QUOTED_LENGTH 80

struct word {
   const char *start;
   const char *end;
};

static size_t
length_of(struct word word)
{
   return word.end - word.start;
}

/* Returns the length of the message. */
static int
complain(char *error, const char *before, struct word word, const char *after)
{
   const int length = length_of(word) < QUOTED_LENGTH ? (int)length_of(word) : QUOTED_LENGTH;
   return snprintf(error, SCHED_OPTIONS_ERROR_SIZE, "%s\"%.*s\"%s", before, length, word.start,
                   after);
}

/* The index of the word among the names that come before `stop`, or -1 with a message. */
static int
look_up(struct word word, const char *const *names, const char *stop, const char *what, char *error)
{
   for (int i = 0; names[i] != stop; i++) {
      if (strlen(names[i]) == length_of(word) &&
          !strncasecmp(word.start, names[i], length_of(word)))
         return i;
   }

   int used = complain(error, what, word, "; choose from");
   for (int i = 0; names[i] != stop; i++)
      used += snprintf(error + used, SCHED_OPTIONS_ERROR_SIZE - used, " %s", names[i]);
   return -1;
}

static bool
parse_number(struct word word, const char *what, uint64_t *number, char *error)
{
   char *stop;
   errno = 0;
   *number = strtoull(word.start, &stop, 10);
   if (isdigit((unsigned char)*word.start) && stop == word.end && !errno)
      return true;
   complain(error, what, word, " is not an unsigned 64-bit number");
   return false;
}

static bool
parse_hash(struct word word, char *hash, char *error)
{
   if (length_of(word) > SCHED_HASH_DIGITS ||
       strspn(word.start, "0123456789abcdefABCDEF") != length_of(word)) {
      complain(error, "the hash ", word, " is not 1 to 64 hexadecimal digits");
      return false;
   }

   while (word.start != word.end)
      *hash++ = (char)tolower((unsigned char)*word.start++);
   *hash = '\0';
   return true;
}

static bool
parse_debug_flag(struct word word, unsigned *flags, char *error)
{
   const int flag = look_up(word, debug_names, NULL, "unknown flag ", error);
   if (flag >= 0)
      *flags |= 1u << flag;
   return flag >= 0;
}

static bool
parse_boolean(struct word word, bool *value, char *error)
{
   const int index = look_up(word, boolean_names, NULL, "unknown value ", error);
   *value = index % 2 == 1;
   return index >= 0;
}

struct parser {
   struct sched_options options;
   bool debug_build;
   /* The passes that an item has named, which no item for all passes undoes. */
   unsigned named;
   char *error;
};

/* [PASS=]POLICY[:SEED] */
static bool
parse_policy(struct parser *p, struct word word)
{
   unsigned passes = ~p->named;
   const char *equals = memchr(word.start, '=', length_of(word));
   if (equals) {
      const int pass =
         look_up((struct word){word.start, equals}, pass_names, NULL, "unknown pass ", p->error);
      if (pass < 0)
         return false;
      passes = 1u << pass;
      p->named |= passes;
      word.start = equals + 1;
   }

   const char *colon = memchr(word.start, ':', length_of(word));
   const int policy = look_up((struct word){word.start, colon ? colon : word.end}, policy_names,
                              p->debug_build ? NULL : policy_names[SCHED_POLICY_ILLEGAL],
                              "this build has no policy ", p->error);
   uint64_t seed = 0;
   if (policy < 0 ||
       (colon && !parse_number((struct word){colon + 1, word.end}, "the seed ", &seed, p->error)))
      return false;

   for (unsigned pass = 0; pass < SCHED_PASS_COUNT; pass++) {
      if (passes & (1u << pass)) {
         p->options.policy[pass] = (enum sched_policy)policy;
         p->options.seed[pass] = seed;
      }
   }
   return true;
}

static bool
parse_word(struct parser *p, enum sched_setting setting, struct word word)
{
   struct sched_options *options = &p->options;
   switch (setting) {
   case SCHED_SETTING_DEBUG:
      return parse_debug_flag(word, &options->debug, p->error);
   case SCHED_SETTING_POLICY:
      return parse_policy(p, word);
   case SCHED_SETTING_SHADER_LO:
      return parse_hash(word, options->shader_lo, p->error);
   case SCHED_SETTING_SHADER_HI:
      return parse_hash(word, options->shader_hi, p->error);
   case SCHED_SETTING_BLOCK_LO:
      return parse_number(word, "the block ", &options->block_lo, p->error);
   case SCHED_SETTING_BLOCK_HI:
      if (!parse_number(word, "the block ", &options->block_end, p->error))
         return false;
      options->block_end++; /* The largest number wraps to 0, which means the same. */
      return true;
   default:
      return parse_boolean(word, &options->softpipe, p->error);
   }
}

static struct word
first_word(const char *text)
{
   text += strspn(text, SEPARATORS);
   return (struct word){text, text + strcspn(text, SEPARATORS)};
}

bool
sched_options_set(struct sched_options *options, enum sched_setting setting, const char *text,
                  bool debug_build, char error[SCHED_OPTIONS_ERROR_SIZE])
{
   if (!text || !length_of(first_word(text)))
      return true;

   struct parser p = {.options = *options, .debug_build = debug_build, .error = error};
   struct word word = first_word(text);
   if (setting == SCHED_SETTING_POLICY) {
      /* A list replaces the whole of an earlier one. */
      memset(p.options.policy, 0, sizeof(p.options.policy));
      memset(p.options.seed, 0, sizeof(p.options.seed));
   } else if (setting != SCHED_SETTING_DEBUG && length_of(first_word(word.end))) {
      complain(error, "", (struct word){text, strchr(text, '\0')}, " is more than one value");
      return false;
   }

   for (; length_of(word); word = first_word(word.end)) {
      if (!parse_word(&p, setting, word))
         return false;
   }
   *options = p.options;
   return true;
}
