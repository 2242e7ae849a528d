/* SPDX-License-Identifier: MIT */

/* How a runner talks to the command, which adds the limits and survives crashes.
 *
 * It reads NUL-terminated paths from stdin and answers with records, "\x1eKIND TEXT\n", each
 * written at once so that it keeps its place among the driver's own output. KIND is "ready" at the
 * start. Each file's last record is "done", with the CPU seconds that it took.
 */

#ifndef TOOLS_SERVE_H
#define TOOLS_SERVE_H

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define RECORD_MARK "\x1e"
#ifndef RECORD_STREAM
#define RECORD_STREAM stdout
#endif

static inline double
cpu_seconds(clockid_t clock)
{
   struct timespec now;
   clock_gettime(clock, &now);
   return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Only the first line: the errors after a compiler's first mostly follow from it. */
static inline int
line_length(const char *text)
{
   return (int)strcspn(text, "\n");
}

__attribute__((format(printf, 2, 3))) static inline void
send_record(const char *kind, const char *format, ...)
{
   char *text;
   va_list args;
   va_start(args, format);
   if (vasprintf(&text, format, args) < 0)
      errx(2, "out of memory");
   va_end(args);

   fprintf(RECORD_STREAM, RECORD_MARK "%s %.*s\n", kind, line_length(text), text);
   fflush(RECORD_STREAM);
   free(text);
}

/* Before anything is printed. */
static inline void
buffer_by_line(void)
{
   /* Some of Mesa's dumps go to stdout and some to stderr. */
   setvbuf(stdout, NULL, _IOLBF, 0);
   /* Mesa's dumps print a word at a time, and each write wakes the reader. */
   setvbuf(stderr, NULL, _IOLBF, 0);
}

/* `compile` returns the CPU seconds to count. */
static inline void
serve_paths(const char *gpu, double (*compile)(void *data, const char *path), void *data)
{
   send_record("ready", "%s", gpu);

   char *path = NULL;
   size_t capacity = 0;
   while (getdelim(&path, &capacity, '\0', stdin) > 0)
      send_record("done", "%.6f", compile(data, path));
   free(path);
}

#endif
