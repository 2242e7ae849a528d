# SPDX-License-Identifier: MIT
"""What each term of a report means. A test holds docs/glossary.md to this table."""

import re
from typing import Collection, Iterable, NamedTuple

from ..measure.matching import SIGNIFICANT_PERCENT, SMALLEST_WORST_RISE


class Term(NamedTuple):
    names: str  # separated by " / "; a closing N after "#" or "SIMD" stands for a number
    meaning: str
    brief: str = ''  # one line, for the terminal's screen, which leaves out the terms that have none
    family: str = ''  # if only that family's reports use it


_PERCENT = f'{SIGNIFICANT_PERCENT}%'
_BINNING = 'cut down to positions, to sort primitives into tiles.'

RESULTS = (
    Term('stock', "Mesa with its own schedulers."),
    Term('checked-stock', "Mesa with its own schedulers, our fixes and our checkers."),
    Term('ours', "Mesa with mesa-sched's schedulers."),
    Term('cost', 'The figure that a shader is judged by, which heads the totals. Lower is better. In a list of '
         'shaders, the ratio of that figure.'),
    Term('occupancy', "How many threads or waves run at once, hiding each other's waits. It falls as a shader "
         'takes more registers.'),
    Term('ratio', 'The second side over the first, for the shaders that both have. Below 1 is better, unless a '
         "figure's definition says that higher is."),
    Term('gmean', "The geometric mean of the shaders' ratios, where neither value is zero. Small shaders count as "
         'much as large ones.'),
    Term('good/bad', 'How many shaders moved the right and the wrong way, by any amount.'),
    Term('helped / hurt', f'Shaders whose cost fell by over {_PERCENT} with no loss of occupancy, or rose by over '
         f'{_PERCENT} with no gain in it.',
         f'Shaders over {_PERCENT} cheaper or dearer, unless traded for parallelism.'),
    Term('lost / gained', 'Shaders that only the first side compiled, or only the second. A lost one fails the '
         'report.'),
    Term('narrowed', "A fragment shader's SIMD32 program is gone and its SIMD16 one remains. Mesa keeps the wider "
         'only if it estimates it to be faster. The table of programs counts it as lost, but no shader is.',
         family='intel'),
    Term('widened', 'A program gave way to a wider one of the same shader, so no shader is lost.', family='intel'),
    Term('Tail', 'The shaders that fare worst, which a total hides.'),
    Term('worst shader', 'The one with the highest ratio of cost, of those whose cost rose by over '
         f'{SMALLEST_WORST_RISE} with no gain in occupancy.'),
    Term('starved', 'It lost occupancy, and its ratio of cost is above the square root of its ratio of occupancy.',
         'It runs fewer threads, and saves too little to pay for that.'),
    Term('newly spilling', 'It keeps values in memory for lack of registers, and did not before. Never on Mali, where '
         'stock prints no count.', 'It now keeps values in memory, for lack of registers.'),
    Term('application', 'A directory just below the one that all the paths share.'),
    Term('CPU seconds / time / compile', 'CPU time that compiling all the files took. Lower is better.',
         'The change in CPU time to compile; it varies from run to run.'),
    Term('peak memory / memory', 'The largest resident size of a compiling process. Lower is better.'),
    Term('threshold', 'The percentage given to --threshold, by which no guarded total may be worse.'),
    Term('guarded', 'Of a total: it must not be traded for a lower cost.'),
)

STAGES = (
    Term('VERTEX / VERT / VS', 'A vertex shader.'),
    Term('VERTEX_BIN / BVERT', f'The binning copy of a vertex shader, {_BINNING}',
         'A vertex shader cut down to positions, for tiling.'),
    Term('TESS_CTRL / TCS', 'A tessellation control shader.', 'A tessellation control shader.'),
    Term('TESS_EVAL / TES', 'A tessellation evaluation shader.', 'A tessellation evaluation shader.'),
    Term('GEOMETRY / GEOM / GS', 'A geometry shader.'),
    Term('GEOMETRY_BIN', f'The binning copy of a geometry shader, {_BINNING}',
         'A geometry shader cut down to positions, for tiling.'),
    Term('FRAGMENT / FRAG / FS', 'A fragment shader.'),
    Term('COMPUTE / CS', 'A compute shader.'),
    Term('CL', 'A compute shader, as Adreno names it.', 'A compute shader.', 'adreno'),
    Term('SIMDN', 'A program that runs N invocations at once. Each width of a shader counts as a shader.',
         'A program that runs N pixels or invocations at once.', 'intel'),
    Term('vec4', "A program from Intel's vec4 back end, which keeps Mesa's scheduler.",
         "From Intel's vec4 back end, which keeps Mesa's scheduler.", 'intel'),
    Term('#N / variant', 'A driver may compile one stage of a file several times, for different state. Each result is '
         'a variant, and counts as a shader. The first has no number.',
         'A further variant: the same shader, compiled for other state.'),
)

