/* SPDX-License-Identifier: MIT */

/* Compiles .shader_test files with whichever driver EGL finds. */

#ifndef TOOLS_GL_H
#define TOOLS_GL_H

#include "shader_test.h"

enum compile_event {
   COMPILE_MESSAGE, /* a message from the driver's compiler, such as its statistics */
   COMPILE_LINKED,  /* the text is a stage that GL accepted */
   COMPILE_SKIPPED, /* the text says what the driver lacks */
   COMPILE_FAILED,  /* the text is the error */
   COMPILE_REFUSED, /* the text says why the file cannot be read */
};

extern const char *const compile_event_names[];

typedef void (*compile_listener)(void *data, enum compile_event event, const char *text);

/* Once a process, before any thread starts. Returns NULL, or what went wrong. Most drivers compile
 * at the first draw, unless they are asked to guess its state when they link.
 */
const char *gl_driver_open(bool compile_at_link_time);

/* One thread's GL contexts. Returns NULL if the driver gives none. */
struct gl_compiler *gl_compiler_create(compile_listener listener, void *data);
void gl_compiler_destroy(struct gl_compiler *compiler);

const char *gl_compiler_renderer(const struct gl_compiler *compiler);
void gl_compiler_compile(struct gl_compiler *compiler, const struct shader_file *file);

/* The steps of that, for a caller that keeps the programs. Each tells the listener why it failed.
 * The first makes current a context that can compile the file; the others return a GL name, or 0.
 */
bool gl_compiler_select(struct gl_compiler *compiler, const struct shader_file *file);
unsigned gl_compiler_link(const struct gl_compiler *compiler, const struct shader_file *file);
unsigned gl_compiler_bind_arb(const struct gl_compiler *compiler,
                              const struct shader_source *source);

/* About the current context. */
bool gl_compiler_is_core(const struct gl_compiler *compiler);
bool gl_compiler_has_extension(const struct gl_compiler *compiler, const char *name);

#endif
