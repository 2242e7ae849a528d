/* SPDX-License-Identifier: MIT */

#include "records.h"

#include <err.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define MAX_TIMED_SIZE 2048

static const char *const workload_names[NUM_WORKLOADS] = {"vertex", "fragment", "compute"};
static const char *const role_names[] = {
   [OUTPUT_PIXELS] = "pixels",
   [OUTPUT_VERTICES] = "vertices",
   [OUTPUT_MEMORY] = "memory",
};

static FILE *records;

void
die(const char *problem)
{
   errx(2, "%s", problem);
}

struct options
open_records(int argc, char **argv)
{
   static const char usage[] = "the arguments are FILE SEED [--no-mipmaps] [--time] [--tame]";
   if (argc < 3)
      die(usage);

   char *end;
   struct options options = {.path = argv[1], .seed = strtoull(argv[2], &end, 10)};
   for (int i = 3; i < argc; i++) {
      options.is_flat |= strcmp(argv[i], "--no-mipmaps") == 0;
      options.is_timed |= strcmp(argv[i], "--time") == 0;
      options.is_tame |= strcmp(argv[i], "--tame") == 0;
   }
   if (*end || argc != 3 + options.is_flat + options.is_timed + options.is_tame)
      die(usage);

   /* An endless shader must not outlive the command that is there to stop it. */
   prctl(PR_SET_PDEATHSIG, SIGKILL);

   records = fdopen(dup(STDOUT_FILENO), "w");
   if (!records || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
      die("cannot write to stdout");
   return options;
}

void *
allocate(size_t size)
{
   void *memory = calloc(1, size ? size : 1);
   if (!memory)
      die("out of memory");
   return memory;
}

__attribute__((format(printf, 1, 0))) static char *
format_list(const char *format, va_list args)
{
   char *text;
   if (vasprintf(&text, format, args) < 0)
      die("out of memory");
   return text;
}

char *
format_text(const char *format, ...)
{
   va_list args;
   va_start(args, format);
   char *text = format_list(format, args);
   va_end(args);
   return text;
}

void
send_record(const char *format, ...)
{
   va_list args;
   va_start(args, format);
   char *text = format_list(format, args);
   va_end(args);

   fprintf(records, "%.*s\n", (int)strcspn(text, "\n"), text);
   fflush(records);
   free(text);
}

void
give_up(const char *format, ...)
{
   va_list args;
   va_start(args, format);
   send_record("undrawn %s", format_list(format, args));
   va_end(args);
   _Exit(0); /* this may be inside a call to the driver */
}

/* Most buffers are large and only read, so memory that has not changed is sent without its bytes.
 */
void
send_output(const struct output_label *label, struct output_format format, const void *before,
            const void *after, size_t size)
{
   const bool is_written = memcmp(before, after, size) != 0;
   const size_t sent = is_written || label->role != OUTPUT_MEMORY ? size : 0;
   fprintf(records, "output %s %d %s %u %u %zu %s, round %u, %s\n", role_names[label->role],
           is_written, format.element, format.width, format.channels, sent, label->pass,
           label->round, label->name);
   fwrite(after, 1, sent, records);
}

/* Floats and integers are compared in different ways, so a buffer is sent once for each kind, with
 * zeros for the bytes of the others.
 */
void
send_buffer(const struct output_label *label, const uint8_t *float_sizes, const uint8_t *before,
            const uint8_t *after, size_t size)
{
   static const struct {
      uint8_t float_size;
      const char *element, *name;
   } kinds[] = {{4, "float32", "floats"}, {2, "float16", "halves"}, {0, "uint32", "integers"}};

   const bool is_written = memcmp(before, after, size) != 0;
   for (size_t k = 0; k < COUNT(kinds); k++) {
      if (float_sizes ? !memchr(float_sizes, kinds[k].float_size, size) : kinds[k].float_size != 0)
         continue;

      uint8_t *old = allocate(size), *new = allocate(size);
      for (size_t i = 0; (is_written || label->role != OUTPUT_MEMORY) && i < size; i++) {
         if (!float_sizes || float_sizes[i] == kinds[k].float_size) {
            old[i] = before[i];
            new[i] = after[i];
         }
      }
      char *name = format_text("%s, %s", label->name, kinds[k].name);
      send_output(&(struct output_label){label->pass, name, label->round, label->role},
                  (struct output_format){kinds[k].element, 0, 1}, old, new, size);
      free(name);
      free(old);
      free(new);
   }
}

/* A software renderer works in this process, whose CPU time other processes disturb least. */
static double
time_batch(const struct timer *timer, unsigned repeats)
{
   const clockid_t clock = timer->is_software ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC;
   struct timespec start, end;
   clock_gettime(clock, &start);
   const double seconds = timer->run(timer->data, repeats);
   clock_gettime(clock, &end);

   if (timer->has_own_clock && !timer->is_software)
      return seconds;
   return (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) * 1e-9;
}

void
serve_timing(const struct timer *timer)
{
   for (int i = 0; i < NUM_WORKLOADS; i++) {
      if (timer->has[i])
         send_record("workload %s", workload_names[i]);
   }
   send_record("drawn %s", timer->is_software     ? "CPU time"
                           : timer->has_own_clock ? "timer query"
                                                  : "finished batch");

   int prepared = -1, prepared_size = 0, size;
   unsigned repeats;
   for (char name[16]; scanf("%15s %d %u", name, &size, &repeats) == 3;) {
      int workload = 0;
      while (workload < NUM_WORKLOADS && strcmp(name, workload_names[workload]) != 0)
         workload++;
      if (workload == NUM_WORKLOADS || !timer->has[workload] || size < 1 || size > MAX_TIMED_SIZE)
         die("the file has no such workload");

      /* The first draw compiles the shaders. */
      if (workload != prepared || size != prepared_size) {
         timer->prepare(timer->data, (enum workload)workload, size);
         timer->run(timer->data, 1);
      }
      prepared = workload;
      prepared_size = size;
      send_record("seconds %.9f", time_batch(timer, repeats));
   }
}