STATISTICS = (
    Term('inst', 'Instructions, nops included. On Adreno, each repeat counts.'),
    Term('nops', 'Instructions that do nothing but wait.'),
    Term('loops', 'Loops that were not unrolled.'),
    Term('spills / fills', 'Stores of a value to memory for lack of registers, and the loads that bring it back.'),
    Term('cycles', "Mesa's estimate of the clock cycles that a shader takes.",
         "Mesa's estimate, summed over the shaders. Nothing ran on a GPU."),
    Term('vertex inst / instr.', "Instructions of vertex shaders. Mali's fragment shaders keep Mesa's scheduler.",
         'Instructions, of vertex shaders only.', 'mali'),
    Term('sends', 'Messages to shared units, such as the sampler and memory.', family='intel'),
    Term('SIMD spills + fills', 'Spills and fills, without those of vec4 programs.', family='intel'),
    *(Term(names, meaning, family='v3d') for names, meaning in {
        'inst-and-stalls': 'Instructions plus sfu-stalls: the cycles of one pass through the code.',
        'sfu-stalls': 'Cycles spent waiting for the special function unit, which does reciprocals, roots and the like.',
        'recounted-stalls': "Reads of a special function's result in the next instruction. It checks sfu-stalls, "
                            'which the scheduler counts itself.',
        'early-vpm-reads': 'Reads of a vertex input in the instruction after its load. Mesa counts no stall for one, '
                           'but the hardware may have it.',
        'cost, if those stall': 'The cost with a cycle added for each of early-vpm-reads.',
        'threads': 'Threads that share a processor: 1, 2 or 4. Higher is better.',
        'uniforms': 'Words that the shader reads from its stream of constants.',
        'lookup / lookups': 'Requests to the texture and memory unit, stores included.',
        'thread-switches': 'Places where a thread yields to another while its lookups complete.',
        'lookups a batch': 'The mean number of lookups between two thread switches. Higher is better.',
        'cover a lookup': 'The mean number of instructions between a lookup and the next thread switch, which run '
                          'while it does. Higher is better.',
        'switches, equal threads': 'thread-switches, of the shaders whose threads did not change.',
        'batch, equal threads': 'Lookups a batch, of the shaders whose threads did not change. Higher is better.',
        'after-lock': "A fragment shader's instructions after it locks the scoreboard, which holds up later "
                      'fragments of the same pixels.',
        'lookups-before-discard': 'For each discard, the lookups above it, which a discarded pixel wastes.',
        'loop-cycles': 'Instructions and stalls, each times 10 for every loop around it.',
        'fallbacks': 'Compile strategies tried after the first, to fit the registers.',
    }.items()),
    *(Term(names, meaning, family='adreno') for names, meaning in {
        '(ss)': 'Instructions that wait for a short operation: a special function or local memory.',
        '(sy)': 'Instructions that wait for a long operation: a texture or global memory.',
        'sstall': "Mesa's estimate of the cycles spent waiting at (ss).",
        'systall': "Mesa's estimate of the cycles spent waiting at (sy).",
        'full': 'Full-precision registers in use, of four components each.',
        'waves': 'Groups of invocations that a core can hold at once. Higher is better.',
        'stp / ldp': 'Stores to private memory and loads from it, which is where spilled values go.',
        'double-threadsize': '1 for each shader that runs waves of double size. Higher is better.',
        'last-baryf': 'The position of the last fetch of a varying, after which their storage is free.',
        'before-discard': 'Instructions before the first discard, which a discarded pixel wastes; 0 without one.',
        'prefetch-stall': 'The most that a fragment shader could wait for its prefetched texels. Mesa counts none.',
        'last-helper': 'The position up to which helper pixels must run, for derivatives.',
        'preamble-inst': 'Instructions that run once for a draw, not for each invocation. They are not part of inst.',
    }.items()),
)

