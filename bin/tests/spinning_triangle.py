# SPDX-License-Identifier: MIT
"""A program for the tests to trace: three frames on a pbuffer. Usage: gl|es FRAGMENT_COLOUR"""
import ctypes
import sys
from ctypes import byref, c_char_p, c_float, c_int, c_void_p

SURFACELESS, NONE, FRAMES, SIZE = 0x31dd, 0x3038, 3, 48
SURFACE_TYPE, RED_SIZE, RENDERABLE_TYPE, WIDTH, HEIGHT, CLIENT_VERSION = 0x3033, 0x3024, 0x3040, 0x3057, 0x3056, 0x3098
VERTEX_SHADER, FRAGMENT_SHADER, FLOAT, TRIANGLES, COLOUR_BUFFER = 0x8b31, 0x8b30, 0x1406, 4, 0x4000

VERTEX = '''attribute vec2 corner; uniform float angle; varying vec2 at;
void main() {
   at = corner;
   gl_Position = vec4(mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * corner, 0, 1);
}'''
FRAGMENT = '''#ifdef GL_ES
precision highp float;
#endif
varying vec2 at;
void main() { gl_FragColor = %s; }'''

egl = ctypes.CDLL('libEGL.so.1')
egl.eglGetProcAddress.restype = c_void_p


def call(name, *arguments, returns=c_int):
    function = ctypes.CFUNCTYPE(returns)(egl.eglGetProcAddress(name.encode()))
    function.argtypes = None
    return function(*arguments)


def handle(name, *arguments):
    return c_void_p(call(name, *arguments, returns=c_void_p))


def attributes(*words):
    return (c_int * (len(words) + 1))(*words, NONE)


def main(api, colour):
    display, config = handle('eglGetPlatformDisplay', SURFACELESS, None, None), c_void_p()
    call('eglInitialize', display, None, None)
    call('eglBindAPI', 0x30a0 if api == 'es' else 0x30a2)
    call('eglChooseConfig', display, attributes(SURFACE_TYPE, 1, RED_SIZE, 8, RENDERABLE_TYPE, 4 if api == 'es' else 8),
         byref(config), 1, byref(c_int()))
    surface = handle('eglCreatePbufferSurface', display, config, attributes(WIDTH, SIZE, HEIGHT, SIZE))
    context = handle('eglCreateContext', display, config, None, attributes(CLIENT_VERSION, 2))
    assert call('eglMakeCurrent', display, surface, surface, context)

    program = call('glCreateProgram')
    for kind, text in ((VERTEX_SHADER, VERTEX), (FRAGMENT_SHADER, FRAGMENT % colour)):
        shader = call('glCreateShader', kind)
        call('glShaderSource', shader, 1, byref(c_char_p(text.encode())), None)
        call('glCompileShader', shader)
        call('glAttachShader', program, shader)
    call('glLinkProgram', program)
    call('glUseProgram', program)

    corners = (c_float * 6)(-0.8, -0.6, 0.8, -0.6, 0, 0.9)
    call('glViewport', 0, 0, SIZE, SIZE)
    call('glVertexAttribPointer', 0, 2, FLOAT, 0, 0, corners)
    call('glEnableVertexAttribArray', 0)
    for frame in range(FRAMES):
        call('glClear', COLOUR_BUFFER)
        call('glUniform1f', call('glGetUniformLocation', program, b'angle'), c_float(frame / 2))
        call('glDrawArrays', TRIANGLES, 0, 3)
        call('eglSwapBuffers', display, surface)


if __name__ == '__main__':
    main(*sys.argv[1:])
