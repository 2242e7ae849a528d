/* SPDX-License-Identifier: MIT */

/* A file is run in up to three passes, each for several rounds of inputs:
 *
 *    plain      the program as it is, with a partner for a stage that it lacks
 *    steered    the same with its triangles moved into view, so that the fragment shader runs
 *    feedback   the stages before the rasteriser, whose outputs are captured wherever they land
 *
 * Which passes run depends on the file and the driver's features, never on what an earlier one
 * drew.
 */

#include "draw.h"

#include <stdlib.h>
#include <string.h>

/* The least that OpenGL ES 3.0 can capture at once. */
#define MAX_FEEDBACK_WORDS 64
/* Geometry and tessellation shaders make more vertices. GL drops those that do not fit. */
#define FEEDBACK_GROWTH 8

static GLint
program_property(GLuint program, GLenum property)
{
   GLint value;
   gl.GetProgramiv(program, property, &value);
   return value;
}

static GLenum
input_primitive(const struct pass *pass)
{
   if (has_stage(pass->stages, GL_TESS_EVALUATION_SHADER)) {
      if (has_stage(pass->stages, GL_TESS_CONTROL_SHADER))
         gl.PatchParameteri(GL_PATCH_VERTICES,
                            program_property(pass->program, GL_TESS_CONTROL_OUTPUT_VERTICES));
      return GL_PATCHES;
   }
   if (has_stage(pass->stages, GL_GEOMETRY_SHADER))
      return (GLenum)program_property(pass->program, GL_GEOMETRY_INPUT_TYPE);
   return GL_TRIANGLES;
}

static GLenum
output_primitive(const struct pass *pass)
{
   if (has_stage(pass->stages, GL_GEOMETRY_SHADER)) {
      const GLint type = program_property(pass->program, GL_GEOMETRY_OUTPUT_TYPE);
      return type == GL_POINTS ? GL_POINTS : type == GL_LINE_STRIP ? GL_LINES : GL_TRIANGLES;
   }
   if (!has_stage(pass->stages, GL_TESS_EVALUATION_SHADER))
      return GL_TRIANGLES;
   if (program_property(pass->program, GL_TESS_GEN_POINT_MODE))
      return GL_POINTS;
   return program_property(pass->program, GL_TESS_GEN_MODE) == GL_ISOLINES ? GL_LINES
                                                                           : GL_TRIANGLES;
}

void
begin_round(struct draw *draw, const struct pass *pass, unsigned round, int size)
{
   forget_outputs(draw);
   draw->program = pass->program;
   draw->round = round;
   if (pass->colours)
      make_framebuffer(draw, pass->colours, size);
   set_inputs(draw);
}

/* Groups lie along x alone: a shader that indexes by x would otherwise race with itself. */
void
submit_pass(const struct draw *draw, const struct pass *pass, unsigned repeats)
{
   const bool is_compute = has_stage(pass->stages, GL_COMPUTE_SHADER);
   const GLenum primitive = input_primitive(pass);
   gl.BindFramebuffer(GL_FRAMEBUFFER, draw->framebuffer);

   for (unsigned i = 0; i < repeats; i++) {
      if (is_compute)
         gl.DispatchCompute(draw->num_groups, 1, 1);
      else
         gl.DrawArrays(primitive, 0, (GLsizei)draw->num_vertices);
   }
}

static void
run_pass(struct draw *draw, const struct pass *pass)
{
   for (unsigned round = 0; round < NUM_ROUNDS && !draw->options.is_timed; round++) {
      begin_round(draw, pass, round, IMAGE_SIZE);
      remember_outputs(draw);
      submit_pass(draw, pass, 1);
      send_outputs(draw, pass->name);
   }
}

static unsigned
count_words(const struct variable *v)
{
   return (unsigned)v->length * (unsigned)value_size(v->type) / 4;
}

static void
capture(struct draw *draw, const struct pass *pass, const struct variable *const *variables,
        unsigned count)
{
   const char *names[MAX_FEEDBACK_WORDS] = {0};
   bool is_float[MAX_FEEDBACK_WORDS];
   size_t stride = 0;
   for (unsigned i = 0; i < count; i++) {
      names[i] = variables[i]->name;
      for (unsigned word = 0; word < count_words(variables[i]); word++)
         is_float[stride++] = is_single(variables[i]->type);
   }
   gl.TransformFeedbackVaryings(pass->program, (GLsizei)count, names, GL_INTERLEAVED_ATTRIBS);
   gl.LinkProgram(pass->program);
   if (!stride || !program_property(pass->program, GL_LINK_STATUS))
      return;

   const bool grows = has_stage(pass->stages, GL_GEOMETRY_SHADER) ||
                      has_stage(pass->stages, GL_TESS_EVALUATION_SHADER);
   const size_t words = stride * NUM_VERTICES * (grows ? FEEDBACK_GROWTH : 1);
   void *unwritten = memset(allocate(4 * words), UNWRITTEN_BYTE, 4 * words);

   for (unsigned round = 0; round < NUM_ROUNDS; round++) {
      begin_round(draw, pass, round, IMAGE_SIZE);
      forget_outputs(draw); /* the other passes show what these stages write to memory */

      struct output output = {
         .name = format_text("%zu words a vertex from %s on", stride, names[0]),
         .role = OUTPUT_VERTICES,
         .buffer = make_buffer(GL_TRANSFORM_FEEDBACK_BUFFER, unwritten, 4 * words),
         .size = 4 * words,
         .float_sizes = allocate(4 * words),
      };
      for (size_t i = 0; i < 4 * words; i++)
         output.float_sizes[i] = is_float[i / 4 % stride] ? sizeof(float) : 0;
      watch_output(draw, output);
      remember_outputs(draw);

      gl.BindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, output.buffer);
      gl.Enable(GL_RASTERIZER_DISCARD);
      gl.BeginTransformFeedback(output_primitive(pass));
      submit_pass(draw, pass, 1);
      gl.EndTransformFeedback();
      gl.Disable(GL_RASTERIZER_DISCARD);
      send_outputs(draw, pass->name);
   }
   free(unwritten);
}

