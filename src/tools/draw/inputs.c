/* SPDX-License-Identifier: MIT */

/* Gives a seeded value to every attribute and uniform that a program reads. It asks with OpenGL ES
 * 2.0's queries, which are all that a Mali-400 has.
 */

#include "draw.h"

#include <stdlib.h>
#include <string.h>

#define NUM_LIGHTS              8
#define NUM_TEXTURE_COORDINATES 8
#define NUM_ARB_ATTRIBUTES      16
#define NUM_ARB_PARAMETERS      96
#define NUM_ARB_TEXTURE_UNITS   8

static void
write_corner(unsigned vertex, float out[2])
{
   static const unsigned corners[6][2] = {{0, 0}, {1, 0}, {0, 1}, {0, 1}, {1, 0}, {1, 1}};
   const unsigned cell = vertex % NUM_VERTICES / 6;
   out[0] = 2.0f * (float)(cell % GRID_SIZE + corners[vertex % 6][0]) / GRID_SIZE - 1;
   out[1] = 2.0f * (float)((unsigned)(cell / GRID_SIZE) + corners[vertex % 6][1]) / GRID_SIZE - 1;
}

/* Leaves the attribute's values in the bound array buffer, `length` of them for each vertex. */
static void
bind_vertex_data(const struct draw *draw, const char *name, const struct value_type *type,
                 int length)
{
   const size_t count = (size_t)draw->num_vertices * (size_t)length;
   uint8_t *data = allocate(count * value_size(type));
   struct stream stream = stream_for(draw, name);
   const bool is_grid = strcmp(name, CORNER_ATTRIBUTE) == 0;

   for (size_t i = 0; i < count; i++) {
      if (is_grid)
         write_corner((unsigned)i, (float *)(data + i * value_size(type)));
      else
         next_attribute(&stream, &type->shape, data + i * value_size(type));
   }
   make_buffer(GL_ARRAY_BUFFER, data, count * value_size(type));
   free(data);
}

static void
set_attribute(const struct draw *draw, const char *name, const struct value_type *type, int length,
              GLuint location)
{
   bind_vertex_data(draw, name, type, length);

   const GLsizei stride = (GLsizei)value_size(type) * length;
   const GLint rows = (GLint)type->shape.rows;
   for (unsigned column = 0; column < type->shape.columns * (unsigned)length;
        column++, location++) {
      const void *offset = (const void *)((size_t)column * type->shape.rows * type->shape.bytes);
      if (is_single(type))
         gl.VertexAttribPointer(location, rows, GL_FLOAT, GL_FALSE, stride, offset);
      else if (type->shape.scalar == SCALAR_FLOAT)
         gl.VertexAttribLPointer(location, rows, GL_DOUBLE, stride, offset);
      else
         gl.VertexAttribIPointer(location, rows,
                                 type->shape.scalar == SCALAR_INT ? GL_INT : GL_UNSIGNED_INT,
                                 stride, offset);
      gl.EnableVertexAttribArray(location);
   }
}

static void
set_attributes(const struct draw *draw)
{
   GLint count;
   gl.GetProgramiv(draw->program, GL_ACTIVE_ATTRIBUTES, &count);
   for (GLint i = 0; i < count; i++) {
      char name[MAX_NAME_LENGTH];
      GLint length;
      GLenum type;
      gl.GetActiveAttrib(draw->program, (GLuint)i, sizeof(name), NULL, &length, &type, name);

      const GLint location = gl.GetAttribLocation(draw->program, name);
      if (location >= 0)
         set_attribute(draw, name, find_value_type(type, name), length, (GLuint)location);
   }
}

