/* SPDX-License-Identifier: MIT */

/* Fills uniform and storage blocks member by member, since random bytes would be absurd floats and
 * endless loops.
 */

#include "draw.h"

#include <stdlib.h>
#include <string.h>

/* In the order in which GL is asked for them. */
struct member {
   GLint gl_type, offset, length, array_stride, matrix_stride, is_row_major;
   GLint outer_length, outer_stride; /* of a storage block's array of structures or of arrays */
};

static void
fill_member(const struct draw *draw, struct block *block, const char *name,
            const struct member *member)
{
   const struct shape *shape = &find_value_type((GLenum)member->gl_type, name)->shape;
   const size_t stride = (size_t)member->matrix_stride;
   const bool by_rows = member->is_row_major && shape->columns > 1;
   char *own_name = format_text("%s %d", name, member->offset);
   struct stream stream = stream_for(draw, own_name);
   free(own_name);

   for (GLint outer = 0; outer < member->outer_length; outer++) {
      for (GLint i = 0; i < member->length; i++) {
         const GLint at = member->offset + outer * member->outer_stride + i * member->array_stride;
         fill_value(block, &stream, shape, (size_t)at, by_rows ? shape->bytes : stride,
                    by_rows ? stride : shape->bytes);
      }
   }
}

static void
set_uniform_block(const struct draw *draw, GLuint index)
{
   char name[MAX_NAME_LENGTH];
   GLint size, count;
   gl.GetActiveUniformBlockName(draw->program, index, sizeof(name), NULL, name);
   gl.GetActiveUniformBlockiv(draw->program, index, GL_UNIFORM_BLOCK_DATA_SIZE, &size);
   gl.GetActiveUniformBlockiv(draw->program, index, GL_UNIFORM_BLOCK_ACTIVE_UNIFORMS, &count);
   GLint *uniforms = allocate((size_t)count * sizeof(*uniforms));
   gl.GetActiveUniformBlockiv(draw->program, index, GL_UNIFORM_BLOCK_ACTIVE_UNIFORM_INDICES,
                              uniforms);

   struct block block = make_block((size_t)size);
   for (GLint i = 0; i < count; i++) {
      static const GLenum properties[] = {GL_UNIFORM_TYPE,          GL_UNIFORM_OFFSET,
                                          GL_UNIFORM_SIZE,          GL_UNIFORM_ARRAY_STRIDE,
                                          GL_UNIFORM_MATRIX_STRIDE, GL_UNIFORM_IS_ROW_MAJOR};
      GLint answers[COUNT(properties)];
      for (size_t p = 0; p < COUNT(properties); p++)
         gl.GetActiveUniformsiv(draw->program, 1, (GLuint *)&uniforms[i], properties[p],
                                &answers[p]);

      struct member member = {.outer_length = 1};
      memcpy(&member, answers, sizeof(answers));
      fill_member(draw, &block, name, &member);
   }

   gl.UniformBlockBinding(draw->program, index, index);
   gl.BindBufferBase(GL_UNIFORM_BUFFER, index,
                     make_buffer(GL_UNIFORM_BUFFER, block.data, block.size));
   free(block.data);
   free(block.float_sizes);
   free(uniforms);
}

static GLint
resource_property(const struct draw *draw, GLenum kind, GLuint index, GLenum property)
{
   GLint value;
   gl.GetProgramResourceiv(draw->program, kind, index, 1, &property, 1, NULL, &value);
   return value;
}

static struct member
read_storage_member(const struct draw *draw, GLuint index)
{
   static const GLenum properties[] = {
      GL_TYPE,          GL_OFFSET,       GL_ARRAY_SIZE,           GL_ARRAY_STRIDE,
      GL_MATRIX_STRIDE, GL_IS_ROW_MAJOR, GL_TOP_LEVEL_ARRAY_SIZE, GL_TOP_LEVEL_ARRAY_STRIDE};
   GLint answers[COUNT(properties)];
   gl.GetProgramResourceiv(draw->program, GL_BUFFER_VARIABLE, index, COUNT(properties), properties,
                           COUNT(properties), NULL, answers);
   struct member member;
   memcpy(&member, answers, sizeof(member));

   /* Mesa describes an array of plain values as its own outer array too. */
   char name[MAX_NAME_LENGTH];
   gl.GetProgramResourceName(draw->program, GL_BUFFER_VARIABLE, index, sizeof(name), NULL, name);
   const char *subscript = strchr(name, '[');
   if (!subscript || strcmp(subscript, "[0]") == 0)
      member.outer_length = 1;

   member.length = member.length ? member.length : UNSIZED_LENGTH;
   member.outer_length = member.outer_length ? member.outer_length : UNSIZED_LENGTH;
   return member;
}

