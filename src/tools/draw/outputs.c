/* SPDX-License-Identifier: MIT */

/* Everything that a draw can write is read before it and after it. The second reading is what the
 * two sides compare, and the difference tells whether the draw did anything.
 */

#include "draw.h"

#include <stdlib.h>
#include <string.h>

#define UNWRITTEN_DEPTH    0.3719f
#define MAX_COLOUR_BUFFERS 8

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

static const char *const role_names[] = {
   [OUTPUT_PIXELS] = "pixels",
   [OUTPUT_VERTICES] = "vertices",
   [OUTPUT_MEMORY] = "memory",
};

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

static void
add_depth_buffer(struct draw *draw, int size)
{
   GLuint depth;
   gl.GenRenderbuffers(1, &depth);
   gl.BindRenderbuffer(GL_RENDERBUFFER, depth);
   gl.RenderbufferStorage(GL_RENDERBUFFER, GL_DEPTH_COMPONENT16, size, size);
   gl.FramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, depth);
   watch_output(draw, (struct output){.name = format_text("depth"),
                                      .texture = {.width = size, .height = size, .layers = 1}});
}

/* Even rounds keep every bit of a colour. Odd ones use the format, and so the variant of the
 * shader, that most programs do.
 */
void
make_framebuffer(struct draw *draw, const struct interface *outputs, int size)
{
   const bool has_floats = draw->gl_version >= 300 &&
                           (!draw->file->is_es ||
                            gl_compiler_has_extension(draw->compiler, "GL_EXT_color_buffer_float"));
   GLint limit;
   gl.GetIntegerv(GL_MAX_DRAW_BUFFERS, &limit);
   limit = limit < MAX_COLOUR_BUFFERS ? limit : MAX_COLOUR_BUFFERS;

   gl.GenFramebuffers(1, &draw->framebuffer);
   gl.BindFramebuffer(GL_FRAMEBUFFER, draw->framebuffer);

   GLenum buffers[MAX_COLOUR_BUFFERS] = {GL_NONE};
   for (unsigned i = 0; i < outputs->count; i++) {
      const struct variable *variable = &outputs->variables[i];
      const int first = variable->location;
      for (int at = first; at >= 0 && at < first + variable->length && at < limit; at++) {
         if (buffers[at] != GL_NONE)
            continue;
         const struct texture texture =
            make_colour_target(variable->type->scalar, has_floats && draw->round % 2 == 0, size);
         buffers[at] = GL_COLOR_ATTACHMENT0 + (GLenum)at;
         attach_layer(&texture, buffers[at], 0);
         watch_output(draw,
                      (struct output){.name = format_text("colour %d", at), .texture = texture});
      }
   }
   gl.DrawBuffers(limit, buffers);
   if (buffers[0] == GL_NONE && draw->gl_version >= (draw->file->is_es ? 300 : 0))
      gl.ReadBuffer(GL_NONE);
   add_depth_buffer(draw, size);

   if (gl.CheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE)
      give_up("the driver has no framebuffer for the fragment shader's outputs");
   gl.Viewport(0, 0, size, size);
   gl.Disable(GL_DITHER);
   gl.Enable(GL_DEPTH_TEST);
   gl.DepthFunc(GL_ALWAYS);
   gl.ClearDepthf(UNWRITTEN_DEPTH);
   gl.Clear(GL_DEPTH_BUFFER_BIT);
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

static void
send_data(const struct draw *draw, const struct output *output, const char *pass,
          const struct reading *reading, const uint8_t *data, bool is_written)
{
   char *hex = allocate(2 * output->size + 1);
   for (size_t i = 0; i < output->size; i++) {
      hex[2 * i] = "0123456789abcdef"[data[i] >> 4];
      hex[2 * i + 1] = "0123456789abcdef"[data[i] & 15];
   }

   const char *part = !output->buffer ? "" : reading == &floats ? ", floats" : ", integers";
   send_record("output %s %d %s %d %zu %s %s, round %u, %s%s", role_names[output->role], is_written,
               reading->element, output->texture.width, output->buffer ? 1 : reading->channels, hex,
               pass, draw->round, output->name, part);
   free(hex);
}

/* Floats and integers are compared in different ways, so a buffer is sent once for each, with
 * zeros for the words of the other.
 */
static void
send_words(const struct draw *draw, const struct output *output, const char *pass,
           const uint8_t *after, bool want_floats)
{
   uint8_t *data = allocate(output->size);
   bool has_any = false, is_written = false;
   for (size_t at = 0; at + 4 <= output->size; at += 4) {
      if ((output->is_float && output->is_float[at / 4]) == want_floats) {
         memcpy(data + at, after + at, 4);
         has_any = true;
         is_written |= memcmp(after + at, output->before + at, 4) != 0;
      }
   }
   if (has_any)
      send_data(draw, output, pass, want_floats ? &floats : &naturals, data, is_written);
   free(data);
}

void
send_outputs(struct draw *draw, const char *pass)
{
   if (draw->has_storage)
      gl.MemoryBarrier(GL_ALL_BARRIER_BITS);

   for (unsigned i = 0; i < draw->num_outputs; i++) {
      const struct output *output = &draw->outputs[i];
      uint8_t *after = read_output(draw, output);
      if (output->buffer) {
         send_words(draw, output, pass, after, true);
         send_words(draw, output, pass, after, false);
      } else {
         send_data(draw, output, pass, reading_for(output->texture.format), after,
                   memcmp(after, output->before, output->size) != 0);
      }
      free(after);
   }
}

void
forget_outputs(struct draw *draw)
{
   for (unsigned i = 0; i < draw->num_outputs; i++) {
      free(draw->outputs[i].name);
      free(draw->outputs[i].is_float);
      free(draw->outputs[i].before);
   }
   draw->num_outputs = 0;
}
