/* SPDX-License-Identifier: MIT */

/* GL's types, buffers and attachments, which the other files share. */

#include "draw.h"

/* clang-format off */
#define VECTORS(BASE, scalar, bytes, base, prefix) \
   {GL_##BASE, base, {scalar, bytes, 1, 1}}, \
   {GL_##BASE##_VEC2, prefix "vec2", {scalar, bytes, 1, 2}}, \
   {GL_##BASE##_VEC3, prefix "vec3", {scalar, bytes, 1, 3}}, \
   {GL_##BASE##_VEC4, prefix "vec4", {scalar, bytes, 1, 4}}
#define SQUARE(BASE, bytes, prefix, n) \
   {GL_##BASE##_MAT##n, prefix "mat" #n, {SCALAR_FLOAT, bytes, n, n}}
#define OBLONG(BASE, bytes, prefix, c, r) \
   {GL_##BASE##_MAT##c##x##r, prefix "mat" #c "x" #r, {SCALAR_FLOAT, bytes, c, r}}
#define MATRICES(...) \
   SQUARE(__VA_ARGS__, 2), OBLONG(__VA_ARGS__, 2, 3), OBLONG(__VA_ARGS__, 2, 4), \
   OBLONG(__VA_ARGS__, 3, 2), SQUARE(__VA_ARGS__, 3), OBLONG(__VA_ARGS__, 3, 4), \
   OBLONG(__VA_ARGS__, 4, 2), OBLONG(__VA_ARGS__, 4, 3), SQUARE(__VA_ARGS__, 4)

static const struct value_type value_types[] = {
   VECTORS(FLOAT, SCALAR_FLOAT, 4, "float", ""), MATRICES(FLOAT, 4, ""),
   VECTORS(DOUBLE, SCALAR_FLOAT, 8, "double", "d"), MATRICES(DOUBLE, 8, "d"),
   VECTORS(INT, SCALAR_INT, 4, "int", "i"),
   VECTORS(UNSIGNED_INT, SCALAR_UINT, 4, "uint", "u"),
   VECTORS(BOOL, SCALAR_BOOL, 4, "bool", "b"),
};
/* clang-format on */

const struct value_type *
find_value_type(GLenum gl_type, const char *variable)
{
   for (size_t i = 0; i < COUNT(value_types); i++) {
      if (value_types[i].gl_type == gl_type)
         return &value_types[i];
   }
   give_up("%s has the type 0x%x, for which there are no values", variable, gl_type);
}

size_t
value_size(const struct value_type *type)
{
   return (size_t)type->shape.bytes * type->shape.columns * type->shape.rows;
}

bool
is_single(const struct value_type *type)
{
   return type->shape.scalar == SCALAR_FLOAT && type->shape.bytes == sizeof(float);
}

struct stream
stream_for(const struct draw *draw, const char *name)
{
   return open_stream(&draw->options, draw->round, name);
}

GLuint
make_buffer(GLenum target, const void *data, size_t size)
{
   GLuint buffer;
   gl.GenBuffers(1, &buffer);
   gl.BindBuffer(target, buffer);
   gl.BufferData(target, (GLsizeiptr)size, data, GL_STATIC_DRAW);
   return buffer;
}

void
attach_layer(const struct texture *t, GLenum attachment, int layer)
{
   if (t->target == GL_TEXTURE_1D)
      gl.FramebufferTexture1D(GL_FRAMEBUFFER, attachment, t->target, t->name, 0);
   else if (t->target == GL_TEXTURE_CUBE_MAP)
      gl.FramebufferTexture2D(GL_FRAMEBUFFER, attachment,
                              GL_TEXTURE_CUBE_MAP_POSITIVE_X + (GLenum)layer, t->name, 0);
   else if (t->layers == 1)
      gl.FramebufferTexture2D(GL_FRAMEBUFFER, attachment, t->target, t->name, 0);
   else
      gl.FramebufferTextureLayer(GL_FRAMEBUFFER, attachment, t->name, 0, layer);
}