static void
bind_writable(struct draw *draw, GLenum target, GLuint binding, const char *name,
              struct block block)
{
   const GLuint buffer = make_buffer(target, block.data, block.size);
   gl.BindBufferBase(target, binding, buffer);
   watch_output(draw, (struct output){.name = format_text("buffer %s", name),
                                      .role = OUTPUT_MEMORY,
                                      .buffer = buffer,
                                      .size = block.size,
                                      .float_sizes = block.float_sizes});
   free(block.data);
}

static void
set_storage_block(struct draw *draw, GLuint index)
{
   const GLenum kind = GL_SHADER_STORAGE_BLOCK, members_property = GL_ACTIVE_VARIABLES;
   const GLint count = resource_property(draw, kind, index, GL_NUM_ACTIVE_VARIABLES);
   GLint *variables = allocate((size_t)count * sizeof(*variables));
   gl.GetProgramResourceiv(draw->program, kind, index, 1, &members_property, count, NULL,
                           variables);

   /* GL's size allows for one element of an unsized array. */
   struct member *members = allocate((size_t)count * sizeof(*members));
   GLint unsized_stride = 0;
   for (GLint i = 0; i < count; i++) {
      members[i] = read_storage_member(draw, (GLuint)variables[i]);
      if (members[i].outer_length == UNSIZED_LENGTH)
         unsized_stride = members[i].outer_stride;
      else if (members[i].length == UNSIZED_LENGTH)
         unsized_stride = members[i].array_stride;
   }

   char name[MAX_NAME_LENGTH];
   gl.GetProgramResourceName(draw->program, kind, index, sizeof(name), NULL, name);
   struct block block =
      make_block((size_t)resource_property(draw, kind, index, GL_BUFFER_DATA_SIZE) +
                 (size_t)unsized_stride * (UNSIZED_LENGTH - 1));
   for (GLint i = 0; i < count; i++)
      fill_member(draw, &block, name, &members[i]);

   /* OpenGL ES fixes the binding in the shader. */
   if (!draw->file->is_es)
      gl.ShaderStorageBlockBinding(draw->program, index, index);
   bind_writable(draw, GL_SHADER_STORAGE_BUFFER,
                 (GLuint)resource_property(draw, kind, index, GL_BUFFER_BINDING), name, block);
   free(members);
   free(variables);
}

static void
set_counter_buffer(struct draw *draw, GLuint index)
{
   const GLenum kind = GL_ATOMIC_COUNTER_BUFFER;
   const GLint size = resource_property(draw, kind, index, GL_BUFFER_DATA_SIZE);
   const GLint binding = resource_property(draw, kind, index, GL_BUFFER_BINDING);
   char *name = format_text("of counters %d", binding);

   struct block block = make_block((size_t)size);
   fill_member(
      draw, &block, name,
      &(struct member){
         .gl_type = GL_UNSIGNED_INT, .length = size / 4, .array_stride = 4, .outer_length = 1});
   bind_writable(draw, kind, (GLuint)binding, name, block);
   free(name);
}

void
set_blocks(struct draw *draw)
{
   GLint count = 0;
   if (draw->file->is_es
          ? draw->gl_version >= 300
          : gl_compiler_has_extension(draw->compiler, "GL_ARB_uniform_buffer_object"))
      gl.GetProgramiv(draw->program, GL_ACTIVE_UNIFORM_BLOCKS, &count);
   for (GLint i = 0; i < count; i++)
      set_uniform_block(draw, (GLuint)i);

   if (!draw->has_storage)
      return;

   gl.GetProgramInterfaceiv(draw->program, GL_SHADER_STORAGE_BLOCK, GL_ACTIVE_RESOURCES, &count);
   for (GLint i = 0; i < count; i++)
      set_storage_block(draw, (GLuint)i);

   gl.GetProgramInterfaceiv(draw->program, GL_ATOMIC_COUNTER_BUFFER, GL_ACTIVE_RESOURCES, &count);
   for (GLint i = 0; i < count; i++)
      set_counter_buffer(draw, (GLuint)i);
}
