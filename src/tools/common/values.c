/* SPDX-License-Identifier: MIT */

/* Shader files say nothing of their inputs, so these are guesses at what makes each instruction of
 * a real shader matter in some round. bin/tests/plant_faults.py measures how good they are.
 */

#include "values.h"

#include <string.h>

#include "sched/random.h"

#define MATRIX_NOISE 0.2f
/* Each may have a few elements of an unsized array to itself. */
#define MAX_INVOCATIONS (UNSIZED_LENGTH / 4)

/* Integers are small enough to be a loop's count or an array's index. */
static const struct recipe {
   float least_uniform, greatest_uniform;
   float least_attribute;
   uint32_t least_integer, greatest_integer;
} recipes[] = {
   {0.1f, 1, -1, 1, 3},
   {0.1f, 1, 0, 0, 1},
   {-1, 1, -1, 0, 3},
   {0.25f, 4, -1, 1, 3}, /* old shaders keep their loops' counts in floats */
};

static const struct recipe *
recipe_of(const struct stream *stream)
{
   return &recipes[stream->round % COUNT(recipes)];
}

/* The first rounds keep a shader on its usual paths. In the later ones each input has a scale of
 * its own, so that any term of a sum may be the one that counts, and any clamp may be reached.
 */
static float
scale_of(const struct stream *stream)
{
   const unsigned octaves =
      stream->is_tame && stream->round >= COUNT(recipes) ? 2 : stream->round / COUNT(recipes) * 2;
   const uint64_t bits = sched_random(stream->seed, UINT64_MAX);
   return bits & 1 ? 1 : (float)(1 << (bits >> 1) % (2 * octaves + 1)) / (float)(1 << octaves);
}

bool
renders_to_floats(unsigned round)
{
   return round >= COUNT(recipes) || round % 2 == 0;
}

bool
has_bright_textures(unsigned round)
{
   return round >= COUNT(recipes) && round % 3 == 0;
}

bool
shows_back_faces(unsigned round)
{
   return round % 3 == 2;
}

struct stream
open_stream(const struct options *options, unsigned round, const char *name)
{
   uint64_t seed = sched_random(options->seed, round);
   for (; *name; name++)
      seed = sched_random(seed, (unsigned char)*name);
   return (struct stream){.seed = seed, .round = round, .is_tame = options->is_tame};
}

uint32_t
next_bits(struct stream *stream)
{
   return (uint32_t)sched_random(stream->seed, stream->position++);
}

static float
next_between(struct stream *stream, float low, float high)
{
   return low + (high - low) * ((float)(next_bits(stream) >> 8) / (float)(1 << 24));
}

/* No value here is too large for a half, and those too small become 0. */
static uint16_t
to_half(float number)
{
   uint32_t bits;
   memcpy(&bits, &number, sizeof(bits));
   const int exponent = (int)(bits >> 23 & 0xff) - 127 + 15;
   return exponent <= 0
             ? 0
             : (uint16_t)((bits >> 16 & 0x8000) | (uint32_t)exponent << 10 | (bits >> 13 & 0x3ff));
}

/* These GPUs and their hosts are little-endian. */
static void
put_integer(uint8_t *out, unsigned bytes, uint64_t integer)
{
   memcpy(out, &integer, bytes);
}

static void
put_float(uint8_t *out, unsigned bytes, float number)
{
   if (bytes == sizeof(float))
      memcpy(out, &number, bytes);
   else if (bytes == sizeof(double))
      memcpy(out, &(double){number}, bytes);
   else
      put_integer(out, bytes, to_half(number));
}

static void
next_value(struct stream *stream, const struct shape *shape, float low, float high, float least_w,
           uint8_t *out)
{
   const struct recipe *recipe = recipe_of(stream);
   const uint32_t num_integers = recipe->greatest_integer - recipe->least_integer + 1;
   const float scale = scale_of(stream);

   for (unsigned i = 0; i < shape->columns * shape->rows; i++, out += shape->bytes) {
      const bool on_diagonal = i / shape->rows == i % shape->rows;
      if (shape->scalar == SCALAR_BOOL)
         put_integer(out, shape->bytes, next_bits(stream) & 1);
      else if (shape->scalar != SCALAR_FLOAT)
         put_integer(out, shape->bytes, recipe->least_integer + next_bits(stream) % num_integers);
      else if (shape->columns > 1)
         put_float(out, shape->bytes,
                   on_diagonal + next_between(stream, -MATRIX_NOISE, MATRIX_NOISE));
      else
         put_float(out, shape->bytes, scale * next_between(stream, i == 3 ? least_w : low, high));
   }
}

void
next_uniform(struct stream *stream, const struct shape *shape, void *out)
{
   const struct recipe *recipe = recipe_of(stream);
   /* A loop whose step is negative never ends. */
   const float least = stream->is_tame && recipe->least_uniform < 0 ? recipes[0].least_uniform
                                                                    : recipe->least_uniform;
   next_value(stream, shape, least, recipe->greatest_uniform, least, out);
}

void
next_attribute(struct stream *stream, const struct shape *shape, void *out)
{
   /* Any vec4 may be a position, which is in view only if its w is large enough. */
   next_value(stream, shape, recipe_of(stream)->least_attribute, 1, 0.7f, out);
}

void
next_texels(struct stream *stream, enum scalar scalar, unsigned bytes, size_t count, void *out)
{
   const bool is_bright = has_bright_textures(stream->round);
   for (uint8_t *at = out; count--; at += bytes) {
      if (scalar == SCALAR_FLOAT)
         put_float(at, bytes, next_between(stream, is_bright ? -1 : 0, is_bright ? 3 : 1));
      else /* an integer texel may be an index or a count */
         put_integer(at, bytes, next_bits(stream) & 3);
   }
}

struct block
make_block(size_t size)
{
   return (struct block){size, allocate(size), allocate(size)};
}

void
fill_value(struct block *block, struct stream *stream, const struct shape *shape, size_t offset,
           size_t column_stride, size_t row_stride)
{
   uint8_t value[16 * sizeof(double)];
   next_uniform(stream, shape, value);
   const bool is_float = shape->scalar == SCALAR_FLOAT && shape->bytes < sizeof(double);

   for (size_t i = 0; i < (size_t)shape->columns * shape->rows; i++) {
      const size_t at = offset + i / shape->rows * column_stride + i % shape->rows * row_stride;
      if (at + shape->bytes > block->size)
         give_up("a member lies outside its block");
      memcpy(block->data + at, value + i * shape->bytes, shape->bytes);
      memset(block->float_sizes + at, is_float ? (int)shape->bytes : 0, shape->bytes);
   }
}

/* Their attributes must fit in a small board's memory. */
unsigned
count_timed_vertices(int size)
{
   return NUM_VERTICES * ((unsigned)(size * size) / 16 / NUM_VERTICES + 1);
}

unsigned
count_timed_groups(int size, unsigned group_size)
{
   const unsigned invocations = (unsigned)(size * size);
   const unsigned most = invocations < MAX_INVOCATIONS ? invocations : MAX_INVOCATIONS;
   return most > group_size ? most / group_size : 1;
}
