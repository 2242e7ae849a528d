/* SPDX-License-Identifier: MIT */

/* Links each program in a surfaceless context and collects the compiler's KHR_debug messages.
 *
 * Desktop GLSL goes to a compatibility context, and to a core context only when it asks for more
 * than that offers.
 */

#include "gl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gl_functions.h"

#define MAX_REASON_LENGTH 1024

struct gl_functions gl;
static EGLDisplay display;

const char *const compile_event_names[] = {
   [COMPILE_MESSAGE] = "message", [COMPILE_LINKED] = "linked",   [COMPILE_SKIPPED] = "skipped",
   [COMPILE_FAILED] = "failed",   [COMPILE_REFUSED] = "refused",
};

enum profile {
   PROFILE_COMPAT,
   PROFILE_CORE,
   PROFILE_ES,
   NUM_PROFILES,
};

struct gl_compiler {
   compile_listener listener;
   void *data;

   /* Each is made on first use. */
   EGLContext contexts[NUM_PROFILES];
   bool tried[NUM_PROFILES];
   EGLContext current;
   char renderer[128];
};

static void
add_flag(const char *variable, const char *flag)
{
   const char *flags = getenv(variable);
   char *joined;
   if (flags && *flags && asprintf(&joined, "%s,%s", flags, flag) >= 0) {
      setenv(variable, joined, 1);
      free(joined);
   } else {
      setenv(variable, flag, 1);
   }
}

/* Makes drivers compile on this thread and without a cache, and makes the front end as lenient as
 * it is for the applications that the shaders come from.
 */
static void
request_statistics(bool at_link_time)
{
   if (at_link_time) {
      add_flag("ST_DEBUG", "precompile");
      add_flag("V3D_DEBUG", "precompile");
      add_flag("LIMA_DEBUG", "precompile");
   }
   setenv("shader_precompile", at_link_time ? "true" : "false", 1);
   add_flag("FD_MESA_DEBUG", "shaderdb");
   setenv("GALLIUM_THREAD", "0", 1);
   setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
   setenv("allow_glsl_120_subset_in_110", "true", 1);
   setenv("allow_glsl_builtin_variable_redeclaration", "true", 1);
   setenv("allow_glsl_compat_shaders", "true", 1);
   setenv("allow_glsl_extension_directive_midshader", "true", 1);
}

const char *
gl_driver_open(bool compile_at_link_time)
{
   request_statistics(compile_at_link_time);

   display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
   if (display == EGL_NO_DISPLAY || !eglInitialize(display, NULL, NULL))
      return "EGL found no driver; run this under `mesa-sched env`";

#define LOAD(name)                                                                                 \
   gl.name = (__typeof__(gl.name))eglGetProcAddress("gl" #name);                                   \
   if (!gl.name)                                                                                   \
      return "the driver has no gl" #name;
   GL_FUNCTIONS(LOAD)
#undef LOAD

   return NULL;
}

static void GLAPIENTRY
forward_message(GLenum source, GLenum type, GLuint id, GLenum severity, GLsizei length,
                const GLchar *message, const void *data)
{
   (void)source, (void)type, (void)id, (void)severity, (void)length;
   const struct gl_compiler *compiler = data;

   /* V3D ends its fallback messages with a serial number, which depends on what the context
    * compiled before and would make the log depend on how the files were shared out.
    */
   const bool is_fallback = strstr(message, "Falling back") == message;
   const char *serial = is_fallback ? strstr(message, " prog ") : NULL;
   char *stable = serial ? strndup(message, (size_t)(serial - message)) : NULL;
   compiler->listener(compiler->data, COMPILE_MESSAGE, stable ? stable : message);
   free(stable);
}

static void
listen_to_compiler(struct gl_compiler *compiler)
{
   gl.Enable(GL_DEBUG_OUTPUT);
   gl.Enable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
   gl.DebugMessageControl(GL_DONT_CARE, GL_DONT_CARE, GL_DONT_CARE, 0, NULL, GL_FALSE);
   gl.DebugMessageControl(GL_DEBUG_SOURCE_SHADER_COMPILER, GL_DEBUG_TYPE_OTHER,
                          GL_DEBUG_SEVERITY_NOTIFICATION, 0, NULL, GL_TRUE);
   gl.DebugMessageCallback(forward_message, compiler);
}

static bool
use_profile(struct gl_compiler *compiler, enum profile profile)
{
   static const EGLint attributes[NUM_PROFILES][5] = {
      [PROFILE_COMPAT] = {EGL_NONE},
      [PROFILE_CORE] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 2, EGL_NONE},
      [PROFILE_ES] = {EGL_CONTEXT_MAJOR_VERSION, 2, EGL_NONE},
   };

   eglBindAPI(profile == PROFILE_ES ? EGL_OPENGL_ES_API : EGL_OPENGL_API);

   const bool is_new = !compiler->tried[profile];
   if (is_new) {
      compiler->tried[profile] = true;
      compiler->contexts[profile] =
         eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes[profile]);
   }

   EGLContext context = compiler->contexts[profile];
   if (context == EGL_NO_CONTEXT)
      return false;
   if (context != compiler->current &&
       !eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context))
      return false;

   compiler->current = context;
   if (is_new)
      listen_to_compiler(compiler);
   return true;
}

