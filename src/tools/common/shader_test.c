/* SPDX-License-Identifier: MIT */

/* Reads shader-db's .shader_test format: a [require] section, then a section for each shader.
 * The text is cut up in place. Of piglit's additions, those that concern drawing and the SPIR-V
 * forms of GLSL shaders are passed over.
 */

#include "shader_test.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <GL/gl.h>
#include <GL/glext.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define BLANKS       " \t"

enum section_kind {
   SECTION_IGNORED,
   SECTION_REQUIRE,
   SECTION_GLSL,
   SECTION_ARB,
   SECTION_PASSTHROUGH,
};

static const struct section {
   const char *header;
   enum section_kind kind;
   unsigned gl_target;
   const char *stage;
} sections[] = {
   {"[require]", SECTION_REQUIRE, 0, NULL},
   {"[test]", SECTION_IGNORED, 0, NULL},
   {"[vertex data]", SECTION_IGNORED, 0, NULL},
   {"[geometry layout]", SECTION_IGNORED, 0, NULL},
   {"[vertex shader spirv]", SECTION_IGNORED, 0, NULL},
   {"[fragment shader spirv]", SECTION_IGNORED, 0, NULL},
   {"[compute shader spirv]", SECTION_IGNORED, 0, NULL},
   {"[vertex shader passthrough]", SECTION_PASSTHROUGH, GL_VERTEX_SHADER, "vertex"},
   {"[vertex shader]", SECTION_GLSL, GL_VERTEX_SHADER, "vertex"},
   {"[tessellation control shader]", SECTION_GLSL, GL_TESS_CONTROL_SHADER, "tessellation control"},
   {"[tessellation evaluation shader]", SECTION_GLSL, GL_TESS_EVALUATION_SHADER,
    "tessellation evaluation"},
   {"[geometry shader]", SECTION_GLSL, GL_GEOMETRY_SHADER, "geometry"},
   {"[fragment shader]", SECTION_GLSL, GL_FRAGMENT_SHADER, "fragment"},
   {"[compute shader]", SECTION_GLSL, GL_COMPUTE_SHADER, "compute"},
   {"[vertex program]", SECTION_ARB, GL_VERTEX_PROGRAM_ARB, "vertex"},
   {"[fragment program]", SECTION_ARB, GL_FRAGMENT_PROGRAM_ARB, "fragment"},
};

/* Requirements of piglit's that do not concern compiling GLSL. */
static const char *const drawing_requirements[] = {"SIZE",        "rlimit",  "INT",      "DEPTH",
                                                   "depthbuffer", "GL_MAX_", "SPIRV YES"};

__attribute__((format(printf, 2, 3))) static bool
fail(struct shader_file *file, const char *format, ...)
{
   va_list args;
   va_start(args, format);
   vsnprintf(file->error, sizeof(file->error), format, args);
   va_end(args);
   return false;
}

static bool
starts_with(const char *text, const char *prefix)
{
   return strncmp(text, prefix, strlen(prefix)) == 0;
}

unsigned
shader_parse_version(const char *text)
{
   text += strcspn(text, "0123456789");
   if (!isdigit((unsigned char)text[0]) || text[1] != '.' || !isdigit((unsigned char)text[2]))
      return 0;

   const int units = isdigit((unsigned char)text[3]) ? text[3] - '0' : 0;
   return (unsigned)(100 * (text[0] - '0') + 10 * (text[2] - '0') + units);
}

static void
use_unix_line_ends(char *text)
{
   char *out = text;
   for (const char *in = text; *in; in++) {
      if (in[0] != '\r')
         *out++ = in[0];
      else if (in[1] != '\n')
         *out++ = '\n';
   }
   *out = '\0';
}

static bool
read_text(struct shader_file *file, const char *path)
{
   FILE *stream = fopen(path, "rb");
   if (!stream)
      return fail(file, "cannot open the file: %s", strerror(errno));

   size_t capacity = 0;
   const ssize_t length = getdelim(&file->text, &capacity, '\0', stream);
   const int error = ferror(stream) ? errno : 0;
   fclose(stream);

   if (error)
      return fail(file, "cannot read the file: %s", strerror(error));
   if (length <= 0)
      return fail(file, "the file is empty");
   if (file->text[length - 1] == '\0')
      return fail(file, "the file holds NUL bytes; if it is UTF-16, save it as UTF-8");

   use_unix_line_ends(file->text);
   return true;
}

