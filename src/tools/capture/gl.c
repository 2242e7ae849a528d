/* SPDX-License-Identifier: MIT */

/* A vendor for glvnd's EGL and GLX, which is Mesa's but for the calls that link and draw. The
 * statistics come from the debug output, as in the runner. A program's name is its label.
 */

#include "capture.h"

#include <inttypes.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>
#include <glvnd/libeglabi.h>
#include <glvnd/libglxabi.h>

#define NO_PROGRAM "fixed-function"

/* clang-format off */
#define ARRAYS   GLenum mode, GLint first, GLsizei count
#define ELEMENTS GLenum mode, GLsizei count, GLenum type, const void *at
#define RANGE    GLenum mode, GLuint start, GLuint end, GLsizei count, GLenum type, const void *at
#define SEVERAL  GLenum mode, const GLsizei *counts, GLenum type, const void *const *at, GLsizei n

#define DRAWS(X) \
   X(CallList, (GLuint list), (list)) \
   X(CallLists, (GLsizei n, GLenum type, const void *lists), (n, type, lists)) \
   X(DrawArrays, (ARRAYS), (mode, first, count)) \
   X(DrawArraysInstanced, (ARRAYS, GLsizei n), (mode, first, count, n)) \
   X(DrawArraysInstancedBaseInstance, (ARRAYS, GLsizei n, GLuint base), (mode, first, count, n, base)) \
   X(DrawArraysIndirect, (GLenum mode, const void *at), (mode, at)) \
   X(DrawElements, (ELEMENTS), (mode, count, type, at)) \
   X(DrawElementsBaseVertex, (ELEMENTS, GLint vertex), (mode, count, type, at, vertex)) \
   X(DrawElementsInstanced, (ELEMENTS, GLsizei n), (mode, count, type, at, n)) \
   X(DrawElementsInstancedBaseVertex, (ELEMENTS, GLsizei n, GLint vertex), (mode, count, type, at, n, vertex)) \
   X(DrawElementsInstancedBaseInstance, (ELEMENTS, GLsizei n, GLuint base), (mode, count, type, at, n, base)) \
   X(DrawElementsInstancedBaseVertexBaseInstance, (ELEMENTS, GLsizei n, GLint vertex, GLuint base), \
     (mode, count, type, at, n, vertex, base)) \
   X(DrawElementsIndirect, (GLenum mode, GLenum type, const void *at), (mode, type, at)) \
   X(DrawRangeElements, (RANGE), (mode, start, end, count, type, at)) \
   X(DrawRangeElementsBaseVertex, (RANGE, GLint vertex), (mode, start, end, count, type, at, vertex)) \
   X(DrawTransformFeedback, (GLenum mode, GLuint id), (mode, id)) \
   X(DrawTransformFeedbackInstanced, (GLenum mode, GLuint id, GLsizei n), (mode, id, n)) \
   X(DrawTransformFeedbackStream, (GLenum mode, GLuint id, GLuint stream), (mode, id, stream)) \
   X(DrawTransformFeedbackStreamInstanced, (GLenum mode, GLuint id, GLuint stream, GLsizei n), (mode, id, stream, n)) \
   X(MultiDrawArrays, (GLenum mode, const GLint *firsts, const GLsizei *counts, GLsizei n), (mode, firsts, counts, n)) \
   X(MultiDrawArraysIndirect, (GLenum mode, const void *at, GLsizei n, GLsizei step), (mode, at, n, step)) \
   X(MultiDrawArraysIndirectCount, (GLenum mode, const void *at, GLintptr n, GLsizei most, GLsizei step), \
     (mode, at, n, most, step)) \
   X(MultiDrawElements, (SEVERAL), (mode, counts, type, at, n)) \
   X(MultiDrawElementsBaseVertex, (SEVERAL, const GLint *vertices), (mode, counts, type, at, n, vertices)) \
   X(MultiDrawElementsIndirect, (GLenum mode, GLenum type, const void *at, GLsizei n, GLsizei step), \
     (mode, type, at, n, step)) \
   X(MultiDrawElementsIndirectCount, (GLenum mode, GLenum type, const void *at, GLintptr n, GLsizei most, GLsizei step), \
     (mode, type, at, n, most, step))

#define DISPATCHES(X) \
   X(DispatchCompute, (GLuint x, GLuint y, GLuint z), (x, y, z)) \
   X(DispatchComputeIndirect, (GLintptr at), (at))

#define OTHERS(X) \
   X(Begin,,) X(End,,) X(LinkProgram,,) X(CreateShaderProgramv,,) X(ObjectLabel,,) X(DebugMessageCallback,,) \
   X(DebugMessageControl,,)

#define USED(X) \
   X(Enable,,) X(Flush,,) X(GetIntegerv,,) X(GetObjectLabel,,) X(GetPointerv,,) X(GetProgramPipelineiv,,) X(IsEnabled,,)
