/* SPDX-License-Identifier: MIT */

/* Makes a texture of seeded noise for each sampler and image. Every mipmap level is noise of its
 * own, so that a wrong level of detail shows.
 */

#include "draw.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SAMPLES 4

/* From OpenGL ES's headers, which cannot be included beside OpenGL's. */
#define GL_TEXTURE_EXTERNAL_OES 0x8D65
#define GL_SAMPLER_EXTERNAL_OES 0x8D66

enum format_index {
   FORMAT_COLOUR,
   FORMAT_WIDE,
   FORMAT_INT,
   FORMAT_UINT,
   FORMAT_DEPTH,
   FORMAT_HALF,
};

/* clang-format off */
#define REAL(qualifier, NAME) {qualifier, GL_##NAME, GL_RGBA, GL_FLOAT}
#define INTEGERS(qualifier, NAME, layout, TYPE) \
   {qualifier "i", GL_##NAME##I, layout, GL_##TYPE}, \
   {qualifier "ui", GL_##NAME##UI, layout, GL_UNSIGNED_##TYPE}

static const struct texel_format formats[] = {
   [FORMAT_COLOUR] = {"rgba8", GL_RGBA8, GL_RGBA, GL_UNSIGNED_BYTE},
   [FORMAT_WIDE] = REAL("rgba32f", RGBA32F),
   [FORMAT_INT] = INTEGERS("rgba32", RGBA32, GL_RGBA_INTEGER, INT),
   [FORMAT_DEPTH] = {"", GL_DEPTH_COMPONENT16, GL_DEPTH_COMPONENT, GL_UNSIGNED_SHORT},
   [FORMAT_HALF] = REAL("rgba16f", RGBA16F),
   {"r32f", GL_R32F, GL_RED, GL_FLOAT},
   {"rgba8_snorm", GL_RGBA8_SNORM, GL_RGBA, GL_BYTE},
   INTEGERS("rgba16", RGBA16, GL_RGBA_INTEGER, SHORT),
   INTEGERS("rgba8", RGBA8, GL_RGBA_INTEGER, BYTE),
   INTEGERS("r32", R32, GL_RED_INTEGER, INT),

   /* Only OpenGL has the rest, and it converts what it is passed. */
   REAL("rg32f", RG32F), REAL("rg16f", RG16F), REAL("r16f", R16F),
   REAL("r11f_g11f_b10f", R11F_G11F_B10F), REAL("rgb10_a2", RGB10_A2),
   REAL("rgba16", RGBA16), REAL("rg16", RG16), REAL("rg8", RG8), REAL("r16", R16), REAL("r8", R8),
   REAL("rgba16_snorm", RGBA16_SNORM), REAL("rg16_snorm", RG16_SNORM), REAL("rg8_snorm", RG8_SNORM),
   REAL("r16_snorm", R16_SNORM), REAL("r8_snorm", R8_SNORM),
   INTEGERS("rg32", RG32, GL_RGBA_INTEGER, INT), INTEGERS("rg16", RG16, GL_RGBA_INTEGER, INT),
   INTEGERS("rg8", RG8, GL_RGBA_INTEGER, INT), INTEGERS("r16", R16, GL_RGBA_INTEGER, INT),
   INTEGERS("r8", R8, GL_RGBA_INTEGER, INT),
   {"rgb10_a2ui", GL_RGB10_A2UI, GL_RGBA_INTEGER, GL_UNSIGNED_INT},
};

#define KINDS(KIND, SHAPE, TARGET, is_image) \
   {GL_##KIND##_##SHAPE, GL_TEXTURE_##TARGET, is_image ? FORMAT_WIDE : FORMAT_COLOUR, is_image}, \
   {GL_INT_##KIND##_##SHAPE, GL_TEXTURE_##TARGET, FORMAT_INT, is_image}, \
   {GL_UNSIGNED_INT_##KIND##_##SHAPE, GL_TEXTURE_##TARGET, FORMAT_UINT, is_image}
#define PLAIN(SHAPE, TARGET) KINDS(SAMPLER, SHAPE, TARGET, false), KINDS(IMAGE, SHAPE, TARGET, true)
#define WITH_SHADOW(SHAPE, TARGET) \
   PLAIN(SHAPE, TARGET), {GL_SAMPLER_##SHAPE##_SHADOW, GL_TEXTURE_##TARGET, FORMAT_DEPTH, false}

static const struct opaque_type {
   GLenum gl_type, target;
   enum format_index format;
   bool is_image;
} opaque_types[] = {
   WITH_SHADOW(1D, 1D), WITH_SHADOW(1D_ARRAY, 1D_ARRAY),
   WITH_SHADOW(2D, 2D), WITH_SHADOW(2D_ARRAY, 2D_ARRAY), WITH_SHADOW(2D_RECT, RECTANGLE),
   WITH_SHADOW(CUBE, CUBE_MAP), WITH_SHADOW(CUBE_MAP_ARRAY, CUBE_MAP_ARRAY),
   PLAIN(3D, 3D), PLAIN(BUFFER, BUFFER),
   KINDS(SAMPLER, 2D_MULTISAMPLE, 2D_MULTISAMPLE, false),
   KINDS(SAMPLER, 2D_MULTISAMPLE_ARRAY, 2D_MULTISAMPLE_ARRAY, false),
   {GL_SAMPLER_EXTERNAL_OES, GL_TEXTURE_EXTERNAL_OES, FORMAT_COLOUR, false},
};
/* clang-format on */

static bool
is_integer(const struct texel_format *format)
{
   return format->layout == GL_RGBA_INTEGER || format->layout == GL_RED_INTEGER;
}

/* Four channels of four bytes for each texel, which is enough for any format. */
static uint32_t *
make_noise(struct stream *stream, const struct texel_format *format, size_t num_texels)
{
   uint32_t *words = allocate(4 * num_texels * sizeof(*words));
   if (format->type == GL_FLOAT || is_integer(format)) {
      next_texels(stream, is_integer(format) ? SCALAR_UINT : SCALAR_FLOAT, sizeof(*words),
                  4 * num_texels, words);
   } else {
      for (size_t i = 0; i < num_texels; i++)
         words[i] = next_bits(stream);
   }
   return words;
}

static struct texture
bind_new_texture(GLenum target, const struct texel_format *format, int size)
{
   struct texture texture = {0, target, format, size, size, 1};
   if (target == GL_TEXTURE_1D || target == GL_TEXTURE_1D_ARRAY)
      texture.height = 1;

   if (target == GL_TEXTURE_CUBE_MAP)
      texture.layers = NUM_FACES;
   else if (target == GL_TEXTURE_CUBE_MAP_ARRAY)
      texture.layers = NUM_FACES * NUM_LAYERS;
   else if (target == GL_TEXTURE_3D || target == GL_TEXTURE_1D_ARRAY ||
            target == GL_TEXTURE_2D_ARRAY || target == GL_TEXTURE_2D_MULTISAMPLE_ARRAY)
      texture.layers = NUM_LAYERS;

   gl.GenTextures(1, &texture.name);
   gl.BindTexture(target, texture.name);
   return texture;
}

static void
allocate_levels(const struct texture *t, int levels)
{
   const GLenum format = t->format->internal;
   if (t->target == GL_TEXTURE_1D)
      gl.TexStorage1D(t->target, levels, format, t->width);
   else if (t->target == GL_TEXTURE_1D_ARRAY)
      gl.TexStorage2D(t->target, levels, format, t->width, t->layers);
   else if (t->target == GL_TEXTURE_CUBE_MAP || t->layers == 1)
      gl.TexStorage2D(t->target, levels, format, t->width, t->height);
   else
      gl.TexStorage3D(t->target, levels, format, t->width, t->height, t->layers);
}

static void
upload_layer(const struct texture *t, int level, int layer, const void *texels)
{
   const int width = t->width >> level;
   const GLenum layout = t->format->layout, type = t->format->type;
   const GLenum face =
      t->target == GL_TEXTURE_CUBE_MAP ? GL_TEXTURE_CUBE_MAP_POSITIVE_X + (GLenum)layer : t->target;

   if (t->target == GL_TEXTURE_1D)
      gl.TexSubImage1D(face, level, 0, width, layout, type, texels);
   else if (t->target == GL_TEXTURE_1D_ARRAY)
      gl.TexSubImage2D(face, level, 0, layer, width, 1, layout, type, texels);
   else if (t->target == GL_TEXTURE_CUBE_MAP || t->layers == 1)
      gl.TexSubImage2D(face, level, 0, 0, width, width, layout, type, texels);
   else
      gl.TexSubImage3D(face, level, 0, 0, layer, width, width, 1, layout, type, texels);
}

static void
fill_levels(const struct texture *t, struct stream *stream, int levels)
{
   allocate_levels(t, levels);
   for (int level = 0; level < levels; level++) {
      const size_t width = (size_t)t->width >> level;
      const int layers = t->target == GL_TEXTURE_3D ? t->layers >> level : t->layers;
      for (int layer = 0; layer == 0 || layer < layers; layer++) {
         uint32_t *texels = make_noise(stream, t->format, width * width);
         upload_layer(t, level, layer, texels);
         free(texels);
      }
   }

   const bool is_filtered = !is_integer(t->format);
   const GLint within = is_filtered ? GL_LINEAR : GL_NEAREST;
   const GLint between = is_filtered ? GL_LINEAR_MIPMAP_LINEAR : GL_NEAREST_MIPMAP_NEAREST;
   gl.TexParameteri(t->target, GL_TEXTURE_MAG_FILTER, within);
   gl.TexParameteri(t->target, GL_TEXTURE_MIN_FILTER, levels > 1 ? between : within);
   if (t->format == &formats[FORMAT_DEPTH])
      gl.TexParameteri(t->target, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
}

/* Samples cannot be uploaded, so each layer is one seeded colour. */
static void
fill_samples(const struct texture *t, struct stream *stream)
{
   const struct texel_format *format = t->format;
   GLint samples;
   gl.GetIntegerv(is_integer(format) ? GL_MAX_INTEGER_SAMPLES : GL_MAX_COLOR_TEXTURE_SAMPLES,
                  &samples);
   samples = samples < MAX_SAMPLES ? samples : MAX_SAMPLES;

   if (t->layers > 1)
      gl.TexStorage3DMultisample(t->target, samples, format->internal, t->width, t->height,
                                 t->layers, GL_TRUE);
   else
      gl.TexStorage2DMultisample(t->target, samples, format->internal, t->width, t->height,
                                 GL_TRUE);

   GLuint framebuffer;
   gl.GenFramebuffers(1, &framebuffer);
   gl.BindFramebuffer(GL_FRAMEBUFFER, framebuffer);
   for (int layer = 0; layer < t->layers; layer++) {
      void *colour = make_noise(stream, is_integer(format) ? format : &formats[FORMAT_WIDE], 1);
      attach_layer(t, GL_COLOR_ATTACHMENT0, layer);
      if (is_integer(format))
         gl.ClearBufferuiv(GL_COLOR, 0, colour);
      else
         gl.ClearBufferfv(GL_COLOR, 0, colour);
      free(colour);
   }
}

static void
fill_external(const struct texture *t, struct stream *stream)
{
   const struct texture source = bind_new_texture(GL_TEXTURE_2D, t->format, t->width);
   fill_levels(&source, stream, 1);
   EGLImage image =
      eglCreateImage(eglGetCurrentDisplay(), eglGetCurrentContext(), EGL_GL_TEXTURE_2D,
                     (EGLClientBuffer)(uintptr_t)source.name, NULL);
   gl.EGLImageTargetTexture2DOES(t->target, image);
}

static struct output
fill_texel_buffer(const struct texture *t, struct stream *stream)
{
   struct output output = {.size = 4 * sizeof(uint32_t) * UNSIZED_LENGTH};
   uint32_t *texels = make_noise(stream, t->format, UNSIZED_LENGTH);
   output.buffer = make_buffer(GL_TEXTURE_BUFFER, texels, output.size);
   gl.TexBuffer(GL_TEXTURE_BUFFER, t->format->internal, output.buffer);
   free(texels);
   return output;
}

/* GL has no query for an image's format, so look for a qualifier in a statement that names it. */
static const struct texel_format *
declared_format(const struct shader_file *file, const char *name, enum format_index otherwise)
{
   char stem[MAX_NAME_LENGTH];
   snprintf(stem, sizeof(stem), "%.*s", (int)strcspn(name, "["), name);

   for (unsigned i = 0; i < file->num_sources; i++) {
      for (const char *start = file->sources[i].text, *end; (end = strchr(start, ';'));
           start = end + 1) {
         if (!find_word(start, end, stem))
            continue;
         for (size_t f = 0; f < COUNT(formats); f++) {
            if (find_word(start, end, formats[f].qualifier))
               return &formats[f];
         }
      }
   }
   return &formats[otherwise];
}

static void
set_image(struct draw *draw, const char *name, const struct opaque_type *type, GLint location)
{
   /* OpenGL ES fixes the unit in the shader. */
   GLint unit = draw->num_image_units++;
   if (draw->file->is_es)
      gl.GetUniformiv(draw->program, location, &unit);
   else
      gl.Uniform1i(location, unit);

   /* A texture unit that no sampler has yet. */
   gl.ActiveTexture(GL_TEXTURE0 + (GLenum)draw->num_texture_units);
   struct stream stream = stream_for(draw, name);
   const struct texture texture =
      bind_new_texture(type->target, declared_format(draw->file, name, type->format), IMAGE_SIZE);

   struct output output = {.texture = texture};
   if (type->target == GL_TEXTURE_BUFFER)
      output = fill_texel_buffer(&texture, &stream);
   else
      fill_levels(&texture, &stream, 1);
   gl.BindImageTexture((GLuint)unit, texture.name, 0, GL_TRUE, 0, GL_READ_WRITE,
                       texture.format->internal);

   output.name = format_text("image %s", name);
   output.role = OUTPUT_MEMORY;
   watch_output(draw, output);
}

static void
set_sampler(struct draw *draw, const char *name, const struct opaque_type *type, GLint location)
{
   const GLint unit = draw->num_texture_units++;
   if (location >= 0)
      gl.Uniform1i(location, unit);

   gl.ActiveTexture(GL_TEXTURE0 + (GLenum)unit);
   struct stream stream = stream_for(draw, name);
   const GLenum target = type->target;
   const bool is_bright =
      has_bright_textures(draw->round) && draw->gl_version >= 300 &&
      type->format == FORMAT_COLOUR &&
      (target == GL_TEXTURE_2D || target == GL_TEXTURE_RECTANGLE || target == GL_TEXTURE_CUBE_MAP);
   const struct texture texture =
      bind_new_texture(target, &formats[is_bright ? FORMAT_HALF : type->format], IMAGE_SIZE);

   if (target == GL_TEXTURE_BUFFER)
      fill_texel_buffer(&texture, &stream);
   else if (target == GL_TEXTURE_EXTERNAL_OES)
      fill_external(&texture, &stream);
   else if (target == GL_TEXTURE_2D_MULTISAMPLE || target == GL_TEXTURE_2D_MULTISAMPLE_ARRAY)
      fill_samples(&texture, &stream);
   else
      fill_levels(&texture, &stream,
                  draw->options.is_flat || target == GL_TEXTURE_RECTANGLE ? 1 : NUM_LEVELS);
}

bool
set_texture_uniform(struct draw *draw, const char *name, GLenum gl_type, GLint location)
{
   for (size_t i = 0; i < COUNT(opaque_types); i++) {
      if (opaque_types[i].gl_type == gl_type) {
         (opaque_types[i].is_image ? set_image : set_sampler)(draw, name, &opaque_types[i],
                                                              location);
         return true;
      }
   }
   return false;
}

struct texture
make_colour_target(enum scalar scalar, bool is_wide, int size)
{
   const enum format_index format = scalar == SCALAR_INT    ? FORMAT_INT
                                    : scalar == SCALAR_UINT ? FORMAT_UINT
                                    : is_wide               ? FORMAT_WIDE
                                                            : FORMAT_COLOUR;
   const struct texture texture = bind_new_texture(GL_TEXTURE_2D, &formats[format], size);
   const size_t bytes = 4 * sizeof(uint32_t) * (size_t)size * (size_t)size;
   void *texels = memset(allocate(bytes), UNWRITTEN_BYTE, bytes);

   allocate_levels(&texture, 1);
   upload_layer(&texture, 0, 0, texels);
   gl.BindTexture(GL_TEXTURE_2D, 0);
   free(texels);
   return texture;
}