static void
set_value_uniform(const struct draw *draw, const char *name, const struct value_type *type,
                  GLint location)
{
   union {
      GLfloat singles[16];
      GLdouble wides[16];
      GLint integers[16];
      GLuint naturals[16];
   } value;
   struct stream stream = stream_for(draw, name);
   next_uniform(&stream, &type->shape, &value);

   /* clang-format off */
#define FOR_VECTORS(suffix) \
   (__typeof__(gl.Uniform1##suffix)[]){ \
      gl.Uniform1##suffix, gl.Uniform2##suffix, gl.Uniform3##suffix, gl.Uniform4##suffix, \
   }[type->shape.rows - 1]
#define FOR_MATRICES(suffix) \
   (__typeof__(gl.UniformMatrix2##suffix)[3][3]){ \
      {gl.UniformMatrix2##suffix, gl.UniformMatrix2x3##suffix, gl.UniformMatrix2x4##suffix}, \
      {gl.UniformMatrix3x2##suffix, gl.UniformMatrix3##suffix, gl.UniformMatrix3x4##suffix}, \
      {gl.UniformMatrix4x2##suffix, gl.UniformMatrix4x3##suffix, gl.UniformMatrix4##suffix}, \
   }[type->shape.columns - 2][type->shape.rows - 2]
   /* clang-format on */

   const bool is_double = type->shape.bytes == sizeof(double);
   if (type->shape.columns > 1 && is_double)
      FOR_MATRICES(dv)(location, 1, GL_FALSE, value.wides);
   else if (type->shape.columns > 1)
      FOR_MATRICES(fv)(location, 1, GL_FALSE, value.singles);
   else if (is_double)
      FOR_VECTORS(dv)(location, 1, value.wides);
   else if (type->shape.scalar == SCALAR_FLOAT)
      FOR_VECTORS(fv)(location, 1, value.singles);
   else if (type->shape.scalar == SCALAR_UINT)
      FOR_VECTORS(uiv)(location, 1, value.naturals);
   else
      FOR_VECTORS(iv)(location, 1, value.integers);
}

static void
set_uniforms(struct draw *draw)
{
   GLint count;
   gl.GetProgramiv(draw->program, GL_ACTIVE_UNIFORMS, &count);
   for (GLint i = 0; i < count; i++) {
      char name[MAX_NAME_LENGTH];
      GLsizei end;
      GLint length;
      GLenum type;
      gl.GetActiveUniform(draw->program, (GLuint)i, sizeof(name), &end, &length, &type, name);

      /* Members of blocks, atomic counters and built-in state have no location. */
      if (gl.GetUniformLocation(draw->program, name) < 0)
         continue;

      const int stem = end - (int)strlen("[0]");
      for (int at = 0; at < length; at++) {
         char *element = at ? format_text("%.*s[%d]", stem, name, at) : format_text("%s", name);
         const GLint location = gl.GetUniformLocation(draw->program, element);
         if (!set_texture_uniform(draw, element, type, location))
            set_value_uniform(draw, element, find_value_type(type, element), location);
         free(element);
      }
   }
}

static void
set_conventional_attributes(const struct draw *draw)
{
   const struct value_type *vec4 = find_value_type(GL_FLOAT_VEC4, "");
   const GLsizei stride = (GLsizei)value_size(vec4);

   bind_vertex_data(draw, "gl_Vertex", vec4, 1);
   gl.VertexPointer(4, GL_FLOAT, stride, NULL);
   bind_vertex_data(draw, "gl_Normal", vec4, 1);
   gl.NormalPointer(GL_FLOAT, stride, NULL);
   bind_vertex_data(draw, "gl_Color", vec4, 1);
   gl.ColorPointer(4, GL_FLOAT, stride, NULL);
   bind_vertex_data(draw, "gl_SecondaryColor", vec4, 1);
   gl.SecondaryColorPointer(3, GL_FLOAT, stride, NULL);
   bind_vertex_data(draw, "gl_FogCoord", vec4, 1);
   gl.FogCoordPointer(GL_FLOAT, stride, NULL);

   static const GLenum arrays[] = {GL_VERTEX_ARRAY, GL_NORMAL_ARRAY, GL_COLOR_ARRAY,
                                   GL_SECONDARY_COLOR_ARRAY, GL_FOG_COORD_ARRAY};
   for (size_t i = 0; i < COUNT(arrays); i++)
      gl.EnableClientState(arrays[i]);

   bind_vertex_data(draw, "gl_MultiTexCoord", vec4, NUM_TEXTURE_COORDINATES);
   for (size_t i = 0; i < NUM_TEXTURE_COORDINATES; i++) {
      gl.ClientActiveTexture(GL_TEXTURE0 + (GLenum)i);
      gl.TexCoordPointer(4, GL_FLOAT, stride * NUM_TEXTURE_COORDINATES,
                         (const void *)(i * value_size(vec4)));
      gl.EnableClientState(GL_TEXTURE_COORD_ARRAY);
   }
}

static const GLfloat *
next_floats(struct stream *stream, GLenum gl_type, GLfloat out[16])
{
   next_uniform(stream, &find_value_type(gl_type, "")->shape, out);
   return out;
}

static void
set_fixed_function_state(const struct draw *draw)
{
   struct stream stream = stream_for(draw, "gl_");
   GLfloat value[16];

   for (GLenum i = 0; i < 2 + NUM_TEXTURE_COORDINATES; i++) {
      gl.ActiveTexture(GL_TEXTURE0 + i % NUM_TEXTURE_COORDINATES);
      gl.MatrixMode(i == 0 ? GL_MODELVIEW : i == 1 ? GL_PROJECTION : GL_TEXTURE);
      gl.LoadMatrixf(next_floats(&stream, GL_FLOAT_MAT4, value));
   }

   static const GLenum colours[] = {GL_AMBIENT, GL_DIFFUSE, GL_SPECULAR};
   for (GLenum light = GL_LIGHT0; light < GL_LIGHT0 + NUM_LIGHTS; light++) {
      gl.Lightfv(light, GL_POSITION, next_floats(&stream, GL_FLOAT_VEC4, value));
      for (size_t i = 0; i < COUNT(colours); i++)
         gl.Lightfv(light, colours[i], next_floats(&stream, GL_FLOAT_VEC4, value));
   }
   for (size_t i = 0; i < COUNT(colours); i++)
      gl.Materialfv(GL_FRONT_AND_BACK, colours[i], next_floats(&stream, GL_FLOAT_VEC4, value));
   gl.Fogfv(GL_FOG_COLOR, next_floats(&stream, GL_FLOAT_VEC4, value));
}

/* An ARB program cannot be asked what it reads, so it is given everything. */
static void
set_arb_inputs(struct draw *draw)
{
   struct stream stream = stream_for(draw, "program");
   GLfloat value[16];

   for (unsigned i = 0; i < draw->file->num_sources; i++) {
      const GLenum target = draw->file->sources[i].gl_target;
      for (GLuint at = 0; at < NUM_ARB_PARAMETERS; at++) {
         gl.ProgramEnvParameter4fvARB(target, at, next_floats(&stream, GL_FLOAT_VEC4, value));
         gl.ProgramLocalParameter4fvARB(target, at, next_floats(&stream, GL_FLOAT_VEC4, value));
      }
   }
   set_attribute(draw, "vertex.attrib", find_value_type(GL_FLOAT_VEC4, ""), NUM_ARB_ATTRIBUTES, 0);

   static const GLenum samplers[] = {GL_SAMPLER_1D, GL_SAMPLER_2D, GL_SAMPLER_3D, GL_SAMPLER_CUBE,
                                     GL_SAMPLER_2D_RECT};
   for (int unit = 0; unit < NUM_ARB_TEXTURE_UNITS; unit++) {
      char *name = format_text("texture[%d]", unit);
      for (size_t i = 0; i < COUNT(samplers); i++) {
         draw->num_texture_units = unit;
         set_texture_uniform(draw, name, samplers[i], -1);
      }
      free(name);
   }
}

void
set_inputs(struct draw *draw)
{
   GLuint vertex_array;
   gl.GenVertexArrays(1, &vertex_array);
   gl.BindVertexArray(vertex_array);
   draw->num_texture_units = draw->num_image_units = 0;

   if (!draw->file->is_es && !gl_compiler_is_core(draw->compiler)) {
      set_conventional_attributes(draw);
      set_fixed_function_state(draw);
   }

   if (!draw->program) {
      set_arb_inputs(draw);
      return;
   }
   gl.UseProgram(draw->program);
   set_attributes(draw);
   set_uniforms(draw);
   set_blocks(draw);
}
