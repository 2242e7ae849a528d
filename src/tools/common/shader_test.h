/* SPDX-License-Identifier: MIT */

/* The parts of a .shader_test file that decide what gets compiled. */

#ifndef TOOLS_SHADER_TEST_H
#define TOOLS_SHADER_TEST_H

#include <stdbool.h>
#include <stddef.h>

#define SHADER_FILE_MAX_SOURCES    64
#define SHADER_FILE_MAX_EXTENSIONS 64
#define SHADER_FILE_MAX_BINDINGS   64

struct shader_source {
   const char *stage; /* "vertex", "tessellation control", ... */
   unsigned gl_target;
   bool is_arb_program;
   const char *text;
   unsigned first_line; /* 0 if the file does not hold the text */
};

struct attribute_binding {
   const char *name;
   unsigned location;
};

/* Every string points into `text` or `passthrough`, or is static. Versions are 100 * major +
 * two-digit minor. */
struct shader_file {
   char *text;
   char passthrough[128];

   bool is_es;
   bool is_separable;
   bool is_language_unstated;
   unsigned glsl_version;

   unsigned num_sources, num_extensions, num_bindings;
   struct shader_source sources[SHADER_FILE_MAX_SOURCES];
   const char *extensions[SHADER_FILE_MAX_EXTENSIONS];
   struct attribute_binding bindings[SHADER_FILE_MAX_BINDINGS];

   char error[256];
};

/* On failure `error` names the cause. Call shader_file_finish() either way. */
bool shader_file_load(struct shader_file *file, const char *path);
void shader_file_finish(struct shader_file *file);

/* Reads the first "MAJOR.MINOR" in the text, or returns 0. */
unsigned shader_parse_version(const char *text);

#endif