/* clang-format on */

/* Mesa's are stubs that call the current context, so one of each serves EGL and GLX. */
#define DECLARE(name, parameters, arguments) __typeof__(gl##name) *(name);
static struct {
   DRAWS(DECLARE) DISPATCHES(DECLARE) OTHERS(DECLARE) USED(DECLARE)
} mesa;

static _Thread_local unsigned depth; /* glCallList() may come between glBegin() and glEnd() */
static _Thread_local bool has_compiled;

static void
hear(GLenum source, GLenum type, GLuint id, GLenum severity, GLsizei length, const GLchar *text,
     const void *data)
{
   (void)type, (void)id, (void)severity, (void)length, (void)data;
   if (source != GL_DEBUG_SOURCE_SHADER_COMPILER)
      return;

   send_record("message", "%s", text);
   has_compiled |= depth > 0;
   if (!depth)
      send_record("done", "%s", "");
}

static void
enter(void)
{
   if (depth++)
      return;
   capture_enter();

   void *listener = NULL;
   mesa.GetPointerv(GL_DEBUG_CALLBACK_FUNCTION, &listener);
   if (listener != (void *)hear || !mesa.IsEnabled(GL_DEBUG_OUTPUT)) {
      mesa.Enable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
      mesa.Enable(GL_DEBUG_OUTPUT);
      mesa.DebugMessageControl(GL_DONT_CARE, GL_DONT_CARE, GL_DONT_CARE, 0, NULL, GL_FALSE);
      mesa.DebugMessageControl(GL_DEBUG_SOURCE_SHADER_COMPILER, GL_DEBUG_TYPE_OTHER,
                               GL_DEBUG_SEVERITY_NOTIFICATION, 0, NULL, GL_TRUE);
      mesa.DebugMessageCallback(hear, NULL);
      send_record("done", "%s", "");
   }
}

static void
leave(const char *name, uint64_t state)
{
   if (--depth)
      return;
   if (has_compiled)
      send_record("done", "%s %" PRIx64, name, state);
   has_compiled = false;
   capture_leave();
}

/* Godot declares its uniforms in another order at each run. */
static uint64_t
hash_source(FILE *file)
{
   uint64_t hash = HASH_START, uniforms = 0;
   char *line = NULL;
   size_t capacity = 0;
   for (ssize_t length; (length = getline(&line, &capacity, file)) > 0;) {
      if (strncmp(line, "uniform ", strlen("uniform ")) == 0)
         uniforms += capture_hash(HASH_START, line, length);
      else
         hash = capture_hash(hash, line, length);
   }
   free(line);
   return capture_hash(hash, &uniforms, sizeof(uniforms));
}

/* Mesa has just written the program's file, under its number. */
static void
leave_link(GLuint program)
{
   char name[NAME_SIZE] = "";
   char *path = capture_path("%d/%u.shader_test", getpid(), program);
   FILE *file = fopen(path, "rbe");
   if (file) {
      capture_name(name, hash_source(file));
      fclose(file);

      char *kept = capture_path("%s.shader_test", name);
      if (rename(path, kept) != 0)
         err(2, "cannot write %s", kept);
      free(kept);
      mesa.ObjectLabel(GL_PROGRAM, program, -1, name);
   }
   free(path);
   leave(name, 0);
}

static uint64_t
hash_state(bool has_program)
{
   static const GLenum switches[] = {
      GL_BLEND,          GL_DEPTH_TEST,  GL_SAMPLE_ALPHA_TO_COVERAGE,
      GL_ALPHA_TEST,     GL_FOG,         GL_LIGHTING,
      GL_LIGHT0,         GL_LIGHT1,      GL_LIGHT2,
      GL_COLOR_MATERIAL, GL_TEXTURE_2D,  GL_NORMALIZE,
      GL_TEXTURE_GEN_S,  GL_CLIP_PLANE0,
   };
   /* The others are an error unless the context has the fixed functions. */
   const size_t in_every_context = 3;

   uint64_t state = 1;
   for (size_t i = 0; i < (has_program ? in_every_context : sizeof(switches) / sizeof(GLenum)); i++)
      state = 2 * state + mesa.IsEnabled(switches[i]);
   return state;
}

static void
count_draw(char name[NAME_SIZE], GLint program)
{
   if (program)
      mesa.GetObjectLabel(GL_PROGRAM, program, NAME_SIZE, NULL, name);
   ++*capture_draws(name);
}

