# SPDX-License-Identifier: MIT
"""Measures how many faults `verify` catches on softpipe.

    /usr/bin/python3 bin/tests/plant_faults.py CORPUS [COUNT [SEED]]

Each fault is one edit, of a kind drawn at random, to the GLSL of a file drawn at random. It is in live code if it
changes the code that softpipe is given to run. `verify`'s own examination then gets the edited file as our side.
"""
import functools
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from mesa_sched import build  # noqa: E402
from mesa_sched.build import environment  # noqa: E402
from mesa_sched.inputs import corpus, programs, source, translation  # noqa: E402
from mesa_sched.verify import divergence, results, session, shaders, sides, subjects  # noqa: E402

_ORDERED = 'mix|pow|step|smoothstep|cross|mod|reflect|atan|vec[234]'
_DROPPED = 'abs|normalize|sqrt|inversesqrt|fract|floor|ceil|clamp|min|max|pow|exp2?|log2?|sin|cos|sign|mod|round'
_TRIES = 40


def operands(text):
    """Where each name, number, call or bracket ends, with what is selected from it, by where it starts."""
    ends = {}
    for found in re.finditer(r'(?<![\w.])(?:\d*\.\d+f?|\d+\.?f?(?!\w)|[A-Za-z_]\w*|(?<![)\]])(?=\())', text):
        end = found.end()
        while step := re.compile(r'[(\[]|\.[A-Za-z_]\w*').match(text, end):
            end = divergence.closing(text, end) if step[0] in '([' else step.end()
        ends[found.start()] = end
    return ends


def operations(text, operators):
    """The span of each `a OPERATOR b`, and its three parts."""
    ends = operands(text)
    for start, end in ends.items():
        if (found := re.compile(rf'\s*(?:{operators})\s*').match(text, end)) and found.end() in ends:
            yield start, ends[found.end()], text[start:end], found[0], text[found.end():ends[found.end()]]


def calls(text, names):
    """The span of each call, its name and its arguments."""
    for found in re.finditer(rf'\b({names})\s*\(', text):
        end, words, at = divergence.closing(text, found.end() - 1), [''], found.end()
        while at < end - 1:
            after = divergence.closing(text, at) if text[at] in '([' else at + 1
            words[-1:] = [words[-1], ''] if text[at] == ',' else [words[-1] + text[at:after]]
            at = after
        yield found.start(), end, found[1], words


def swapped_operands(text):
    for start, end, left, operator, right in operations(text, '[-/]|[<>]=?'):
        yield start, end, f'{right}{operator}{left}'
    for start, end, name, words in calls(text, _ORDERED):
        if len(words) > 1:
            yield start, end, f'{name}({",".join([words[1], words[0], *words[2:]])})'


def dropped_instructions(text):
    for start, end, left, _, _ in operations(text, '[-+*/]'):
        yield start, end, left
    for start, end, _, words in calls(text, _DROPPED):
        yield start, end, f'({words[0]})'
    for found in re.finditer(r'(?m)^[ \t]*[\w.\[\]]+\s*[-+*/]=[^;{}]*;', text):
        yield *found.span(), ';'


def wrong_levels(text):
    for start, end, name, words in calls(text, r'\w*texture\w*'):
        yield start, end, f'{name}({",".join(words)}{" + 1.0" if len(words) > 2 else ", 1.0"})'


KINDS = {'swapped operand': swapped_operands, 'dropped instruction': dropped_instructions, 'wrong level': wrong_levels}


class Compiler:
    def __init__(self, variables):
        self.process = subprocess.Popen([build.ensure_tool('mesa-sched-runner'), '--serve'], bufsize=1, text=True,
                                        env={**variables, 'SOFTPIPE_DEBUG': 'vs,gs,fs,cs'}, errors='replace',
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    def code(self, path):
        """None if it does not link."""
        print(path, end='\0', file=self.process.stdin, flush=True)
        lines = []
        while not (line := self.process.stdout.readline()).startswith('\x1edone'):
            assert line, 'the runner has died'
            lines.append(line)
        is_linked = any(line.startswith('\x1elinked') for line in lines)
        return [line for line in lines if re.match(r'\s*\d+: |IMM', line)] if is_linked else None


def faults(files, variables, seed, planted):
    """For ever: a file, a kind and an edit that is live. The edited text is in `planted`."""
    rng, compiler = random.Random(seed), Compiler(variables)

    @functools.cache
    def original_code(file):
        compiler.code(file)  # a new context compiles shaders of its own
        return compiler.code(file)

    while True:
        file, kind = rng.choice(files), rng.choice(list(KINDS))
        text = source.without_comments(file.read_text(errors='replace'))
        edits = [edit for edit in KINDS[kind](text) if '!!ARB' not in text]
        for start, end, new in rng.sample(edits, min(len(edits), _TRIES)) if edits and original_code(file) else ():
            planted.write_text(text[:start] + new + text[end:])
            if compiler.code(planted) not in (None, original_code(file)):
                yield file, kind, f'{" ".join(text[start:end].split())} -> {" ".join(new.split())}'
                break


def shader_at(file, scratch):
    return shaders.OpenGlShader(programs.Program(programs.Form.SHADER_TEST, (programs.Part(file),)),
                                translation.Translation(file), subjects.Options(0, 60, 0, 32), scratch)


def verdict(file, planted, variables):
    """Softpipe draws alike every time, so stock's runs are made once."""
    original, both = shader_at(file, planted.parent), sides.Sides(variables, {**variables}, {}, (), False)
    stock = functools.cache(functools.partial(original.run, variables))
    faulty = shader_at(planted, planted.parent)
    faulty.is_tame = original.is_tame  # or every input might differ
    original.run = lambda side, flat: stock(flat) if side is variables else faulty.run(variables, flat)
    return session.Examination(original, both, lambda step: None).judge().verdict


def measure(files, variables, count, seed):
    """How many of each kind were planted, and how many caught."""
    planted_of, caught_of = Counter(), Counter()
    with tempfile.TemporaryDirectory() as directory:
        planted = Path(directory, 'planted.shader_test')
        for file, kind, edit in faults(files, variables, seed, planted):
            if (found := verdict(file, planted, variables)) == results.SKIPPED:
                continue
            planted_of[kind] += 1
            caught_of[kind] += found in results.FAILURES
            if found not in results.FAILURES:
                print(f'missed, as {found}: {file}: {edit}', flush=True)
            if planted_of.total() == count:
                return planted_of, caught_of


def main(directory, count=500, seed=0):
    variables = environment.for_softpipe(build.ensure(build.Flavour(variant='stock')))
    planted_of, caught_of = measure(corpus.find([Path(directory)]), variables, int(count), int(seed))
    for kind in KINDS:
        print(f'{kind}: {caught_of[kind]} of {planted_of[kind]}')
    print(f'caught {caught_of.total()} of {planted_of.total()}')


if __name__ == '__main__':
    main(*sys.argv[1:])
