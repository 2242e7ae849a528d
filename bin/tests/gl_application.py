# SPDX-License-Identifier: MIT
"""An ordinary OpenGL ES program, which unlike the runner leaves the shader cache on. It prints GL_VERSION."""
from ctypes import CDLL, byref, c_char_p, c_int, c_void_p

EGL_PLATFORM_SURFACELESS_MESA, EGL_CONTEXT_CLIENT_VERSION, EGL_NONE = 0x31DD, 0x3098, 0x3038
GL_VERSION, GL_VERTEX_SHADER, GL_FRAGMENT_SHADER = 0x1F02, 0x8B31, 0x8B30
SOURCES = {GL_VERTEX_SHADER: b'attribute vec4 p; void main() { gl_Position = p * p.x + p.y; }',
           GL_FRAGMENT_SHADER: b'void main() { gl_FragColor = gl_FragCoord; }'}

egl, gl = CDLL('libEGL.so.1'), CDLL('libGLESv2.so.2')
egl.eglGetPlatformDisplay.restype = egl.eglCreateContext.restype = c_void_p
gl.glGetString.restype = c_char_p

display = c_void_p(egl.eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, None, None))
assert egl.eglInitialize(display, None, None)
context = c_void_p(egl.eglCreateContext(display, None, None, (c_int * 3)(EGL_CONTEXT_CLIENT_VERSION, 2, EGL_NONE)))
assert egl.eglMakeCurrent(display, None, None, context)
print(gl.glGetString(GL_VERSION).decode())

program = gl.glCreateProgram()
for stage, source in SOURCES.items():
    shader = gl.glCreateShader(stage)
    gl.glShaderSource(shader, 1, byref(c_char_p(source)), None)
    gl.glCompileShader(shader)
    gl.glAttachShader(program, shader)
gl.glLinkProgram(program)

# This waits for the cache's writes.
egl.eglMakeCurrent(display, None, None, None)
egl.eglDestroyContext(display, context)
egl.eglTerminate(display)
