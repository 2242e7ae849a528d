/* SPDX-License-Identifier: MIT */

/* What `mesa-sched compare -- PROGRAM` puts between a program and Mesa. Each module poses as a
 * driver to the system's loader, so it sees every call, however the program found the function.
 *
 * It writes in the directory MESA_CAPTURE_DIR. NAME is a hash of a program's shaders.
 *
 *    NAME.shader_test, NAME.vert.spv, ...  the shaders
 *    NAME.draws                            a uint64_t: the draws and dispatches that used them
 *    PID.busy                              a uint64_t: the second of CLOCK_MONOTONIC at which the
 *                                          driver was entered, or 0 while it is not
 *    PID.log                               the process's stderr, with the runners' records
 *
 * The record "done NAME STATE" follows the output of each call that compiled something. STATE is a
 * hash of what may have chosen the variant. A "done" alone follows the driver's own shaders.
 */

#ifndef TOOLS_CAPTURE_H
#define TOOLS_CAPTURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RECORD_STREAM stderr
#include "../common/serve.h"

#define EXPORT     __attribute__((visibility("default")))
#define HASH_START UINT64_C(0xcbf29ce484222325)
#define NAME_SIZE  16

/* Takes over stderr, loads the real driver, and returns that symbol of it. */
void *capture_driver_symbol(const char *library, const char *symbol);

/* Around each call that may compile, so that one thread's output does not mix with another's. */
void capture_enter(void);
void capture_leave(void);

/* The caller frees it. */
__attribute__((format(printf, 1, 2))) char *capture_path(const char *format, ...);

/* It is in a mapped file, and so outlasts a program that is killed. Call it after entering. */
_Atomic uint64_t *capture_draws(const char *name);

/* Also under the name that it had in an extension. */
bool capture_is_function(const char *asked, const char *name);

uint64_t capture_hash(uint64_t hash, const void *data, size_t size);
void capture_name(char name[NAME_SIZE], uint64_t hash);
void *capture_allocated(void *pointer);

#endif
