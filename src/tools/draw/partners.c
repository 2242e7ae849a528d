/* SPDX-License-Identifier: MIT */

/* Writes the GLSL that a file needs round it before it shows what it computes: a vertex shader to
 * feed a lone later stage, a fragment shader to show a lone earlier one, and a new main() for a
 * vertex shader whose triangles may miss the viewport.
 */

#include "draw.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* GLSL 1.30 and GLSL ES 3.00 renamed the storage qualifiers. */
static const char prelude[] = "\n#if __VERSION__ >= 130\n"
                              "#define MESA_SCHED_ATTRIBUTE in\n"
                              "#define MESA_SCHED_IN in\n"
                              "#define MESA_SCHED_OUT out\n"
                              "#else\n"
                              "#define MESA_SCHED_ATTRIBUTE attribute\n"
                              "#define MESA_SCHED_IN varying\n"
                              "#define MESA_SCHED_OUT varying\n"
                              "#endif\n"
                              "#ifdef GL_ES\n"
                              "precision highp float;\n"
                              "precision highp int;\n"
                              "#endif\n"
                              /* Any float, even a NaN, to one between -1 and 1. */
                              "float mesa_sched_squash(float mesa_sched_x) {\n"
                              "   mesa_sched_x /= 1.0 + abs(mesa_sched_x);\n"
                              "   return abs(mesa_sched_x) < 1.0 ? mesa_sched_x : 0.5;\n"
                              "}\n";

static const char steering[] =
   "MESA_SCHED_ATTRIBUTE vec2 " CORNER_ATTRIBUTE ";\n"
   "void main() {\n"
   "   mesa_sched_main();\n"
   "   gl_Position = vec4(" CORNER_ATTRIBUTE ".x + 0.1 * mesa_sched_squash(gl_Position.x),\n"
   "                      " CORNER_ATTRIBUTE ".y + 0.1 * mesa_sched_squash(gl_Position.y),\n"
   "                      0.4 * (mesa_sched_squash(gl_Position.z) +\n"
   "                             mesa_sched_squash(gl_Position.w)), 1.0);\n"
   "}\n";

static bool
is_name_character(char c)
{
   return isalnum((unsigned char)c) || c == '_';
}

const char *
find_word(const char *text, const char *end, const char *word)
{
   const size_t length = strlen(word);
   for (const char *at = text; length && at + length <= end; at++) {
      if (strncmp(at, word, length) == 0 && (at == text || !is_name_character(at[-1])) &&
          !is_name_character(at[length]))
         return at;
   }
   return NULL;
}

bool
has_stage(const struct shader_file *file, GLenum gl_target)
{
   for (unsigned i = 0; i < file->num_sources; i++) {
      if (file->sources[i].gl_target == gl_target)
         return true;
   }
   return false;
}

struct shader_file
without_stage(const struct shader_file *file, GLenum gl_target)
{
   struct shader_file rest = *file;
   rest.is_separable = true;
   rest.num_sources = 0;
   for (unsigned i = 0; i < file->num_sources; i++) {
      if (file->sources[i].gl_target != gl_target)
         rest.sources[rest.num_sources++] = file->sources[i];
   }
   return rest;
}

static void
read_variable(GLuint program, GLenum which, GLuint index, struct variable *variable)
{
   static const GLenum properties[] = {GL_TYPE, GL_ARRAY_SIZE, GL_LOCATION};
   GLint answers[COUNT(properties)];
   GLsizei end;
   gl.GetProgramResourceName(program, which, index, sizeof(variable->name), &end, variable->name);
   gl.GetProgramResourceiv(program, which, index, COUNT(properties), properties, COUNT(answers),
                           NULL, answers);

   variable->is_array = end > 3 && strcmp(variable->name + end - 3, "[0]") == 0;
   if (variable->is_array)
      variable->name[end - 3] = '\0';
   variable->type = find_value_type((GLenum)answers[0], variable->name);
   variable->length = answers[1];

   const bool is_built_in_colour =
      strcmp(variable->name, "gl_FragColor") == 0 || strcmp(variable->name, "gl_FragData") == 0;
   variable->location = is_built_in_colour ? 0 : answers[2];

   /* In a lone fragment shader, Mesa's linker splits gl_FragData under gl_TexCoord's name. */
   static const char split_name[] = "gl_out_TexCoord";
   if (strncmp(variable->name, split_name, strlen(split_name)) == 0)
      variable->location = variable->name[strlen(split_name)] - '0';
}