/* Built-in outputs other than the position are often written only in part, so they are left out. */
static void
run_feedback(struct draw *draw, const struct shader_file *stages, const struct interface *varyings)
{
   static const struct interface no_colours;
   const struct pass pass = {"feedback", gl_compiler_link(draw->compiler, stages), stages,
                             &no_colours};

   const struct variable *batch[MAX_FEEDBACK_WORDS];
   unsigned count = 0, words = 0;
   for (unsigned i = 0; pass.program && i < varyings->count; i++) {
      const struct variable *v = &varyings->variables[i];
      if ((strncmp(v->name, "gl_", 3) == 0 && strcmp(v->name, "gl_Position") != 0) ||
          count_words(v) == 0 || count_words(v) > MAX_FEEDBACK_WORDS)
         continue;
      if (words + count_words(v) > MAX_FEEDBACK_WORDS) {
         capture(draw, &pass, batch, count);
         count = words = 0;
      }
      batch[count++] = v;
      words += count_words(v);
   }
   if (count)
      capture(draw, &pass, batch, count);
}

/* The listener has been told why a program is missing. */
static struct pass
link_and_run(struct draw *draw, const char *name, const struct shader_file *stages,
             const struct interface *colours)
{
   const struct pass pass = {name, gl_compiler_link(draw->compiler, stages), stages, colours};
   if (!pass.program)
      return (struct pass){0};
   run_pass(draw, &pass);
   return pass;
}

static struct interface
one_colour(void)
{
   return (struct interface){1, {{.type = find_value_type(GL_FLOAT_VEC4, ""), .length = 1}}};
}

static bool
run_graphics(struct draw *draw, struct pass timed[NUM_WORKLOADS])
{
   /* Timing refers to these later. */
   static struct shader_file whole, steered;
   static struct interface inputs, varyings, colours;

   const struct shader_file *file = draw->file;
   const bool has_vertex = has_stage(file, GL_VERTEX_SHADER);
   const bool has_fragment = has_stage(file, GL_FRAGMENT_SHADER);
   const bool has_geometry = has_stage(file, GL_GEOMETRY_SHADER);
   const bool has_evaluation = has_stage(file, GL_TESS_EVALUATION_SHADER);
   const bool has_feedback = draw->gl_version >= 300 && (has_vertex || has_geometry);

   if (!read_interface(draw, file, GL_PROGRAM_OUTPUT, has_fragment ? &colours : &varyings) ||
       (!has_vertex && !read_interface(draw, file, GL_PROGRAM_INPUT, &inputs)))
      return false;
   if ((has_evaluation || has_stage(file, GL_TESS_CONTROL_SHADER)) &&
       !(has_vertex && has_evaluation))
      give_up("tessellation is drawn only with the file's own vertex and evaluation shaders");

   whole = *file;
   if (!has_vertex)
      add_vertex_partner(&whole, &inputs);
   if (!has_fragment) {
      add_fragment_partner(&whole, &varyings);
      colours = one_colour();
   }

   const struct pass plain = link_and_run(draw, "plain", &whole, &colours);
   if (!plain.name)
      return false;
   if (has_vertex || has_geometry)
      timed[WORKLOAD_VERTEX] = plain;
   if (has_fragment)
      timed[WORKLOAD_FRAGMENT] = plain;

   /* The rest are extras, which a program at the driver's limits may have no room for. */
   draw->is_quiet = true;
   if (has_vertex && !has_geometry && !has_evaluation) {
      steered = whole;
      steer_into_view(&steered);
      const struct pass pass = link_and_run(draw, "steered", &steered, &colours);
      if (pass.name && has_fragment)
         timed[WORKLOAD_FRAGMENT] = pass;
   }
   if (has_feedback && !draw->options.is_timed) {
      const struct shader_file stages = without_stage(&whole, GL_FRAGMENT_SHADER);
      if (!has_fragment || read_interface(draw, &stages, GL_PROGRAM_OUTPUT, &varyings))
         run_feedback(draw, &stages, &varyings);
   }
   return true;
}

static bool
run_arb_programs(struct draw *draw, struct pass timed[NUM_WORKLOADS])
{
   static struct interface colours;
   colours = one_colour();
   const struct pass pass = {"plain", 0, draw->file, &colours};

   for (unsigned i = 0; i < draw->file->num_sources; i++) {
      const struct shader_source *source = &draw->file->sources[i];
      if (!gl_compiler_bind_arb(draw->compiler, source))
         return false;
      gl.Enable(source->gl_target);
      timed[source->gl_target == GL_VERTEX_PROGRAM_ARB ? WORKLOAD_VERTEX : WORKLOAD_FRAGMENT] =
         pass;
   }
   run_pass(draw, &pass);
   return true;
}

bool
run_passes(struct draw *draw, struct pass timed[NUM_WORKLOADS])
{
   draw->num_vertices = NUM_VERTICES;
   draw->num_groups = NUM_GROUPS;

   if (draw->file->sources[0].is_arb_program)
      return run_arb_programs(draw, timed);
   if (!has_stage(draw->file, GL_COMPUTE_SHADER))
      return run_graphics(draw, timed);
   timed[WORKLOAD_COMPUTE] = link_and_run(draw, "plain", draw->file, NULL);
   return timed[WORKLOAD_COMPUTE].name != NULL;
}
