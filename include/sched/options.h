/* SPDX-License-Identifier: MIT */

/* The drivers' switches. docs/switches.md describes each. */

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
   /* Mesa's own scheduler. An entry point turns to it, so the engine never sees this. */
   SCHED_POLICY_STOCK,
   /* Debug builds only: a random order of a graph that has lost some of its edges. */
   SCHED_POLICY_ILLEGAL,
   SCHED_POLICY_COUNT,
};

enum sched_debug {
   SCHED_DEBUG_TRACE = 1 << 0,
   SCHED_DEBUG_CHECK = 1 << 1,
   SCHED_DEBUG_STATS = 1 << 2,
   SCHED_DEBUG_EXPLAIN = 1 << 3,
   SCHED_DEBUG_FALLBACK = 1 << 4,
   SCHED_DEBUG_NOCHECK = 1 << 5,
};

enum sched_setting {
   SCHED_SETTING_DEBUG,
   SCHED_SETTING_POLICY,
   SCHED_SETTING_SHADER_LO,
   SCHED_SETTING_SHADER_HI,
   SCHED_SETTING_BLOCK_LO,
   SCHED_SETTING_BLOCK_HI,
   SCHED_SETTING_SOFTPIPE,
   SCHED_SETTING_COUNT,
};

#define SCHED_HASH_DIGITS 64

/* Which shader a pass is working on. */
struct sched_shader {
   char hash[SCHED_HASH_DIGITS + 1]; /* of its source, in hexadecimal */
   const char *stage;
   bool internal; /* the driver made it, as for a clear or a blit */
};

struct sched_options {
   unsigned debug; /* enum sched_debug */
   enum sched_policy policy[SCHED_PASS_COUNT];
   uint64_t seed[SCHED_PASS_COUNT];

   /* Inclusive bounds on the first digits of a hash. An empty one admits every shader. */
   char shader_lo[SCHED_HASH_DIGITS + 1];
   char shader_hi[SCHED_HASH_DIGITS + 1];
   /* The blocks from `block_lo` to before `block_end`, or to the last if that is 0. */
   uint64_t block_lo;
   uint64_t block_end;

   bool softpipe;
};

#define SCHED_OPTIONS_ERROR_SIZE 320

const char *sched_pass_name(enum sched_pass pass);
const char *sched_policy_name(enum sched_policy policy);
const char *sched_setting_variable(enum sched_setting setting);

/* Gives one setting a value; NULL and blank text leave it alone. Zeroed options are the defaults.
 * On bad input, changes nothing and returns false with the cause in `error`.
 */
bool sched_options_set(struct sched_options *options, enum sched_setting setting, const char *text,
                       bool debug_build, char error[SCHED_OPTIONS_ERROR_SIZE]);

/* Takes the value of the driconf option mesa_sched_policy, which MESA_SCHED_POLICY overrides. */
void sched_options_set_application_policy(const char *text);

/* Reads the environment each time, so tests may setenv(). A bad value is reported once, and is
 * otherwise as if it were not set.
 */
struct sched_options sched_options_get(void);

/* `stock` if the shader is outside the range or has failed its proof, or if the tree has no
 * scheduler of ours for the pass.
 */
enum sched_policy sched_options_policy(const struct sched_options *options, enum sched_pass pass,
                                       const struct sched_shader *shader);

/* Whether the switches now in force give this shader to Mesa's own scheduler. */
bool sched_is_stock(enum sched_pass pass, struct sched_shader shader);

/* Zero by default, and distinct for each set of switches that changes the code or its proof. */
uint64_t sched_options_cache_key(const struct sched_options *options);

/* Folds that key into a Vulkan pipeline cache's UUID. */
void sched_options_mark_uuid(uint8_t *uuid);

#ifdef __cplusplus
}
#endif

#endif
