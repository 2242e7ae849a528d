/* SPDX-License-Identifier: MIT */

/* Preloaded into piglit's shader_runner, so that it finds every GL function through EGL.
 *
 * piglit otherwise asks the system's libGL, whose functions do nothing in a context that a Mesa
 * without libglvnd has made.
 */

#include <stdint.h>

#define EGL_NO_X11
#include <EGL/egl.h>

void *waffle_dl_sym(int32_t library, const char *name);
void *glXGetProcAddressARB(const char *name);

void *
waffle_dl_sym(int32_t library, const char *name)
{
   (void)library;
   return (void *)eglGetProcAddress(name);
}

void *
glXGetProcAddressARB(const char *name)
{
   return (void *)eglGetProcAddress(name);
}
