/* SPDX-License-Identifier: MIT */

/* Shader files say nothing of their inputs, so these are guesses at what keeps a real shader on its
 * usual paths: matrices near the identity, floats near 1, and integers small enough to be a loop's
 * count or an array's index. The rounds differ so that both sides of most branches are taken.
 */

#include "draw.h"

#include <string.h>

#include "sched/random.h"

#define MATRIX_NOISE 0.2f

/* clang-format off */
#define VECTORS(BASE, scalar, base, prefix) \
   {GL_##BASE, base, scalar, 1, 1}, \
   {GL_##BASE##_VEC2, prefix "vec2", scalar, 1, 2}, \
   {GL_##BASE##_VEC3, prefix "vec3", scalar, 1, 3}, \
   {GL_##BASE##_VEC4, prefix "vec4", scalar, 1, 4}
#define SQUARE(BASE, prefix, n) {GL_##BASE##_MAT##n, prefix "mat" #n, SCALAR_##BASE, n, n}
#define OBLONG(BASE, prefix, c, r) \
   {GL_##BASE##_MAT##c##x##r, prefix "mat" #c "x" #r, SCALAR_##BASE, c, r}
#define MATRICES(BASE, prefix) \
   SQUARE(BASE, prefix, 2), OBLONG(BASE, prefix, 2, 3), OBLONG(BASE, prefix, 2, 4), \
   OBLONG(BASE, prefix, 3, 2), SQUARE(BASE, prefix, 3), OBLONG(BASE, prefix, 3, 4), \
   OBLONG(BASE, prefix, 4, 2), OBLONG(BASE, prefix, 4, 3), SQUARE(BASE, prefix, 4)

static const struct value_type value_types[] = {
   VECTORS(FLOAT, SCALAR_FLOAT, "float", ""), MATRICES(FLOAT, ""),
   VECTORS(DOUBLE, SCALAR_DOUBLE, "double", "d"), MATRICES(DOUBLE, "d"),
   VECTORS(INT, SCALAR_INT, "int", "i"),
   VECTORS(UNSIGNED_INT, SCALAR_UINT, "uint", "u"),
   VECTORS(BOOL, SCALAR_BOOL, "bool", "b"),
};
/* clang-format on */

static const struct recipe {
   float least_uniform, greatest_uniform;
   float least_attribute;
   uint32_t least_integer, greatest_integer;
} recipes[NUM_ROUNDS] = {
   {0.1f, 1, -1, 1, 3},
   {0.1f, 1, 0, 0, 1},
   {-1, 1, -1, 0, 3},
   {0.25f, 4, -1, 1, 3}, /* old shaders keep their loops' counts in floats */
};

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
scalar_size(const struct value_type *type)
{
   return type->scalar == SCALAR_DOUBLE ? sizeof(double) : sizeof(uint32_t);
}

struct stream
open_stream(const struct draw *draw, const char *name)
{
   uint64_t seed = sched_random(draw->seed, draw->round);
   for (; *name; name++)
      seed = sched_random(seed, (unsigned char)*name);
   return (struct stream){.seed = seed, .round = draw->round};
}

uint32_t
next_bits(struct stream *stream)
{
   return (uint32_t)sched_random(stream->seed, stream->position++);
}

float
next_between(struct stream *stream, float low, float high)
{
   return low + (high - low) * ((float)(next_bits(stream) >> 8) / (float)(1 << 24));
}

static void
next_value(struct stream *stream, const struct value_type *type, float low, float high,
           float least_w, uint8_t *out)
{
   const struct recipe *recipe = &recipes[stream->round];
   const uint32_t num_integers = recipe->greatest_integer - recipe->least_integer + 1;

   for (unsigned i = 0; i < type->columns * type->rows; i++, out += scalar_size(type)) {
      union {
         uint32_t integer;
         float single;
         double wide;
      } value;

      if (type->scalar == SCALAR_BOOL) {
         value.integer = next_bits(stream) & 1;
      } else if (type->scalar == SCALAR_INT || type->scalar == SCALAR_UINT) {
         value.integer = recipe->least_integer + next_bits(stream) % num_integers;
      } else {
         const bool on_diagonal = i / type->rows == i % type->rows;
         const float number = type->columns > 1
                                 ? on_diagonal + next_between(stream, -MATRIX_NOISE, MATRIX_NOISE)
                                 : next_between(stream, i == 3 ? least_w : low, high);
         if (type->scalar == SCALAR_DOUBLE)
            value.wide = number;
         else
            value.single = number;
      }
      memcpy(out, &value, scalar_size(type));
   }
}

void
next_uniform(struct stream *stream, const struct value_type *type, void *out)
{
   const struct recipe *recipe = &recipes[stream->round];
   next_value(stream, type, recipe->least_uniform, recipe->greatest_uniform, recipe->least_uniform,
              out);
}

void
next_attribute(struct stream *stream, const struct value_type *type, void *out)
{
   /* Any vec4 may be a position, which is in view only if its w is large enough. */
   next_value(stream, type, recipes[stream->round].least_attribute, 1, 0.7f, out);
}
