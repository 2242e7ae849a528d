# SPDX-License-Identifier: MIT
"""Renames what older GLSL spells differently, since glslang makes SPIR-V only from 1.40 and ES 3.10 on."""

import dataclasses
import re

from .source import Language, Source, without_comments
from .stages import Stage
from .translation import Skipped

_FIXED_FUNCTION = re.compile(r'\b(?:ftransform|gl_(?:Vertex|Normal|Color|SecondaryColor|FogCoord|FogFragCoord|TexCoord|'
                             r'MultiTexCoord\d|(?:Front|Back)\w*(?:Color|Material|Product)|'
                             r'\w+Matrix\w*|Light\w+|Fog))\b')
_LOOKUP = re.compile(r'\btexture(?:[123]D(?:Rect|Array)?|Cube)(Proj)?(Lod|Grad)?(?:EXT|ARB)?\b')
_SHADOW_LOOKUP = re.compile(r'\bshadow[12]D(?:Rect|Array)?(Proj)?(EXT)?\b')
# Desktop GLSL's gave a vector.
_SHADOW_MACRO = '#define mesa_sched_shadow{0}(map, at) vec4(texture{0}(map, at))\n'
_BUILT_IN_SINCE = re.compile(r'#[ \t]*extension[ \t]+GL_(?:OES_standard_derivatives|OES_texture_3D|EXT_frag_depth|'
                             r'(?:EXT|ARB)_draw_buffers|(?:EXT|ARB)_shader_texture_lod|EXT_shadow_samplers|'
                             r'EXT_texture_array)\b.*')
# Ordinary names in the old languages, which the new ones have taken.
_TAKEN = re.compile(r'\b(?:texture|sample|buffer|shared|patch|filter|sampler|smooth|layout)\b')
_COLOUR = 'mesa_sched_colour'


def _renamed(source: Source) -> str:
    body = source.body
    if source.language.version < 130:
        body = _TAKEN.sub(r'\g<0>_', body)
    body = _BUILT_IN_SINCE.sub('', _LOOKUP.sub(r'texture\1\2', body))
    body = _SHADOW_LOOKUP.sub(lambda match: ('texture' if match[2] else 'mesa_sched_shadow') + (match[1] or ''), body)
    for old, new in (('attribute', 'in'), ('varying', 'in' if source.stage is Stage.FRAGMENT else 'out'),
                     ('gl_FragColor', f'{_COLOUR}[0]'), ('gl_FragData', _COLOUR), ('gl_FragDepthEXT', 'gl_FragDepth')):
        body = re.sub(rf'\b{old}\b', new, body)
    return body


def _with_colours(body: str, is_es: bool) -> str:
    """Declares the outputs at the start of the first line of code, which follows the #extension lines."""
    if _COLOUR not in body:
        return body
    count = 1 + max(map(int, re.findall(rf'{_COLOUR}\s*\[\s*(\d)\s*\]', body)), default=3)
    lines, depth, is_continued = body.split('\n'), 0, False
    for number, line in enumerate(lines):
        depth += bool(re.match(r'\s*#\s*if', line)) - bool(re.match(r'\s*#\s*endif', line))
        if not depth and not is_continued and re.match(r'\s*[^#\s]', line):
            lines[number] = f'layout(location = 0) out {"mediump " * is_es}vec4 {_COLOUR}[{count}]; {line}'
            break
        is_continued = line.endswith('\\')
    return '\n'.join(lines)


def modernise(source: Source) -> Source:
    language = source.language
    if language.version >= (310 if language.is_es else 330):
        return source
    source = dataclasses.replace(source, body=without_comments(source.body))
    if language.version == 300:
        return dataclasses.replace(source, language=Language(310, 'es'))
    if found := _FIXED_FUNCTION.search(source.body):
        raise Skipped(f"needs OpenGL's fixed-function state ({found[0]})")
    raised = Language(310, 'es') if language.is_es else Language(330)
    head = f'{_SHADOW_MACRO.format("")}{_SHADOW_MACRO.format("Proj")}{raised.line(source.first_line)}\n'
    return dataclasses.replace(source, language=raised, body=head + _with_colours(_renamed(source), language.is_es))
