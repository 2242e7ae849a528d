/* SPDX-License-Identifier: MIT */

/* A colour buffer for each of the fragment shader's outputs, and a depth buffer. */

#include "draw.h"

#define MAX_COLOUR_BUFFERS 8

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
         const struct texture texture = make_colour_target(
            variable->type->shape.scalar, has_floats && renders_to_floats(draw->round), size);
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
   gl.FrontFace(shows_back_faces(draw->round) ? GL_CW : GL_CCW);
   gl.Disable(GL_DITHER);
   gl.Enable(GL_DEPTH_TEST);
   gl.DepthFunc(GL_ALWAYS);
   gl.ClearDepthf(UNWRITTEN_DEPTH);
   gl.Clear(GL_DEPTH_BUFFER_BIT);
}