static bool
parse_binding(struct shader_file *file, char *arguments, unsigned line_number)
{
   char *rest;
   const char *name = strtok_r(arguments, BLANKS, &rest);
   const char *location = name ? strtok_r(NULL, BLANKS, &rest) : NULL;

   if (!location || location[strspn(location, "0123456789")])
      return fail(file, "line %u: expected BindAttribLoc NAME LOCATION", line_number);
   if (file->num_bindings == SHADER_FILE_MAX_BINDINGS)
      return fail(file, "more than %d attribute bindings", SHADER_FILE_MAX_BINDINGS);

   file->bindings[file->num_bindings++] =
      (struct attribute_binding){name, (unsigned)strtoul(location, NULL, 10)};
   return true;
}

static bool
parse_requirement(struct shader_file *file, char *line, unsigned line_number)
{
   line[strcspn(line, "#/")] = '\0';
   if (!*line || *line == '!')
      return true;

   for (size_t i = 0; i < COUNT(drawing_requirements); i++) {
      if (starts_with(line, drawing_requirements[i]))
         return true;
   }

   if (starts_with(line, "BindAttribLoc"))
      return parse_binding(file, line + strlen("BindAttribLoc"), line_number);

   if ((starts_with(line, "SSO") || starts_with(line, "SEPARABLE")) && strstr(line, "ENABLED")) {
      file->is_separable = true;
      return true;
   }

   if (starts_with(line, "GL_") || starts_with(line, "ARB_")) {
      if (file->num_extensions == SHADER_FILE_MAX_EXTENSIONS)
         return fail(file, "more than %d required extensions", SHADER_FILE_MAX_EXTENSIONS);
      line[strcspn(line, BLANKS)] = '\0';
      file->extensions[file->num_extensions++] = line;
      return true;
   }

   /* Mesa captures a program before the linker has found its language. */
   if (starts_with(line, "GLSL") && strstr(line, " 0.00")) {
      file->is_language_unstated = true;
      return true;
   }

   if (starts_with(line, "GL") && strstr(line, ">=") && shader_parse_version(line)) {
      /* As in shader-db, only the language version can cause a skip. */
      if (starts_with(line, "GLSL"))
         file->glsl_version = shader_parse_version(line);
      file->is_es |= strstr(line, "ES") != NULL;
      return true;
   }

   return fail(file, "line %u: unknown requirement \"%.80s\"", line_number, line);
}

static const struct section *
find_section(const char *line)
{
   for (size_t i = 0; *line == '[' && i < COUNT(sections); i++) {
      if (strncasecmp(line, sections[i].header, strlen(sections[i].header)) == 0)
         return &sections[i];
   }
   return NULL;
}

/* Two or more bare words in brackets. A line of GLSL may well start with "[i]" or "[i + 1]". */
static bool
looks_like_header(const char *line)
{
   if (*line != '[')
      return false;

   const size_t length = strspn(line + 1, "abcdefghijklmnopqrstuvwxyz ");
   return length > 2 && line[1 + length] == ']' && isalpha((unsigned char)line[1]) &&
          memchr(line + 1, ' ', length - 1);
}

static const char *
passthrough_source(struct shader_file *file)
{
   const unsigned version = file->glsl_version ? file->glsl_version : file->is_es ? 100 : 110;
   snprintf(file->passthrough, sizeof(file->passthrough),
            "#version %u%s\n%s vec4 piglit_vertex;\nvoid main() { gl_Position = piglit_vertex; }\n",
            version, file->is_es && version >= 300 ? " es" : "",
            version >= 130 ? "in" : "attribute");
   return file->passthrough;
}

