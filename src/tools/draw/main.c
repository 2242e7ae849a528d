/* SPDX-License-Identifier: MIT */

/* Runs one .shader_test file on seeded inputs, for `mesa-sched verify`.
 *
 * It answers on stdout with one record a line, and sends the driver's own output to stderr:
 *
 *    renderer TEXT, version TEXT
 *    skipped WHY, failed WHY, refused WHY, undrawn WHY     each ends the run
 *    pass NAME
 *    message TEXT                                          from the driver's compiler
 *    output ROLE WRITTEN ELEMENT WIDTH CHANNELS HEX NAME   the width of a buffer is 0
 *    workload NAME PASS                                    what can be timed
 *    drawn CLOCK
 *
 * It then takes requests from stdin, so that two processes can take turns on the GPU:
 *
 *    WORKLOAD SIZE REPEATS      is answered by "seconds N"
 */

#include "draw.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define MAX_TIMED_SIZE 2048

static const char *const workload_names[NUM_WORKLOADS] = {"vertex", "fragment", "compute"};

static FILE *records;

static _Noreturn void
die(const char *problem)
{
   fprintf(stderr, "mesa-sched-draw: %s\n", problem);
   exit(2);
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

static void
send_event(void *data, enum compile_event event, const char *text)
{
   const struct draw *draw = data;
   if (event == COMPILE_MESSAGE || !draw->is_quiet)
      send_record("%s %s", compile_event_names[event], text);
}

/* After a GL error an input is unset or a draw is lost, so what follows would prove nothing. */
static void GLAPIENTRY
hear_driver(GLenum source, GLenum type, GLuint id, GLenum severity, GLsizei length,
            const GLchar *message, const void *data)
{
   (void)type, (void)id, (void)severity, (void)length;
   const struct draw *draw = data;
   if (source == GL_DEBUG_SOURCE_SHADER_COMPILER)
      send_record("%s %s", compile_event_names[COMPILE_MESSAGE], message);
   else if (draw->framebuffer || draw->program)
      give_up("%s", message);
}

static void
describe_context(struct draw *draw)
{
   const char *version = (const char *)gl.GetString(GL_VERSION);
   send_record("version %s", version);
   draw->gl_version = shader_parse_version(version);
   draw->has_storage =
      draw->file->is_es
         ? draw->gl_version >= 310
         : gl_compiler_has_extension(draw->compiler, "GL_ARB_shader_storage_buffer_object");

   gl.DebugMessageControl(GL_DEBUG_SOURCE_API, GL_DEBUG_TYPE_ERROR, GL_DONT_CARE, 0, NULL, GL_TRUE);
   gl.DebugMessageCallback(hear_driver, draw);
}

static void
serve_timing(struct draw *draw, const struct pass timed[NUM_WORKLOADS])
{
   for (int i = 0; i < NUM_WORKLOADS; i++) {
      if (timed[i].name)
         send_record("workload %s %s", workload_names[i], timed[i].name);
   }
   send_record("drawn %s", has_timer_query(draw) ? "timer query" : "finished batch");

   int prepared = -1, prepared_size = 0, size;
   unsigned repeats;
   for (char name[16]; scanf("%15s %d %u", name, &size, &repeats) == 3;) {
      int workload = 0;
      while (workload < NUM_WORKLOADS && strcmp(name, workload_names[workload]) != 0)
         workload++;
      if (workload == NUM_WORKLOADS || !timed[workload].name || size < 1 || size > MAX_TIMED_SIZE)
         die("the file has no such workload");

      if (workload != prepared || size != prepared_size)
         prepare_timing(draw, &timed[workload], (enum workload)workload, size);
      prepared = workload;
      prepared_size = size;
      send_record("seconds %.9f", time_batch(draw, &timed[workload], repeats));
   }
}

int
main(int argc, char **argv)
{
   static struct shader_file file;
   static struct draw draw = {.file = &file};

   char *end = NULL;
   draw.is_flat = argc == 4 && strcmp(argv[3], "--no-mipmaps") == 0;
   if (argc == 3 + draw.is_flat)
      draw.seed = strtoull(argv[2], &end, 10);
   if (!end || *end)
      die("usage: mesa-sched-draw FILE SEED [--no-mipmaps]");

   /* An endless shader must not outlive the command that is there to stop it. */
   prctl(PR_SET_PDEATHSIG, SIGKILL);

   records = fdopen(dup(STDOUT_FILENO), "w");
   if (!records || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
      die("cannot write to stdout");

   /* A variable that is read before it is written would hold whatever its register did, which
    * depends on the schedule. A partner stage cannot ask how a varying is interpolated.
    */
   setenv("glsl_zero_init", "true", 1);
   setenv("allow_glsl_cross_stage_interpolation_mismatch", "true", 1);
   const char *problem = gl_driver_open(false);
   if (problem)
      die(problem);
   draw.compiler = gl_compiler_create(send_event, &draw);
   if (!draw.compiler)
      die("the driver gives no OpenGL context");
   send_record("renderer %s", gl_compiler_renderer(draw.compiler));

   struct pass timed[NUM_WORKLOADS] = {0};
   if (!shader_file_load(&file, argv[1])) {
      send_event(&draw, COMPILE_REFUSED, file.error);
   } else if (gl_compiler_select(draw.compiler, &file)) {
      describe_context(&draw);
      if (run_passes(&draw, timed))
         serve_timing(&draw, timed);
   }
   return 0;
}