/* What a pipeline of separate programs compiles goes to that of its `last` stage. */
static void
leave_draw(GLenum last)
{
   char name[NAME_SIZE] = NO_PROGRAM;
   GLint program = 0, pipeline = 0, vertex = 0;
   if (depth == 1) {
      mesa.GetIntegerv(GL_CURRENT_PROGRAM, &program);
      if (!program)
         mesa.GetIntegerv(GL_PROGRAM_PIPELINE_BINDING, &pipeline);
      if (pipeline)
         mesa.GetProgramPipelineiv(pipeline, last, &program);
      if (pipeline && last == GL_FRAGMENT_SHADER)
         mesa.GetProgramPipelineiv(pipeline, GL_VERTEX_SHADER, &vertex);
      if (vertex && vertex != program)
         count_draw(name, vertex);
      if (program || !vertex)
         count_draw(name, program);
   }
   leave(name, depth == 1 && has_compiled ? hash_state(program || pipeline) : 0);
}

#define WRAP(name, parameters, arguments, last)                                                    \
   static void wrap_##name parameters                                                              \
   {                                                                                               \
      enter();                                                                                     \
      mesa.name arguments;                                                                         \
      leave_draw(last);                                                                            \
   }
#define WRAP_DRAW(name, parameters, arguments) WRAP(name, parameters, arguments, GL_FRAGMENT_SHADER)
#define WRAP_DISPATCH(name, parameters, arguments)                                                 \
   WRAP(name, parameters, arguments, GL_COMPUTE_SHADER)
DRAWS(WRAP_DRAW)
DISPATCHES(WRAP_DISPATCH)

static void
wrap_Begin(GLenum mode)
{
   enter();
   mesa.Begin(mode);
}

static void
wrap_End(void)
{
   mesa.End();
   if (depth) {
      mesa.Flush(); /* Mesa would put the draw off until the state changes */
      leave_draw(GL_FRAGMENT_SHADER);
   }
}

static void
wrap_LinkProgram(GLuint program)
{
   enter();
   mesa.LinkProgram(program);
   leave_link(program);
}

static GLuint
wrap_CreateShaderProgramv(GLenum stage, GLsizei count, const GLchar *const *texts)
{
   enter();
   const GLuint program = mesa.CreateShaderProgramv(stage, count, texts);
   leave_link(program);
   return program;
}

/* The labels and the debug output are taken. */
static void
ignore(void)
{
}
#define wrap_ObjectLabel          ignore
#define wrap_DebugMessageCallback ignore
#define wrap_DebugMessageControl  ignore

static void *(*mesa_egl_lookup)(const char *name);
static void *(*mesa_glx_lookup)(const GLubyte *name);

static void *
wrapped(const char *asked, void *function)
{
#define CHOOSE(name, parameters, arguments)                                                        \
   if (capture_is_function(asked, "gl" #name))                                                     \
      return (void *)wrap_##name;
   DRAWS(CHOOSE) DISPATCHES(CHOOSE) OTHERS(CHOOSE) return function;
}

static void *
egl_lookup(const char *name)
{
   void *function = mesa_egl_lookup(name);
   return function ? wrapped(name, function) : NULL;
}

static void *
glx_lookup(const GLubyte *name)
{
   void *function = mesa_glx_lookup(name);
   return function ? wrapped((const char *)name, function) : NULL;
}

static void
start(void *(*lookup)(const char *name))
{
#define FIND(name, parameters, arguments) mesa.name = (__typeof__(mesa.name))lookup("gl" #name);
   DRAWS(FIND) DISPATCHES(FIND) OTHERS(FIND) USED(FIND);

   char *directory = capture_path("%d", getpid());
   mkdir(directory, 0755);
   setenv("MESA_SHADER_CAPTURE_PATH", directory, 1);
   free(directory);
}

EXPORT EGLBoolean
__egl_Main(uint32_t version, const __EGLapiExports *exports, __EGLvendorInfo *vendor,
           __EGLapiImports *imports)
{
   const __PFNEGLMAINPROC mesa_main =
      (__PFNEGLMAINPROC)capture_driver_symbol("libEGL_mesa.so.0", __EGL_MAIN_PROTO_NAME);
   if (!mesa_main(version, exports, vendor, imports))
      return EGL_FALSE;

   mesa_egl_lookup = imports->getProcAddress;
   imports->getProcAddress = egl_lookup;
   start(mesa_egl_lookup);
   return EGL_TRUE;
}

static void *
glx_lookup_text(const char *name)
{
   return mesa_glx_lookup((const GLubyte *)name);
}

EXPORT Bool
__glx_Main(uint32_t version, const __GLXapiExports *exports, __GLXvendorInfo *vendor,
           __GLXapiImports *imports)
{
   const __PFNGLXMAINPROC mesa_main =
      (__PFNGLXMAINPROC)capture_driver_symbol("libGLX_mesa.so.0", __GLX_MAIN_PROTO_NAME);
   if (!mesa_main(version, exports, vendor, imports))
      return False;

   mesa_glx_lookup = imports->getProcAddress;
   imports->getProcAddress = glx_lookup;
   start(glx_lookup_text);
   return True;
}
