# SPDX-License-Identifier: MIT
"""The shape of our C: no circle of includes or of calls between files, and the engine's layers in order."""

import graphlib
import os
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ENGINE = 'src/util/sched/'
# Lowest first, each with its headers in include/sched/. The top layer is the engine's own directory.
LAYERS = {
    'support': 'check driconf heap nir_shader options random run sort version',
    'graph': 'graph model',
    'pressure': 'pressure',
    'list': 'list',
    'improve': 'improve',
    '': 'solve',
}


def read_sources():
    """Our C and C++ by path, without comments."""
    return {path.relative_to(ROOT).as_posix(): re.sub(r'/\*.*?\*/', '', path.read_text(), flags=re.S)
            for top in ('include', 'src') for path in (ROOT / top).rglob('*') if path.suffix in ('.c', '.cpp', '.h')}


def includes(sources):
    """Which of our files each one includes. Mesa's include paths are include/ and directories above the file."""
    def resolve(name, target):
        candidates = (os.path.normpath(directory / target) for directory in (*Path(name).parents, Path('include')))
        return next((candidate for candidate in candidates if candidate in sources), None)

    return {name: {resolve(name, target) for target in re.findall(r'#\s*include "(.*?)"', text)} - {None}
            for name, text in sources.items()}


def calls(sources):
    """Which files each one in a driver takes a function from. In Mesa's style a definition's name starts a line."""
    units = {name: re.sub(r'".*?"', '', text) for name, text in sources.items()
             if not name.endswith('.h') and '/tests/' not in name and not name.startswith('src/tools/')}
    homes = {function: name for name, text in units.items()
             for function in re.findall(r'^(?!static)\w.*\n(\w+)\(', text, flags=re.M) if function != 'main'}
    return {name: {homes[word] for word in re.findall(r'\w+', text) if word in homes} - {name}
            for name, text in units.items()}


def circle(uses):
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return []


def layer(name):
    """A file's rank among the layers. Whatever is outside the engine ranks above them all."""
    path = Path(name)
    if name.startswith('include/sched/'):
        ranks = [rank for rank, headers in enumerate(LAYERS.values()) if path.stem in headers.split()]
        assert ranks, f'{name} has no layer'
        return ranks[0]
    folder = path.parent.as_posix()[len(ENGINE):]
    return list(LAYERS).index(folder) if name.startswith(ENGINE) and folder in LAYERS else len(LAYERS)


def against_the_layers(uses):
    """Uses of a higher layer, and uses from outside of a header that is private to the engine."""
    return sorted((name, used) for name in uses for used in uses[name]
                  if layer(used) > layer(name)
                  or (used.endswith('.h') and used.startswith(ENGINE) and not name.startswith(ENGINE)))


@pytest.mark.parametrize('relation', [includes, calls])
def test_our_files_form_no_circle_and_keep_to_the_layers(relation):
    uses = relation(read_sources())
    assert uses[ENGINE + 'search.c']
    assert circle(uses) == []
    assert against_the_layers(uses) == []


@pytest.mark.parametrize('relation, name, line, fault', [
    (includes, 'include/sched/graph.h', '#include "sched/model.h"', circle),
    (includes, 'src/freedreno/ir3/sched/classify.h', '#include "block.h"', circle),
    (includes, ENGINE + 'graph/builder.c', '#include "sched/pressure.h"', against_the_layers),
    (includes, 'src/compiler/nir/sched/plan.c', '#include "util/sched/list/walk.h"', against_the_layers),
    (calls, ENGINE + 'list/walk.c', 'sched_advance();', circle),
    (calls, ENGINE + 'improve/shift.c', 'sched_search_done();', against_the_layers),
])
def test_a_planted_fault_is_found(relation, name, line, fault):
    sources = read_sources()
    before = fault(relation(sources))
    sources[name] += line
    assert fault(relation(sources)) not in ([], before)