static int
compare_names(const void *a, const void *b)
{
   return strcmp(((const struct variable *)a)->name, ((const struct variable *)b)->name);
}

/* The inputs of the file's first stage, or the outputs of its last. Before 3.1, OpenGL ES cannot be
 * asked for them, but Mesa's OpenGL always can, and it accepts GLSL ES.
 */
bool
read_interface(struct draw *draw, const struct shader_file *file, GLenum which,
               struct interface *interface)
{
   const bool needs_desktop = file->is_es && draw->gl_version < 310;
   if (needs_desktop && !gl_compiler_select(draw->compiler, &(struct shader_file){0}))
      return false;

   const GLuint program = gl_compiler_link(draw->compiler, file);
   GLint count = 0;
   if (program)
      gl.GetProgramInterfaceiv(program, which, GL_ACTIVE_RESOURCES, &count);
   if (count > MAX_VARIABLES)
      give_up("a stage has more than %d inputs or outputs", MAX_VARIABLES);
   interface->count = (unsigned)count;
   for (GLuint i = 0; i < interface->count; i++)
      read_variable(program, which, i, &interface->variables[i]);
   /* Another release of Mesa may list them in another order. */
   qsort(interface->variables, interface->count, sizeof(struct variable), compare_names);

   if (needs_desktop)
      gl_compiler_select(draw->compiler, draw->file);
   return program != 0;
}

/* Starts a shader in the language of the file's own. */
static FILE *
begin_partner(const struct shader_file *file, char **text, size_t *size)
{
   FILE *out = open_memstream(text, size);
   if (!out)
      give_up("out of memory");

   for (const char *line = file->sources[0].text; *line; line += strspn(line, "\n")) {
      const size_t length = strcspn(line, "\n");
      char digit;
      if (sscanf(line, " # version %c", &digit) == 1 && isdigit((unsigned char)digit)) {
         fprintf(out, "%.*s\n", (int)strcspn(strchr(line, '#'), "/\n"), strchr(line, '#'));
         break;
      }
      line += length;
   }
   fprintf(out, "#extension GL_%s_separate_shader_objects : enable", file->is_es ? "EXT" : "ARB");
   fputs(prelude, out);
   return out;
}

static void
finish_partner(struct shader_file *file, FILE *out, char **text, const char *stage, GLenum target)
{
   fputs("}\n", out);
   fclose(out);
   if (file->num_sources == SHADER_FILE_MAX_SOURCES)
      give_up("the file has no room for a %s shader", stage);
   file->sources[file->num_sources++] = (struct shader_source){stage, target, false, *text, 0};
   file->is_separable = false;
}

static bool
is_built_in(const struct variable *variable)
{
   return strncmp(variable->name, "gl_", 3) == 0;
}

static void
declare_varyings(FILE *out, const struct interface *varyings, const char *storage)
{
   for (unsigned i = 0; i < varyings->count; i++) {
      const struct variable *v = &varyings->variables[i];
      if (is_built_in(v))
         continue;
      if (strpbrk(v->name, ".["))
         give_up("the varying %s is part of a block or a structure, and its other stage is missing",
                 v->name);

      if (v->location >= 0)
         fprintf(out, "layout(location = %d) ", v->location);
      fprintf(out, "%s%s %s %s", is_single(v->type) ? "" : "flat ", storage, v->type->name,
              v->name);
      if (v->is_array)
         fprintf(out, "[%d]", v->length);
      fputs(";\n", out);
   }
}

/* Writes a statement for each scalar, given its place, its type and a number of its own. */
static void
for_each_scalar(FILE *out, const struct interface *varyings,
                void (*write)(FILE *out, const char *place, enum scalar scalar, unsigned number))
{
   unsigned number = 0;
   for (unsigned i = 0; i < varyings->count; i++) {
      const struct variable *v = &varyings->variables[i];
      const unsigned rows = v->type->shape.rows, columns = v->type->shape.columns;

      for (unsigned at = 0; !is_built_in(v) && at < (unsigned)v->length * columns * rows; at++) {
         char element[16] = "", column[16] = "", row[16] = "";
         if (v->is_array)
            snprintf(element, sizeof(element), "[%u]", at / rows / columns);
         if (columns > 1)
            snprintf(column, sizeof(column), "[%u]", at / rows % columns);
         if (rows > 1)
            snprintf(row, sizeof(row), "[%u]", at % rows);

         char *place = format_text("%s%s%s%s", v->name, element, column, row);
         write(out, place, v->type->shape.scalar, number++);
         free(place);
      }
   }
}

