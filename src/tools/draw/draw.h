/* SPDX-License-Identifier: MIT */

/* What the files of mesa-sched-draw share. Each calls only those above it.
 *
 *    objects.c      GL's types, buffers and attachments
 *    partners.c     the stages that a file lacks, and steering its triangles into view
 *    outputs.c      reading back all that a draw can write
 *    textures.c     samplers and images
 *    framebuffer.c  colour and depth buffers
 *    blocks.c       uniform, storage and counter buffers
 *    inputs.c       attributes, uniforms and fixed-function state
 *    passes.c       which programs are run
 *    main.c         the context, and timing
 *
 * A process draws one file and ends, so GL objects are left for the driver to free.
 */

#ifndef DRAW_H
#define DRAW_H

#include <stdint.h>

#include "../common/gl_functions.h"
#include "../common/gl.h"
#include "../common/records.h"
#include "../common/values.h"

#define MAX_NAME_LENGTH 256
#define MAX_VARIABLES   128
#define MAX_OUTPUTS     128

/* The attribute that holds a grid of triangles over the whole viewport. */
#define CORNER_ATTRIBUTE "mesa_sched_corner"

struct value_type {
   GLenum gl_type;
   const char *name;
   struct shape shape;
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

/* A texture, a buffer, or with neither the depth buffer. */
struct output {
   char *name;
   enum output_role role;
   struct texture texture;
   GLuint buffer;
   size_t size;
   uint8_t *float_sizes; /* as send_buffer() takes them */
   uint8_t *before;
};

struct draw {
   struct gl_compiler *compiler;
   const struct shader_file *file;
   struct options options;
   unsigned gl_version; /* as shader_parse_version() gives it */
   bool has_storage;    /* storage buffers and atomic counters can be asked about */
   bool is_quiet;       /* a program that fails to link is not the file's fault */

   /* The state of one round. The program is 0 for ARB programs. */
   GLuint program, framebuffer;
   unsigned round;
   unsigned num_vertices, num_groups;
   int num_texture_units, num_image_units;
   unsigned num_outputs;
   struct output outputs[MAX_OUTPUTS];
};

/* objects.c */
const struct value_type *find_value_type(GLenum gl_type, const char *variable);
size_t value_size(const struct value_type *type);
bool is_single(const struct value_type *type);
struct stream stream_for(const struct draw *draw, const char *name);
GLuint make_buffer(GLenum target, const void *data, size_t size);
void attach_layer(const struct texture *texture, GLenum attachment, int layer);

/* partners.c */
const char *find_word(const char *text, const char *end, const char *word);
bool has_stage(const struct shader_file *file, GLenum gl_target);
struct shader_file without_stage(const struct shader_file *file, GLenum gl_target);
bool read_interface(struct draw *draw, const struct shader_file *file, GLenum which,
                    struct interface *interface);
void add_vertex_partner(struct shader_file *file, const struct interface *inputs);
void add_fragment_partner(struct shader_file *file, const struct interface *varyings);
void steer_into_view(struct shader_file *file);

/* outputs.c */
void watch_output(struct draw *draw, struct output output);
void remember_outputs(struct draw *draw);
void send_outputs(struct draw *draw, const char *pass);
void forget_outputs(struct draw *draw);

/* textures.c. The first is false if the uniform is neither a sampler nor an image. */
bool set_texture_uniform(struct draw *draw, const char *name, GLenum gl_type, GLint location);
struct texture make_colour_target(enum scalar scalar, bool is_wide, int size);

/* framebuffer.c, blocks.c and inputs.c */
void make_framebuffer(struct draw *draw, const struct interface *outputs, int size);
void set_blocks(struct draw *draw);
void set_inputs(struct draw *draw);

/* passes.c */
struct pass {
   const char *name; /* NULL if the file has no such pass */
   GLuint program;
   const struct shader_file *stages;
   const struct interface *colours;
};

void begin_round(struct draw *draw, const struct pass *pass, unsigned round, int size);
void submit_pass(const struct draw *draw, const struct pass *pass, unsigned repeats);
/* Runs every pass, and says which of them suits the timing of each workload. False if the file does
 * not link. */
bool run_passes(struct draw *draw, struct pass timed[NUM_WORKLOADS]);

#endif
