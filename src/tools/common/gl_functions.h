/* SPDX-License-Identifier: MIT */

/* GL's functions come from eglGetProcAddress, so that the one library that has to be Mesa's is
 * libEGL. Mesa gives each of them whatever the context offers. gl_driver_open() fills the table.
 */

#ifndef TOOLS_GL_FUNCTIONS_H
#define TOOLS_GL_FUNCTIONS_H

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>
#include <GL/glext.h>

/* clang-format off */
#define GL_FUNCTIONS(X) \
   X(ActiveTexture) X(AttachShader) X(BeginQuery) X(BeginTransformFeedback) X(BindAttribLocation) \
   X(BindBuffer) X(BindBufferBase) X(BindFramebuffer) X(BindImageTexture) X(BindProgramARB) \
   X(BindRenderbuffer) X(BindTexture) X(BindVertexArray) X(BufferData) X(CheckFramebufferStatus) \
   X(Clear) X(ClearBufferfv) X(ClearBufferuiv) X(ClearDepthf) X(ClientActiveTexture) \
   X(ColorPointer) X(CompileShader) X(CreateProgram) X(CreateShader) X(DebugMessageCallback) \
   X(DebugMessageControl) X(DeleteFramebuffers) X(DeleteProgram) X(DeleteProgramsARB) \
   X(DeleteShader) X(DepthFunc) X(Disable) X(DispatchCompute) X(DrawArrays) X(DrawBuffers) \
   X(EGLImageTargetTexture2DOES) X(Enable) X(EnableClientState) X(EnableVertexAttribArray) \
   X(EndQuery) X(EndTransformFeedback) X(Finish) X(FogCoordPointer) X(Fogfv) \
   X(FramebufferRenderbuffer) X(FramebufferTexture1D) X(FramebufferTexture2D) \
   X(FramebufferTextureLayer) X(FrontFace) X(GenBuffers) X(GenFramebuffers) X(GenProgramsARB) \
   X(GenQueries) \
   X(GenRenderbuffers) X(GenTextures) X(GenVertexArrays) X(GetActiveAttrib) X(GetActiveUniform) \
   X(GetActiveUniformBlockName) X(GetActiveUniformBlockiv) X(GetActiveUniformsiv) \
   X(GetAttribLocation) X(GetError) X(GetIntegerv) X(GetProgramInfoLog) X(GetProgramInterfaceiv) \
   X(GetProgramResourceName) X(GetProgramResourceiv) X(GetProgramiv) X(GetQueryObjectui64v) \
   X(GetShaderInfoLog) X(GetShaderiv) X(GetString) X(GetStringi) X(GetUniformLocation) \
   X(GetUniformiv) X(Lightfv) X(LinkProgram) X(LoadMatrixf) X(MapBufferRange) X(Materialfv) \
   X(MatrixMode) X(MemoryBarrier) X(NormalPointer) X(PatchParameteri) \
   X(ProgramEnvParameter4fvARB) X(ProgramLocalParameter4fvARB) X(ProgramParameteri) \
   X(ProgramStringARB) X(ReadBuffer) X(ReadPixels) X(RenderbufferStorage) \
   X(SecondaryColorPointer) X(ShaderSource) X(ShaderStorageBlockBinding) X(TexBuffer) \
   X(TexCoordPointer) X(TexParameteri) X(TexStorage1D) X(TexStorage2D) X(TexStorage2DMultisample) \
   X(TexStorage3D) X(TexStorage3DMultisample) X(TexSubImage1D) X(TexSubImage2D) X(TexSubImage3D) \
   X(TransformFeedbackVaryings) X(Uniform1dv) X(Uniform1fv) X(Uniform1i) X(Uniform1iv) \
   X(Uniform1uiv) X(Uniform2dv) X(Uniform2fv) X(Uniform2iv) X(Uniform2uiv) X(Uniform3dv) \
   X(Uniform3fv) X(Uniform3iv) X(Uniform3uiv) X(Uniform4dv) X(Uniform4fv) X(Uniform4iv) \
   X(Uniform4uiv) X(UniformBlockBinding) X(UniformMatrix2dv) X(UniformMatrix2fv) \
   X(UniformMatrix2x3dv) X(UniformMatrix2x3fv) X(UniformMatrix2x4dv) X(UniformMatrix2x4fv) \
   X(UniformMatrix3dv) X(UniformMatrix3fv) X(UniformMatrix3x2dv) X(UniformMatrix3x2fv) \
   X(UniformMatrix3x4dv) X(UniformMatrix3x4fv) X(UniformMatrix4dv) X(UniformMatrix4fv) \
   X(UniformMatrix4x2dv) X(UniformMatrix4x2fv) X(UniformMatrix4x3dv) X(UniformMatrix4x3fv) \
   X(UnmapBuffer) X(UseProgram) X(VertexAttribIPointer) X(VertexAttribLPointer) \
   X(VertexAttribPointer) X(VertexPointer) X(Viewport)
/* clang-format on */

#define DECLARE(name) __typeof__(gl##name) *(name);
extern struct gl_functions {
   GL_FUNCTIONS(DECLARE)
} gl;
#undef DECLARE

#endif