static bool
add_source(struct shader_file *file, const struct section *section, const char *text,
           unsigned first_line)
{
   const bool is_arb = section->kind == SECTION_ARB;
   if (file->num_sources == SHADER_FILE_MAX_SOURCES)
      return fail(file, "more than %d shaders", SHADER_FILE_MAX_SOURCES);
   if (file->num_sources && file->sources[0].is_arb_program != is_arb)
      return fail(file, "the file mixes ARB programs and GLSL");

   if (is_arb)
      text += strspn(text, BLANKS "\n"); /* it must start with its "!!ARB" line */
   if (section->kind == SECTION_PASSTHROUGH) {
      text = passthrough_source(file);
      first_line = 0;
   }
   file->sources[file->num_sources++] =
      (struct shader_source){section->stage, section->gl_target, is_arb, text, first_line};
   return true;
}

/* Of the comment, the word or the other character that the GLSL starts with. */
static size_t
token_length(const char *text)
{
   if (starts_with(text, "//"))
      return strcspn(text, "\n");
   if (starts_with(text, "/*")) {
      const char *end = strstr(text + 2, "*/");
      return end ? (size_t)(end - text) + 2 : strlen(text);
   }

   size_t length = 0;
   while (isalnum((unsigned char)text[length]) || text[length] == '_')
      length++;
   return length ? length : 1;
}

static bool
is_word(const char *text, const char *word)
{
   return starts_with(text, word) && token_length(text) == strlen(word);
}

/* Without a #version line, a precision qualifier tells GLSL ES 1.00 from GLSL 1.10. */
static void
take_language_from_source(struct shader_file *file, const char *text)
{
   for (; *text; text += token_length(text)) {
      char digits[4], profile[3] = "";
      if (*text == '#' &&
          sscanf(text, "# version %3[0-9]%*[" BLANKS "]%2[a-z]", digits, profile) > 0) {
         const unsigned version = (unsigned)strtoul(digits, NULL, 10);
         if (version > file->glsl_version)
            file->glsl_version = version;
         file->is_es |= version == 100 || strcmp(profile, "es") == 0;
         return;
      }
      file->is_es |= is_word(text, "lowp") || is_word(text, "mediump") || is_word(text, "highp");
   }
}

static bool
parse_sections(struct shader_file *file)
{
   static const char byte_order_mark[] = "\xef\xbb\xbf";
   char *next = file->text;
   if (starts_with(next, byte_order_mark))
      next += strlen(byte_order_mark);

   enum section_kind kind = SECTION_IGNORED;
   bool has_require = false;

   for (unsigned number = 1; *next; number++) {
      char *line = next + strspn(next, BLANKS);
      char *end = line + strcspn(line, "\n");
      next = *end ? end + 1 : end;

      const struct section *section = find_section(line);
      if (section) {
         *line = '\0'; /* ends the source above */
         kind = section->kind;
         has_require |= kind == SECTION_REQUIRE;
         if (section->stage && !add_source(file, section, next, number + 1))
            return false;
      } else if (looks_like_header(line)) {
         *end = '\0';
         return fail(file, "line %u: unknown section %.80s", number, line);
      } else if (kind == SECTION_REQUIRE) {
         *end = '\0';
         if (!parse_requirement(file, line, number))
            return false;
      }
   }

   if (!has_require)
      return fail(file, "no [require] section");
   if (!file->num_sources)
      return fail(file, "no shader section");
   return true;
}

bool
shader_file_load(struct shader_file *file, const char *path)
{
   memset(file, 0, sizeof(*file));
   if (!read_text(file, path) || !parse_sections(file))
      return false;

   for (unsigned i = 0; file->is_language_unstated && i < file->num_sources; i++)
      take_language_from_source(file, file->sources[i].text);

   /* Mesa's capture of a separable program asks for the desktop extension on OpenGL ES too. */
   for (unsigned i = 0; file->is_es && i < file->num_extensions; i++) {
      if (strcmp(file->extensions[i], "GL_ARB_separate_shader_objects") == 0)
         file->extensions[i] = "GL_EXT_separate_shader_objects";
   }
   return true;
}

void
shader_file_finish(struct shader_file *file)
{
   free(file->text);
   file->text = NULL;
}
