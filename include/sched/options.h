/* SPDX-License-Identifier: MIT */

/* MESA_SCHED_DEBUG and MESA_SCHED_POLICY. */

#ifndef SCHED_OPTIONS_H
#define SCHED_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum sched_pass {
   SCHED_PASS_NIR,
   SCHED_PASS_QPU,
   SCHED_PASS_IR3,
   SCHED_PASS_IR3_POST,
   SCHED_PASS_GP,
   SCHED_PASS_ELK,
   SCHED_PASS_COUNT,
};

enum sched_policy {
   SCHED_POLICY_BEST,
   SCHED_POLICY_SOURCE,
   SCHED_POLICY_GOODMAN_HSU,
   SCHED_POLICY_MIN_PRESSURE,
   SCHED_POLICY_CRITICAL_PATH,
   SCHED_POLICY_NEAREST_USE,
   SCHED_POLICY_SARKAR,
   SCHED_POLICY_LIFO,
   SCHED_POLICY_RANDOM,
   /* Debug builds only: a random order of a graph that has lost some of its edges. */
   SCHED_POLICY_ILLEGAL,
   SCHED_POLICY_COUNT,
};

enum sched_debug {
   SCHED_DEBUG_TRACE = 1 << 0,
   SCHED_DEBUG_CHECK = 1 << 1,
   SCHED_DEBUG_STATS = 1 << 2,
   SCHED_DEBUG_EXPLAIN = 1 << 3,
};

struct sched_options {
   unsigned debug; /* enum sched_debug */
   enum sched_policy policy[SCHED_PASS_COUNT];
   uint64_t seed[SCHED_PASS_COUNT];
};

#define SCHED_OPTIONS_ERROR_SIZE 320

const char *sched_pass_name(enum sched_pass pass);
const char *sched_policy_name(enum sched_policy policy);

/* Either string may be NULL. On bad input, returns false with the cause in `error`. */
bool sched_options_parse(struct sched_options *options, const char *debug, const char *policy,
                         char error[SCHED_OPTIONS_ERROR_SIZE]);

/* Reads the environment each time, so tests may setenv(). A bad value ends the process: a
 * measurement under a misspelt policy would be silently wrong.
 */
struct sched_options sched_options_get(void);

/* Zero by default, and distinct for each set of switches that changes the code. */
uint64_t sched_options_cache_key(const struct sched_options *options);

#ifdef __cplusplus
}
#endif

#endif