struct gl_compiler *
gl_compiler_create(compile_listener listener, void *data)
{
   struct gl_compiler *compiler = calloc(1, sizeof(*compiler));
   if (!compiler)
      return NULL;

   compiler->listener = listener;
   compiler->data = data;
   if (!use_profile(compiler, PROFILE_COMPAT) && !use_profile(compiler, PROFILE_ES)) {
      gl_compiler_destroy(compiler);
      return NULL;
   }

   snprintf(compiler->renderer, sizeof(compiler->renderer), "%s",
            (const char *)gl.GetString(GL_RENDERER));
   return compiler;
}

void
gl_compiler_destroy(struct gl_compiler *compiler)
{
   eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
   for (int profile = 0; profile < NUM_PROFILES; profile++) {
      if (compiler->contexts[profile] != EGL_NO_CONTEXT)
         eglDestroyContext(display, compiler->contexts[profile]);
   }
   eglReleaseThread();
   free(compiler);
}

const char *
gl_compiler_renderer(const struct gl_compiler *compiler)
{
   return compiler->renderer;
}

static bool
has_extension(bool is_core, const char *name)
{
   if (is_core) {
      GLint count = 0;
      gl.GetIntegerv(GL_NUM_EXTENSIONS, &count);
      for (GLint i = 0; i < count; i++) {
         /* The name may lack its "GL_". */
         const char *at = strstr((const char *)gl.GetStringi(GL_EXTENSIONS, (GLuint)i), name);
         if (at && strcmp(at, name) == 0)
            return true;
      }
      return false;
   }

   const size_t length = strlen(name);
   const char *all = (const char *)gl.GetString(GL_EXTENSIONS);
   for (const char *at = strstr(all, name); at; at = strstr(at + length, name)) {
      if (at[length] == ' ' || at[length] == '\0')
         return true;
   }
   return false;
}

/* Makes the profile current if it can compile the file; else says what it lacks. */
static bool
try_profile(struct gl_compiler *compiler, enum profile profile, const struct shader_file *file,
            char reason[MAX_REASON_LENGTH])
{
   if (!use_profile(compiler, profile)) {
      snprintf(reason, MAX_REASON_LENGTH, "needs OpenGL%s", file->is_es ? " ES" : "");
      return false;
   }

   const char *version = (const char *)gl.GetString(GL_SHADING_LANGUAGE_VERSION);
   if (file->glsl_version > shader_parse_version(version ? version : "")) {
      snprintf(reason, MAX_REASON_LENGTH, "needs GLSL%s %u.%02u", file->is_es ? " ES" : "",
               file->glsl_version / 100, file->glsl_version % 100);
      return false;
   }

   for (unsigned i = 0; i < file->num_extensions; i++) {
      if (!has_extension(profile == PROFILE_CORE, file->extensions[i])) {
         snprintf(reason, MAX_REASON_LENGTH, "needs %s", file->extensions[i]);
         return false;
      }
   }
   return true;
}

static void
report_failure(const struct gl_compiler *compiler, const char *step, const char *error)
{
   char reason[2 * MAX_REASON_LENGTH];
   snprintf(reason, sizeof(reason), "%s error: %s", step, error);
   compiler->listener(compiler->data, COMPILE_FAILED, reason);
}

