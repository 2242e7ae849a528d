/* SPDX-License-Identifier: MIT */

/* The seeded inputs of a draw, and the sizes that OpenGL's and Vulkan's draws share. */

#ifndef TOOLS_VALUES_H
#define TOOLS_VALUES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "records.h"

#define NUM_ROUNDS     16
#define TIMED_ROUND    3
#define IMAGE_SIZE     32 /* of the framebuffer and of every texture */
#define NUM_LEVELS     6  /* down to one texel */
#define NUM_LAYERS     4
#define NUM_FACES      6
#define GRID_SIZE      3
#define NUM_VERTICES   (6 * GRID_SIZE * GRID_SIZE)
#define NUM_GROUPS     2
#define UNSIZED_LENGTH 4096

enum scalar {
   SCALAR_FLOAT,
   SCALAR_INT,
   SCALAR_UINT,
   SCALAR_BOOL,
};

/* A scalar, a vector or a matrix. */
struct shape {
   enum scalar scalar;
   unsigned bytes; /* of one component */
   unsigned columns, rows;
};

/* A stream depends on the seed, the round and a name, and on nothing that a driver chooses, so an
 * input has the same value in every program and on every driver.
 */
struct stream {
   uint64_t seed, position;
   unsigned round;
   bool is_tame;
};

struct block {
   size_t size;
   uint8_t *data;
   uint8_t *float_sizes; /* as send_buffer() takes them */
};

struct stream open_stream(const struct options *options, unsigned round, const char *name);
uint32_t next_bits(struct stream *stream);

/* Each writes the columns one after another, with no padding. */
void next_uniform(struct stream *stream, const struct shape *shape, void *out);
void next_attribute(struct stream *stream, const struct shape *shape, void *out);
/* That many channels of texels, which may be floats or integers. */
void next_texels(struct stream *stream, enum scalar scalar, unsigned bytes, size_t count,
                 void *out);

struct block make_block(size_t size);
void fill_value(struct block *block, struct stream *stream, const struct shape *shape,
                size_t offset, size_t column_stride, size_t row_stride);

/* Whether a round renders to floats, which keep every bit. The others use the format, and so the
 * variant of the shader, that most programs do.
 */
bool renders_to_floats(unsigned round);
/* Whether its colour textures hold floats that go beyond 0 and 1. */
bool has_bright_textures(unsigned round);
bool shows_back_faces(unsigned round);

/* For a timing of about size * size invocations. */
unsigned count_timed_vertices(int size);
unsigned count_timed_groups(int size, unsigned group_size);

#endif
