# SPDX-License-Identifier: MIT
"""Tiny shaders that are nearly all unusual operations.

In an ordinary shader a scheduler has arithmetic to put between two such operations, so their being neighbours is
rare. Here it has none. That shows what stock is willing to emit, and what we are, in few files.
"""

import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..base import paths


class _Row(NamedTuple):
    stages: str  # of vertex, fragment and compute
    version: int  # of GLSL ES
    text: str


def _rows(table: str) -> list[_Row]:
    return [_Row(stages, int(version), text)
            for stages, version, text in (line.split(None, 2) for line in table.strip().splitlines())]


# Every value is a float, which F() and I() reinterpret with no instruction. A is an operand, and N a digit.
_SOURCES = _rows("""
vfc 300 u[N]
vfc 300 block[N].x
vfc 300 block[pick].y
vf  300 given.x
vf  300 given.y
vf  300 given.w
f   300 level
f   300 gl_FragCoord.x
f   300 gl_FragCoord.z
f   300 F(int(gl_FrontFacing))
f   310 F(int(gl_HelperInvocation))
v   300 F(gl_VertexID)
c   310 F(int(gl_LocalInvocationIndex))
c   310 F(int(gl_WorkGroupID.x))
fc  310 stored[N]
c   310 tile[N]
fc  310 F(imageSize(image).x)
""")
_OPERATIONS = _rows("""
vfc 300 A + A
vfc 300 A * A
vfc 300 A * N.5
vfc 300 F(I(A) + N)
vfc 300 A * A + A
vfc 300 F(I(A) + I(A))
vfc 300 F(I(A) * I(A))
vfc 300 F(I(A) * I(A))
vfc 300 float(I(A))
vfc 300 1.0 / A
vfc 300 exp2(A)
vfc 300 narrow(A) * narrow(A)
vfc 300 dot(log2(vec3(A, A, A)), vec3(A))
vfc 300 mix(A, A, A < A)
vfc 300 float(A < N.5)
vfc 300 u[I(A)]
vfc 300 block[I(A)].x
vfc 300 float[](A, A, A, A, A, A)[I(A)]
f   300 dFdx(A)
f   300 dFdy(A)
f   300 texture(texels, vec2(A, A)).x
vfc 300 textureLod(texels, vec2(A, A), A).y
vfc 300 texelFetch(texels, ivec2(I(A), I(A)), 0).x
fc  310 stored[I(A)]
fc  310 F(atomicAdd(counts[I(A)], I(A)))
fc  310 imageLoad(image, ivec2(I(A), I(A))).x
c   310 tile[I(A)]
c   310 F(atomicAdd(tally, I(A)))
""")
_EFFECTS = _rows("""
f   300 if (A < A) discard;
fc  310 stored[N] = A;
fc  310 stored[I(A)] = A;
fc  310 imageStore(image, ivec2(I(A), N), vec4(A));
c   310 tile[I(A)] = A;
c   310 tile[N] = A;
fc  310 memoryBarrier();
""")

_COMMON = """precision highp float;
precision highp int;
#define F intBitsToFloat
#define I floatBitsToInt
uniform float u[10];
uniform int pick;
uniform highp sampler2D texels;
layout(std140) uniform Block { vec4 block[64]; };
mediump float narrow(mediump float x) { return x; }
"""
_MEMORY = """layout(std430, binding = 0) buffer Stored { float stored[64]; int counts[]; };
layout(r32f, binding = 0) uniform highp image2D image;
"""
# What each stage declares, and how it ends.
_STAGES = {
    'vertex': ('in vec4 given;\nout vec4 passed;\nflat out float level;\n',
               'gl_Position = vec4(A, A, A, 1.0); passed = vec4(A, A, A, A); level = A;'),
    'fragment': ('in vec4 given;\nflat in float level;\nout vec4 color;\n',
                 'color = vec4(A, A, A, A);'),
    'compute': ('layout(local_size_x = 32) in;\nshared float tile[32];\nshared int tally;\n', 'stored[63] = A;'),
}
# Its values change registers with each other.
_ROTATING_LOOP = 'do { %s float first = x0; x0 = x1; x1 = x2; x2 = first; } while (x0 < A);'
_VARIABLES = 4
_MOST_STATEMENTS = 12


class _Writer:
    def __init__(self, rng: random.Random, stage: str, version: int):
        def offered(rows: list[_Row]) -> list[str]:
            """A few of them, so that any two often meet."""
            texts = [row.text for row in rows if stage[0] in row.stages and row.version <= version]
            return rng.sample(texts, min(len(texts), rng.randint(2, 6)))

        self.rng, self.stage = rng, stage
        self.sources, self.operations, self.effects = map(offered, (_SOURCES, _OPERATIONS, _EFFECTS))
        self.assigned: list[str] = []

    def operand(self) -> str:
        if self.assigned and self.rng.random() < 0.65:
            return self.rng.choice([self.assigned[-1], self.rng.choice(self.assigned)])
        return self.filled(self.rng.choice(self.sources))

    def filled(self, text: str) -> str:
        return re.sub(r'\b[AN]\b', lambda hole: self.operand() if hole[0] == 'A' else str(self.rng.randrange(10)), text)

    def statements(self, count: int, nested: bool) -> Iterator[str]:
        for _ in range(count):
            roll = self.rng.random()
            if roll < 0.18 and not nested:
                form = self.rng.choice(['if (A < A) { %s }', 'if (A < A) { %s } else { %s }', 'if (pick > N) { %s }',
                                        'do { %s } while (A < A);', _ROTATING_LOOP])
                head, *tails = form.split('%s')
                yield self.filled(head) + ''.join(' '.join(self.statements(self.rng.randint(1, 3), True))
                                                  + self.filled(tail) for tail in tails)
                self.assigned += ['x1', 'x2'] * (form == _ROTATING_LOOP)
            elif roll < 0.23 and not nested and self.stage == 'compute':
                yield 'barrier();'
            elif roll < 0.4 and self.effects:
                yield self.filled(self.rng.choice(self.effects))
            else:
                value = self.filled(self.rng.choice(self.operations))
                self.assigned.append(f'x{self.rng.randrange(_VARIABLES)}')
                yield f'{self.assigned[-1]} = {value};'


def _shader(rng: random.Random, stage: str, version: int) -> str:
    writer = _Writer(rng, stage, version)
    declarations, ending = _STAGES[stage]
    body = ['float ' + ', '.join(f'x{number} = u[{number}]' for number in range(_VARIABLES)) + ';',
            *writer.statements(rng.randint(2, _MOST_STATEMENTS), False), writer.filled(ending)]
    return (f'\n[{stage} shader]\n#version {version} es\n{_COMMON}{_MEMORY * (version >= 310 and stage != "vertex")}'
            f'{declarations}\nvoid main()\n{{\n' + ''.join(f'   {line}\n' for line in body) + '}\n')


def write(directory: Path, count: int, version: int) -> list[Path]:
    """The first `count` probes for a version of GLSL ES, 300 or 310."""
    files = [directory / f'probe-{seed}.shader_test' for seed in range(count)]
    for seed, file in enumerate(files):
        rng = random.Random(seed)
        stage = rng.choice(['vertex', 'fragment', 'fragment', 'compute' if version >= 310 else 'fragment'])
        text = f'[require]\nGLSL ES >= {version / 100:.2f}\nSSO ENABLED\n{_shader(rng, stage, version)}'
        paths.write_atomically(file, text.encode())
    return files