static void
write_varying(FILE *out, const char *place, enum scalar scalar, unsigned number)
{
   const char *scale = scalar == SCALAR_INT    ? "int(4.0 * "
                       : scalar == SCALAR_UINT ? "uint(4.0 * "
                                               : "(";
   fprintf(out, "   %s = %sfract(mesa_sched_value[%u] * %u.7));\n", place, scale, number % 4,
           number / 4 + 1);
}

static void
fold_varying(FILE *out, const char *place, enum scalar scalar, unsigned number)
{
   (void)scalar;
   fprintf(out, "   mesa_sched_sum[%u] += mesa_sched_squash(float(%s));\n", number % 4, place);
}

void
add_vertex_partner(struct shader_file *file, const struct interface *inputs)
{
   /* A geometry shader's inputs are arrays over the vertices of a primitive. */
   struct interface varyings = *inputs;
   for (unsigned i = 0; has_stage(file, GL_GEOMETRY_SHADER) && i < varyings.count; i++) {
      varyings.variables[i].is_array = false;
      varyings.variables[i].length = 1;
   }

   char *text;
   size_t size;
   FILE *out = begin_partner(file, &text, &size);
   declare_varyings(out, &varyings, "MESA_SCHED_OUT");
   fputs("MESA_SCHED_ATTRIBUTE vec2 " CORNER_ATTRIBUTE ";\n"
         "MESA_SCHED_ATTRIBUTE vec4 mesa_sched_value;\n"
         "void main() {\n"
         "   gl_Position = vec4(" CORNER_ATTRIBUTE ", 0.5 * mesa_sched_value.x, 1.0);\n"
         "#if __VERSION__ < 140 && !defined(GL_ES)\n"
         "   gl_FrontColor = gl_Color;\n"
         "   gl_FrontSecondaryColor = gl_SecondaryColor;\n"
         "   gl_FogFragCoord = gl_FogCoord;\n",
         out);
   for (unsigned i = 0; i < 8; i++)
      fprintf(out, "   gl_TexCoord[%u] = gl_MultiTexCoord%u;\n", i, i);
   fputs("#endif\n", out);
   for_each_scalar(out, &varyings, write_varying);
   finish_partner(file, out, &text, "vertex", GL_VERTEX_SHADER);
}

void
add_fragment_partner(struct shader_file *file, const struct interface *varyings)
{
   char *text;
   size_t size;
   FILE *out = begin_partner(file, &text, &size);
   declare_varyings(out, varyings, "MESA_SCHED_IN");
   fputs("#if __VERSION__ >= 130\n"
         "out vec4 mesa_sched_colour;\n"
         "#else\n"
         "#define mesa_sched_colour gl_FragColor\n"
         "#endif\n"
         "void main() {\n"
         "   vec4 mesa_sched_sum = vec4(0.5);\n",
         out);
   for_each_scalar(out, varyings, fold_varying);
   fputs("   mesa_sched_colour = fract(mesa_sched_sum);\n", out);
   finish_partner(file, out, &text, "fragment", GL_FRAGMENT_SHADER);
}

/* Puts each triangle near its cell of a grid. The position that the shader computes still moves the
 * vertex a little, and sets its depth, so none of the shader's code is dead.
 */
void
steer_into_view(struct shader_file *file)
{
   for (unsigned i = 0; i < file->num_sources; i++) {
      struct shader_source *source = &file->sources[i];
      const char *rest = source->text, *end = rest + strlen(rest);
      if (source->gl_target != GL_VERTEX_SHADER || !find_word(rest, end, "main"))
         continue;

      char *text;
      size_t size;
      FILE *out = open_memstream(&text, &size);
      if (!out)
         give_up("out of memory");
      for (const char *at; (at = find_word(rest, end, "main")); rest = at + strlen("main"))
         fprintf(out, "%.*smesa_sched_main", (int)(at - rest), rest);
      fprintf(out, "%s%s%s", rest, prelude, steering);
      fclose(out);
      source->text = text;
   }
}
