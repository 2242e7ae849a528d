# SPDX-License-Identifier: MIT
"""An OpenGL ES program with no shader, so whatever is compiled for it is the driver's own."""
from ctypes import CDLL, byref, c_int, c_uint, c_void_p

EGL_PLATFORM_SURFACELESS_MESA, EGL_CONTEXT_CLIENT_VERSION, EGL_NONE = 0x31DD, 0x3098, 0x3038
GL_TEXTURE_2D, GL_RGBA, GL_UNSIGNED_BYTE, GL_COLOR_BUFFER_BIT = 0x0DE1, 0x1908, 0x1401, 0x4000
GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_LINEAR, GL_READ_FRAMEBUFFER = 0x8D40, 0x8CE0, 0x2601, 0x8CA8

egl, gl = CDLL('libEGL.so.1'), CDLL('libGLESv2.so.2')
egl.eglGetPlatformDisplay.restype = egl.eglCreateContext.restype = c_void_p
display = c_void_p(egl.eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, None, None))
assert egl.eglInitialize(display, None, None)
context = c_void_p(egl.eglCreateContext(display, None, None, (c_int * 3)(EGL_CONTEXT_CLIENT_VERSION, 2, EGL_NONE)))
assert egl.eglMakeCurrent(display, None, None, context)

for binding in (GL_FRAMEBUFFER, GL_READ_FRAMEBUFFER):
    texture, framebuffer = c_uint(), c_uint()
    gl.glGenTextures(1, byref(texture))
    gl.glBindTexture(GL_TEXTURE_2D, texture)
    gl.glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 64, 64, 0, GL_RGBA, GL_UNSIGNED_BYTE, None)
    gl.glGenFramebuffers(1, byref(framebuffer))
    gl.glBindFramebuffer(binding, framebuffer)
    gl.glFramebufferTexture2D(binding, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0)

# A masked clear and a blit that scales are beyond the fixed hardware.
gl.glColorMask(1, 0, 1, 1)
gl.glClear(GL_COLOR_BUFFER_BIT)
gl.glBlitFramebuffer(0, 0, 13, 17, 3, 5, 40, 50, GL_COLOR_BUFFER_BIT, GL_LINEAR)

egl.eglMakeCurrent(display, None, None, None)
egl.eglDestroyContext(display, context)
egl.eglTerminate(display)
