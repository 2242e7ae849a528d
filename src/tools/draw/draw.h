/* SPDX-License-Identifier: MIT */

/* What the files of mesa-sched-draw share.
 *
 *    main.c       the protocol
 *    passes.c     which programs are run, and how they are timed
 *    partners.c   the stages that a file lacks, and steering its triangles into view
 *    inputs.c     attributes, uniforms and fixed-function state
 *    blocks.c     uniform, storage and counter buffers
 *    textures.c   samplers and images
 *    outputs.c    the framebuffer, and reading back all that a draw can write
 *    values.c     GLSL's types, and seeded values of them
 *
 * A process draws one file and ends, so GL objects are left for the driver to free.
 */

#ifndef DRAW_H
#define DRAW_H

#include <stdint.h>

#include "../common/gl_functions.h"
#include "../common/gl.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define NUM_ROUNDS      4
#define IMAGE_SIZE      32 /* of the framebuffer and of every texture */
#define GRID_SIZE       3
#define NUM_VERTICES    (6 * GRID_SIZE * GRID_SIZE)
#define UNSIZED_LENGTH  4096
#define MAX_NAME_LENGTH 256
#define MAX_VARIABLES   128
#define MAX_OUTPUTS     128

/* Fills what a draw may write. As a float, a colour or an integer, no shader is likely to. */
#define UNWRITTEN_BYTE 0x3d

/* The attribute that holds a grid of triangles over the whole viewport. */
#define CORNER_ATTRIBUTE "mesa_sched_corner"

enum scalar {
   SCALAR_FLOAT,
   SCALAR_INT,
   SCALAR_UINT,
   SCALAR_BOOL,
   SCALAR_DOUBLE,
};

struct value_type {
   GLenum gl_type;
   const char *name;
   enum scalar scalar;
   unsigned columns, rows;
};

struct variable {
   char name[MAX_NAME_LENGTH]; /* an array's has no "[0]" */
   const struct value_type *type;
   bool is_array;
   int length;
   int location; /* -1 for a varying that is matched by name */
};

struct interface {
   unsigned count;
   struct variable variables[MAX_VARIABLES];
};

/* A texture's format, and how its texels are passed in. */
struct texel_format {
   const char *qualifier;
   GLenum internal, layout, type;
};

struct texture {
   GLuint name;
   GLenum target;
   const struct texel_format *format;
   int width, height, layers;
};

enum output_role {
   OUTPUT_PIXELS,
   OUTPUT_VERTICES,
   OUTPUT_MEMORY,
};

/* A texture, a buffer, or with neither the depth buffer. */
struct output {
   char *name;
   enum output_role role;
   struct texture texture;
   GLuint buffer;
   size_t size;
   bool *is_float; /* for each word of the buffer */
   uint8_t *before;
};

struct draw {
   struct gl_compiler *compiler;
   const struct shader_file *file;
   uint64_t seed;
   unsigned gl_version; /* as shader_parse_version() gives it */
   bool has_storage;    /* storage buffers and atomic counters can be asked about */
   bool is_flat;        /* no texture has mipmaps */
   bool is_quiet;       /* a program that fails to link is not the file's fault */

   /* The state of one round. The program is 0 for ARB programs. */
   GLuint program, framebuffer;
   unsigned round;
   unsigned num_vertices, num_groups;
   int num_texture_units, num_image_units;
   unsigned num_outputs;
   struct output outputs[MAX_OUTPUTS];
};

/* main.c */
__attribute__((format(printf, 1, 2))) void send_record(const char *format, ...);
__attribute__((format(printf, 1, 2))) _Noreturn void give_up(const char *format, ...);
__attribute__((format(printf, 1, 2))) char *format_text(const char *format, ...);
void *allocate(size_t size);

/* values.c. A stream depends on the seed, the round and a name, and on nothing that a driver
 * chooses, so an input has the same value in every program that has it.
 */
struct stream {
   uint64_t seed, position;
   unsigned round;
};

const struct value_type *find_value_type(GLenum gl_type, const char *variable);
size_t scalar_size(const struct value_type *type);
struct stream open_stream(const struct draw *draw, const char *name);
uint32_t next_bits(struct stream *stream);
float next_between(struct stream *stream, float low, float high);
/* Both write the columns one after another, with no padding. */
void next_uniform(struct stream *stream, const struct value_type *type, void *out);
void next_attribute(struct stream *stream, const struct value_type *type, void *out);

/* inputs.c, blocks.c and textures.c */
void set_inputs(struct draw *draw);
GLuint make_buffer(GLenum target, const void *data, size_t size);
void set_blocks(struct draw *draw);
/* False if the uniform is neither a sampler nor an image. */
bool set_texture_uniform(struct draw *draw, const char *name, GLenum gl_type, GLint location);
struct texture make_colour_target(enum scalar scalar, bool is_wide, int size);
void attach_layer(const struct texture *texture, GLenum attachment, int layer);

/* outputs.c */
void make_framebuffer(struct draw *draw, const struct interface *outputs, int size);
void watch_output(struct draw *draw, struct output output);
void remember_outputs(struct draw *draw);
void send_outputs(struct draw *draw, const char *pass);
void forget_outputs(struct draw *draw);

/* partners.c */
const char *find_word(const char *text, const char *end, const char *word);
bool has_stage(const struct shader_file *file, GLenum gl_target);
struct shader_file without_stage(const struct shader_file *file, GLenum gl_target);
bool read_interface(struct draw *draw, const struct shader_file *file, GLenum which,
                    struct interface *interface);
void add_vertex_partner(struct shader_file *file, const struct interface *inputs);
void add_fragment_partner(struct shader_file *file, const struct interface *varyings);
void steer_into_view(struct shader_file *file);

/* passes.c */
enum workload {
   WORKLOAD_VERTEX,
   WORKLOAD_FRAGMENT,
   WORKLOAD_COMPUTE,
   NUM_WORKLOADS,
};

struct pass {
   const char *name; /* NULL if the file has no such pass */
   GLuint program;
   const struct shader_file *stages;
   const struct interface *colours;
};

/* Runs every pass, and says which of them suits the timing of each workload. False if the file does
 * not link. */
bool run_passes(struct draw *draw, struct pass timed[NUM_WORKLOADS]);
void prepare_timing(struct draw *draw, const struct pass *pass, enum workload workload, int size);
double time_batch(struct draw *draw, const struct pass *pass, unsigned repeats);
bool has_timer_query(const struct draw *draw);

#endif
