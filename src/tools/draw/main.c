/* SPDX-License-Identifier: MIT */

/* Runs one .shader_test file on seeded inputs, for `mesa-sched verify`: see common/records.h. */

#include "draw.h"

#include <stdlib.h>
#include <string.h>

struct timing {
   struct draw *draw;
   struct pass passes[NUM_WORKLOADS];
   const struct pass *prepared;
   GLuint query; /* 0 if the driver has no timer */
};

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
prepare_timing(void *data, enum workload workload, int size)
{
   struct timing *timing = data;
   struct draw *draw = timing->draw;
   const struct pass *pass = timing->prepared = &timing->passes[workload];

   draw->num_vertices = workload == WORKLOAD_VERTEX ? count_timed_vertices(size) : NUM_VERTICES;
   if (workload == WORKLOAD_COMPUTE) {
      GLint local[3];
      gl.GetProgramiv(pass->program, GL_COMPUTE_WORK_GROUP_SIZE, local);
      draw->num_groups = count_timed_groups(size, (unsigned)(local[0] * local[1] * local[2]));
   }
   begin_round(draw, pass, TIMED_ROUND, workload == WORKLOAD_VERTEX ? 1 : size);
}

static double
run_batch(void *data, unsigned repeats)
{
   const struct timing *timing = data;
   GLuint64 nanoseconds = 0;
   if (timing->query)
      gl.BeginQuery(GL_TIME_ELAPSED, timing->query);
   submit_pass(timing->draw, timing->prepared, repeats);
   if (timing->query)
      gl.EndQuery(GL_TIME_ELAPSED);
   gl.Finish();
   if (timing->query)
      gl.GetQueryObjectui64v(timing->query, GL_QUERY_RESULT, &nanoseconds);
   return (double)nanoseconds * 1e-9;
}

static void
offer_timing(struct timing *timing)
{
   const struct draw *draw = timing->draw;
   const char *renderer = gl_compiler_renderer(draw->compiler);
   struct timer timer = {
      .is_software = strstr(renderer, "softpipe") || strstr(renderer, "llvmpipe"),
      .data = timing,
      .prepare = prepare_timing,
      .run = run_batch,
      .has_own_clock = gl_compiler_has_extension(
         draw->compiler, draw->file->is_es ? "GL_EXT_disjoint_timer_query" : "GL_ARB_timer_query"),
   };
   if (timer.has_own_clock)
      gl.GenQueries(1, &timing->query);
   for (int i = 0; i < NUM_WORKLOADS; i++)
      timer.has[i] = timing->passes[i].name != NULL;
   serve_timing(&timer);
}

int
main(int argc, char **argv)
{
   static struct shader_file file;
   static struct draw draw = {.file = &file};
   draw.options = open_records(argc, argv);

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

   struct timing timing = {.draw = &draw};
   if (!shader_file_load(&file, draw.options.path)) {
      send_event(&draw, COMPILE_REFUSED, file.error);
   } else if (gl_compiler_select(draw.compiler, &file)) {
      describe_context(&draw);
      if (run_passes(&draw, timing.passes))
         offer_timing(&timing);
   }
   return 0;
}
