# SPDX-License-Identifier: MIT
"""Pairs of logs in each driver's own format, with something in them for every table of a report."""
from mesa_sched.base import targets
from mesa_sched.measure import log

_WORK = '{cost} run-issue, 0 run-half, 0 run-stalls, 0 run-memory, 1 guessed-loops'
_FORMATS = {
    'v3d': '{cost} inst, {threads} threads, 1 loops, 9 uniforms, 20 max-temps, {spills}:{spills} spills:fills, '
           '0 sfu-stalls, {cost} inst-and-stalls, 4 nops\n{path} - figures: 2 thread-switches, 4 lookups, 2 batches, '
           '5 after-lock, 1 lookups-before-discard, {cost} loop-cycles, 0 recounted-stalls, 0 fallbacks, ' + _WORK,
    'adreno': '{cost} inst, 4 nops, 30 non-nops, 2 mov, 0 cov, 96 dwords, 3 last-baryf, 8 last-helper, 0 half, 5 full, '
              '4 constlen, {spills} stp, {spills} ldp, 0 sstall, 1 (ss), 0 systall, 1 (sy), {threads} waves, 0 loops, '
              '6 preamble inst, 0 early-preamble\n{path} - figures: 1 double-threadsize, 2 before-discard, '
              + _WORK,
    'mali': '{cost} inst, 0 loops, {spills}:{spills} spills:fills',
    'intel': '40 inst, 0 loops, {cost} cycles, {spills}:{spills} spills:fills, 2 sends, scheduled with mode top-down, '
             'Promoted 0 constants, compacted 640 to 480 bytes.',
}
# The first is the worst shader's.
_STAGES = {
    'v3d': [f'MESA_SHADER_{stage}' for stage in ('VERTEX_BIN', 'VERTEX', 'GEOMETRY', 'GEOMETRY_BIN', 'FRAGMENT',
                                                 'COMPUTE')],
    'adreno': ['BVERT', 'VERT', 'TCS', 'TES', 'GEOM', 'FRAG', 'CL'],
    'mali': ['MESA_SHADER_VERTEX', 'MESA_SHADER_FRAGMENT'],
    'intel': ['FS SIMD16', 'FS SIMD8', 'VS vec4', 'GS vec4', 'CS SIMD8'],
}
_PASSES = {'v3d': ['nir', 'qpu'], 'adreno': ['ir3', 'ir3-post'], 'mali': ['gp'], 'intel': ['elk']}
APPLICATIONS = ('sky', 'water', 'terrain')


def shader(family, path, stage, cost, threads=4, spills=0):
    return f'{path} - {stage} shader: ' + _FORMATS[family].format(path=path, cost=cost, threads=threads, spills=spills)


def _side(target, ours, applications, worst, failing):
    family = targets.ALL[target].family
    first = _STAGES[family][0]
    paths = [f'db/{application}/1.shader_test' for application in applications]
    yield log.format_header({'target': target, 'variant': 'ours' if ours else 'stock'})
    for number, path in enumerate(paths):
        for index, stage in enumerate(_STAGES[family]):
            yield shader(family, path, stage, 20000 + ours * 1000 * (-3 + index % 2 + (number % 3 == 2) * 4))
    yield shader(family, paths[0], first, worst if ours else 100)
    yield shader(family, 'db/sky/spills.shader_test', first, 100, 4 - 2 * ours, 3 * ours)
    if family == 'intel':
        yield shader(family, paths[1], 'FS SIMD32', 90) if not ours else ''
        yield shader(family, 'db/sky/wide.shader_test', 'CS SIMD16' if ours else 'CS SIMD8', 90)
    yield 'db/sky/new.shader_test - skipped: needs GLSL 4.60'
    if failing:
        yield from (f'db/sky/bad{number}.shader_test - crashed: Aborted' if ours else
                    shader(family, f'db/sky/bad{number}.shader_test', first, 9) for number in range(failing))
    for name in _PASSES[family] * ours:
        yield f'{paths[0]} - sched stats: pass={name} blocks=4 optimal=3 cost=55 bound=50'
    yield log.format_trailer(2 if ours else 4, 1, 1100 if ours else 1000)


def write(directory, names, applications=APPLICATIONS, worst=150, failing=0):
    """The two directories that `report` takes."""
    sides = directory / 'stock', directory / 'ours'
    for ours, side in enumerate(sides):
        side.mkdir()
        for name in names:
            (side / f'{name}.log').write_text('\n'.join(_side(name, ours, applications, worst, failing)) + '\n')
    return sides