PASSES = (
    Term('Passes', "Our schedulers, each summed over all its calls. Cost is in the pass's own model, and the ratio is "
         'cost over bound.'),
    Term('bound', 'A cost that no legal order can beat.'),
    Term('blocks', 'Runs of instructions without a branch, each scheduled by itself.'),
    Term('optimal', 'The share of blocks that are proved to have the best order.'),
    Term('nir', "The pass that orders NIR, Mesa's common form of a shader, before the back end gets it."),
    Term('qpu', "The pass that orders and pairs V3D's machine instructions.", family='v3d'),
    Term('ir3', "The pass that orders Adreno's instructions before registers are allocated.", family='adreno'),
    Term('ir3-post', "The pass that orders Adreno's instructions after registers are allocated.", family='adreno'),
    Term('gp', "The pass that orders the instructions of Mali's vertex processor.", family='mali'),
    Term('elk', "The pass that orders Intel's instructions, before and after registers are allocated.",
         family='intel'),
)

PROBLEMS = (
    Term('skipped', 'The driver lacks a version, a stage or an extension that the file needs.'),
    Term('failed', 'The file did not compile or link.'),
    Term('rejected', 'The program linked, but the back end gave up on a stage.'),
    Term('Faults', 'What should never happen to a file. One that only the second side has fails the report.'),
    Term('refused', 'The file is unreadable, malformed or over the size limit.'),
    Term('crashed', 'The driver died on the file.'),
    Term('timed out / out of memory', 'Compiling the file went over a limit.'),
    Term('sched check failed', 'A checker found a schedule to be illegal.'),
    Term('fell back', "A shader failed its proof, so the driver compiled it again with Mesa's own schedulers."),
    Term('unstable', 'A second compile gave other statistics than the first.'),
)

GROUPS = {'Results': RESULTS, 'Stages': STAGES, 'Statistics': STATISTICS, 'Passes': PASSES, 'Problems': PROBLEMS}
_BY_NAME = {name: term for group in GROUPS.values() for term in group for name in term.names.split(' / ')}


def _spelling(name: str) -> str:
    if name in ('#N', 'SIMDN'):
        return rf'{name[:-1]}\d+'
    return f'[{name[0]}{name[0].upper()}]{re.escape(name[1:])}' if name[0].islower() else re.escape(name)


# The longest first, so that "lookups a batch" is not taken for "lookups". A part of a path is no term.
_ANY_NAME = re.compile(r'(?<![\w/.-])(?:{})(?![\w/-]|\.\w)'.format(
    '|'.join(map(_spelling, sorted(_BY_NAME, key=len, reverse=True)))))


def names_in(text: str) -> set[str]:
    found = {re.sub(r'^(#|SIMD)\d+$', r'\1N', word) for word in set(_ANY_NAME.findall(text))}
    return {word if word in _BY_NAME else word[0].lower() + word[1:] for word in found}


def _select(names: Collection[str], families: Collection[str]) -> list[Term]:
    """In the table's order, each under those of its names that are wanted."""
    return [term._replace(names=' / '.join(wanted)) for group in GROUPS.values() for term in group
            if term.family in ('', *families) and (wanted := [one for one in term.names.split(' / ') if one in names])]


def shown_in(texts: Iterable[str], families: Collection[str]) -> list[Term]:
    return _select(names_in('\n'.join(texts)), families)


def needed_for(texts: Iterable[str], families: Collection[str]) -> list[Term]:
    """Those that are shown, and those that their definitions use."""
    names = names_in('\n'.join(texts))
    # In a definition these are everyday words.
    plain = {'time', 'compile', 'memory', 'skipped', 'failed', 'full'}
    while more := names_in('\n'.join(term.meaning for term in _select(names, families))) - names - plain:
        names |= more
    return _select(names, families)


def meaning(label: str) -> str:
    """Of a label that is one term, or a sum of them; otherwise nothing."""
    terms = [_BY_NAME.get(name) for name in ([label] if label in _BY_NAME else label.split(' + '))]
    return ' '.join(dict.fromkeys(term.meaning for term in terms if term)) if all(terms) else ''
