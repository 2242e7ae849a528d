# SPDX-License-Identifier: MIT
"""Draws 3 times with glBegin(), dispatches 5 times, and draws 7 times with separate programs."""
from ctypes import CDLL, byref, c_char_p, c_int, c_long, c_uint, c_void_p

EGL_PLATFORM_SURFACELESS_MESA, EGL_CONTEXT_CLIENT_VERSION, EGL_NONE = 0x31DD, 0x3098, 0x3038
EGL_OPENGL_ES_API, EGL_OPENGL_API = 0x30A0, 0x30A2
GL_TRIANGLES, GL_FRAMEBUFFER, GL_RENDERBUFFER, GL_RGBA8, GL_COLOR_ATTACHMENT0 = 4, 0x8D40, 0x8D41, 0x8058, 0x8CE0
GL_SHADER_STORAGE_BUFFER, GL_STATIC_DRAW = 0x90D2, 0x88E4
# Each stage's name, its bit, and its source.
VERTEX = 0x8B31, 1, 'in vec4 p; void main() { gl_Position = p * p.x; }'
FRAGMENT = 0x8B30, 2, 'out highp vec4 colour; void main() { colour = gl_FragCoord; }'
COMPUTE = 0x91B9, 32, 'layout(local_size_x = 8) in; buffer B { uint n; }; void main() { atomicAdd(n, 1u); }'

egl, gl = CDLL('libEGL.so.1'), CDLL('libOpenGL.so.0')
egl.eglGetPlatformDisplay.restype = egl.eglCreateContext.restype = c_void_p
display = c_void_p(egl.eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, None, None))
assert egl.eglInitialize(display, None, None)


def generated(function):
    name = c_uint()
    function(1, byref(name))
    return name


def start(api, version):
    egl.eglBindAPI(api)
    context = egl.eglCreateContext(display, None, None, (c_int * 3)(EGL_CONTEXT_CLIENT_VERSION, version, EGL_NONE))
    assert egl.eglMakeCurrent(display, None, None, c_void_p(context))
    gl.glBindFramebuffer(GL_FRAMEBUFFER, generated(gl.glGenFramebuffers))
    gl.glBindRenderbuffer(GL_RENDERBUFFER, colours := generated(gl.glGenRenderbuffers))
    gl.glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 8, 8)
    gl.glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, colours)
    gl.glViewport(0, 0, 8, 8)


def use(*stages):
    gl.glBindProgramPipeline(pipeline := generated(gl.glGenProgramPipelines))
    for stage, bit, text in stages:
        program = gl.glCreateShaderProgramv(stage, 1, byref(c_char_p(f'#version 310 es\n{text}'.encode())))
        gl.glUseProgramStages(pipeline, bit, program)


start(EGL_OPENGL_API, 1)
for _ in range(3):
    gl.glBegin(GL_TRIANGLES)
    for corner in ((0, 0), (1, 0), (0, 1)):
        gl.glVertex2i(*corner)
    gl.glEnd()
assert not gl.glGetError()

start(EGL_OPENGL_ES_API, 3)
use(COMPUTE)
gl.glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, generated(gl.glGenBuffers))
gl.glBufferData(GL_SHADER_STORAGE_BUFFER, c_long(4), None, GL_STATIC_DRAW)
for _ in range(5):
    gl.glDispatchCompute(1, 1, 1)
use(VERTEX, FRAGMENT)
for _ in range(7):
    gl.glDrawArrays(GL_TRIANGLES, 0, 3)
assert not gl.glGetError()