static bool
attach_shader(const struct gl_compiler *compiler, GLuint program,
              const struct shader_source *source)
{
   const GLuint shader = gl.CreateShader(source->gl_target);
   if (!shader) {
      char reason[MAX_REASON_LENGTH];
      snprintf(reason, sizeof(reason), "needs %s shaders", source->stage);
      compiler->listener(compiler->data, COMPILE_SKIPPED, reason);
      return false;
   }

   GLint compiled = GL_FALSE;
   gl.ShaderSource(shader, 1, &source->text, NULL);
   gl.CompileShader(shader);
   gl.GetShaderiv(shader, GL_COMPILE_STATUS, &compiled);

   if (compiled) {
      gl.AttachShader(program, shader);
   } else {
      char error[MAX_REASON_LENGTH] = "";
      gl.GetShaderInfoLog(shader, sizeof(error), NULL, error);
      report_failure(compiler, source->stage, error);
   }

   gl.DeleteShader(shader);
   return compiled;
}

static bool
link_program(const struct gl_compiler *compiler, GLuint program, const struct shader_file *file)
{
   bool has_one_stage = true;
   for (unsigned i = 0; i < file->num_sources; i++) {
      if (!attach_shader(compiler, program, &file->sources[i]))
         return false;
      has_one_stage &= file->sources[i].gl_target == file->sources[0].gl_target;
   }

   /* The linker would take a lone stage's outputs for dead. */
   if (file->is_separable || has_one_stage)
      gl.ProgramParameteri(program, GL_PROGRAM_SEPARABLE, GL_TRUE);

   for (unsigned i = 0; i < file->num_bindings; i++)
      gl.BindAttribLocation(program, file->bindings[i].location, file->bindings[i].name);

   GLint linked = GL_FALSE;
   gl.LinkProgram(program);
   gl.GetProgramiv(program, GL_LINK_STATUS, &linked);
   if (!linked) {
      char error[MAX_REASON_LENGTH] = "";
      gl.GetProgramInfoLog(program, sizeof(error), NULL, error);
      report_failure(compiler, "link", error);
   }
   return linked;
}

unsigned
gl_compiler_link(const struct gl_compiler *compiler, const struct shader_file *file)
{
   const GLuint program = gl.CreateProgram();
   if (link_program(compiler, program, file))
      return program;
   gl.DeleteProgram(program);
   return 0;
}

unsigned
gl_compiler_bind_arb(const struct gl_compiler *compiler, const struct shader_source *source)
{
   GLuint program = 0;
   gl.GetError(); /* forgets an earlier file's error */
   gl.GenProgramsARB(1, &program);
   gl.BindProgramARB(source->gl_target, program);
   gl.ProgramStringARB(source->gl_target, GL_PROGRAM_FORMAT_ASCII_ARB,
                       (GLsizei)strlen(source->text), source->text);
   if (gl.GetError() == GL_NO_ERROR)
      return program;

   const char *error = (const char *)gl.GetString(GL_PROGRAM_ERROR_STRING_ARB);
   report_failure(compiler, source->stage, error ? error : "no ARB programs in this profile");
   gl.DeleteProgramsARB(1, &program);
   return 0;
}

bool
gl_compiler_select(struct gl_compiler *compiler, const struct shader_file *file)
{
   char reason[MAX_REASON_LENGTH], core_reason[MAX_REASON_LENGTH];

   bool supported = try_profile(compiler, file->is_es ? PROFILE_ES : PROFILE_COMPAT, file, reason);
   if (!supported && !file->is_es && !file->sources[0].is_arb_program)
      supported = try_profile(compiler, PROFILE_CORE, file, core_reason);

   if (!supported)
      compiler->listener(compiler->data, COMPILE_SKIPPED, reason);
   return supported;
}

bool
gl_compiler_is_core(const struct gl_compiler *compiler)
{
   return compiler->current == compiler->contexts[PROFILE_CORE];
}

bool
gl_compiler_has_extension(const struct gl_compiler *compiler, const char *name)
{
   return has_extension(gl_compiler_is_core(compiler), name);
}

void
gl_compiler_compile(struct gl_compiler *compiler, const struct shader_file *file)
{
   if (!gl_compiler_select(compiler, file))
      return;

   GLuint program = 0;
   if (file->sources[0].is_arb_program) {
      for (unsigned i = 0; i < file->num_sources; i++) {
         program = gl_compiler_bind_arb(compiler, &file->sources[i]);
         if (!program)
            return;
         gl.DeleteProgramsARB(1, &program);
      }
   } else {
      program = gl_compiler_link(compiler, file);
      gl.DeleteProgram(program);
   }

   for (unsigned i = 0; program && i < file->num_sources; i++)
      compiler->listener(compiler->data, COMPILE_LINKED, file->sources[i].stage);
}
