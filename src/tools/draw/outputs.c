/* SPDX-License-Identifier: MIT */

/* Everything that a draw can write is read before it and after it. The second reading is what the
 * two sides compare, and the difference tells whether the draw did anything.
 */

#include "draw.h"

#include <stdlib.h>
#include <string.h>

/* How an output is read, in a form that OpenGL ES allows for its format. */
struct reading {
   const char *element; /* as NumPy names it */
   GLenum layout, type;
   size_t channels, element_size;
};

static const struct reading floats = {"float32", GL_RGBA, GL_FLOAT, 4, 4};
static const struct reading integers = {"int32", GL_RGBA_INTEGER, GL_INT, 4, 4};
static const struct reading naturals = {"uint32", GL_RGBA_INTEGER, GL_UNSIGNED_INT, 4, 4};
static const struct reading colours = {"uint8", GL_RGBA, GL_UNSIGNED_BYTE, 4, 1};
static const struct reading signed_colours = {"int8", GL_RGBA, GL_BYTE, 4, 1};
static const struct reading depths = {"uint16", GL_DEPTH_COMPONENT, GL_UNSIGNED_SHORT, 1, 2};

static const struct reading *
reading_for(const struct texel_format *format)
{
   if (!format)
      return &depths;
   if (format->layout == GL_RGBA_INTEGER || format->layout == GL_RED_INTEGER) {
      const GLenum type = format->type;
      return type == GL_INT || type == GL_SHORT || type == GL_BYTE ? &integers : &naturals;
   }
   return format->type == GL_FLOAT ? &floats : format->type == GL_BYTE ? &signed_colours : &colours;
}

void
watch_output(struct draw *draw, struct output output)
{
   if (draw->num_outputs == MAX_OUTPUTS)
      give_up("the program can write more than %d images and buffers", MAX_OUTPUTS);

   if (!output.buffer) {
      const struct texture *t = &output.texture;
      const struct reading *reading = reading_for(t->format);
      output.size =
         (size_t)(t->width * t->height * t->layers) * reading->channels * reading->element_size;
   }
   draw->outputs[draw->num_outputs++] = output;
}

static uint8_t *
read_output(const struct draw *draw, const struct output *output)
{
   uint8_t *data = allocate(output->size);
   if (output->buffer) {
      gl.BindBuffer(GL_ARRAY_BUFFER, output->buffer);
      memcpy(data, gl.MapBufferRange(GL_ARRAY_BUFFER, 0, (GLsizeiptr)output->size, GL_MAP_READ_BIT),
             output->size);
      gl.UnmapBuffer(GL_ARRAY_BUFFER);
      return data;
   }

   const struct texture *t = &output->texture;
   const struct reading *reading = reading_for(t->format);
   GLuint scratch;
   gl.GenFramebuffers(1, &scratch);
   gl.BindFramebuffer(GL_FRAMEBUFFER, t->name ? scratch : draw->framebuffer);

   for (int layer = 0; layer < t->layers; layer++) {
      if (t->name)
         attach_layer(t, GL_COLOR_ATTACHMENT0, layer);
      gl.ReadPixels(0, 0, t->width, t->height, reading->layout, reading->type,
                    data + output->size / (size_t)t->layers * (size_t)layer);
   }
   gl.DeleteFramebuffers(1, &scratch);
   return data;
}

void
remember_outputs(struct draw *draw)
{
   for (unsigned i = 0; i < draw->num_outputs; i++)
      draw->outputs[i].before = read_output(draw, &draw->outputs[i]);
}

void
send_outputs(struct draw *draw, const char *pass)
{
   if (draw->has_storage)
      gl.MemoryBarrier(GL_ALL_BARRIER_BITS);

   for (unsigned i = 0; i < draw->num_outputs; i++) {
      const struct output *output = &draw->outputs[i];
      uint8_t *after = read_output(draw, output);
      const struct output_label label = {pass, output->name, draw->round, output->role};
      if (output->buffer) {
         send_buffer(&label, output->float_sizes, output->before, after, output->size);
      } else {
         const struct reading *reading = reading_for(output->texture.format);
         const struct output_format format = {reading->element, (unsigned)output->texture.width,
                                              (unsigned)reading->channels};
         send_output(&label, format, output->before, after, output->size);
      }
      free(after);
   }
}

void
forget_outputs(struct draw *draw)
{
   for (unsigned i = 0; i < draw->num_outputs; i++) {
      free(draw->outputs[i].name);
      free(draw->outputs[i].float_sizes);
      free(draw->outputs[i].before);
   }
   draw->num_outputs = 0;
}
