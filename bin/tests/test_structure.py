# SPDX-License-Identifier: MIT
"""The shape of our code: no circle of includes, calls or imports between files, and each part's layers in order."""

import ast
import graphlib
import os
import re
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ENGINE = 'src/util/sched/'
# Lowest first, each with its headers in include/sched/. The top layer is the engine's own directory.
LAYERS = {
    'support': 'check driconf estimate fallback heap nir_shader options random run sort version',
    'graph': 'graph model',
    'pressure': 'pressure',
    'list': 'list',
    'improve': 'improve',
    '': 'solve',
}
COMMAND = ROOT / 'bin/mesa_sched'
# Lowest first. `manual` and `cli` are loose modules.
PACKAGES = ('base', 'system', 'overlay', 'build', 'isa', 'inputs', 'generator', 'measure', 'report', 'census',
            'explain', 'verify', 'selftest', 'manual', 'verbs', 'cli')
TOOLS = 'src/tools/'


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


def links_with(name, other):
    """A test, and a tool's file that is not shared, belong to their own folder's program alone."""
    is_private = '/tests/' in other or (other.startswith(TOOLS) and not other.startswith(TOOLS + 'common/'))
    is_shared = not is_private and (name.startswith(TOOLS) or not other.startswith(TOOLS))
    return is_shared or Path(name).parent == Path(other).parent


def calls(sources):
    """Which files each one takes a function or a class from. In Mesa's style a definition's name starts a line."""
    units = {name: re.sub(r'"(?:\\.|[^"\\\n])*"', '', text) for name, text in sources.items()
             if not name.endswith('.h')}
    homes = defaultdict(set)
    for name, text in units.items():
        for head, function in re.findall(r'^(\w.*\n)?([a-z]\w*)(?:::~?\w+)?\([^;{]*\{', text, flags=re.M):
            if not head.startswith('static'):
                homes[function].add(name)
    return {name: {home for word in set(re.findall(r'\w+', text)) if name not in homes[word]
                   for home in homes[word] if links_with(name, home)} for name, text in units.items()}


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
    """Uses of a higher layer, of a header that is private to the engine, and of another tool's own files."""
    return sorted((name, used) for name in uses for used in uses[name]
                  if layer(used) > layer(name) or (used.startswith(TOOLS) and not links_with(name, used))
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
    (includes, TOOLS + 'runner/main.c', '#include "../draw/draw.h"', against_the_layers),
    (calls, TOOLS + 'common/shader_test.c', 'gl_compiler_create();', circle),
    (calls, ENGINE + 'list/walk.c', 'sched_advance();', circle),
    (calls, ENGINE + 'improve/shift.c', 'sched_search_done();', against_the_layers),
])
def test_a_planted_fault_is_found(relation, name, line, fault):
    sources = read_sources()
    before = fault(relation(sources))
    sources[name] += line
    assert fault(relation(sources)) not in ([], before)


def read_modules():
    """The command's Python, by dotted name."""
    return {'.'.join(path.relative_to(COMMAND).with_suffix('').parts): path.read_text()
            for path in COMMAND.rglob('*.py')}


def imports(modules):
    """Those inside functions count too."""
    def targets(name, node):
        source = [*name.split('.')[:-node.level], *filter(None, [node.module])]
        for alias in node.names:
            endings = [alias.name], [alias.name, '__init__'], [], ['__init__']
            yield next(filter(modules.__contains__, ('.'.join(source + ending) for ending in endings)))

    return {name: {target for node in ast.walk(ast.parse(text)) if isinstance(node, ast.ImportFrom) and node.level
                   for target in targets(name, node)} - {name} for name, text in modules.items()}


def against_the_packages(uses):
    def rank(name):
        return PACKAGES.index(name.partition('.')[0])

    return sorted((name, used) for name in uses for used in uses[name] if rank(used) > rank(name))


def test_the_commands_modules_form_no_circle_and_each_package_uses_only_those_before_it():
    uses = imports(read_modules())
    assert {'isa.qpu', 'census.patterns'} <= uses['census.qpu'] and 'build.__init__' in uses['verbs.build']
    assert circle(uses) == []
    assert against_the_packages(uses) == []
    assert {name.partition('.')[0] for name in uses} == {*PACKAGES, '__init__'}
    assert len(list(COMMAND.glob('*.py'))) <= 6


@pytest.mark.parametrize('name, line, fault', [
    ('base.errors', 'from .paths import ROOT', circle),
    ('build.workspace', 'def late():\n    from . import Flavour', circle),
    ('inputs.stages', 'from ..measure import scoring', against_the_packages),
])
def test_a_planted_import_is_found(name, line, fault):
    modules = read_modules()
    modules[name] += line
    assert fault(imports(modules))


def test_each_tool_has_a_folder():
    assert [path.name for path in (ROOT / TOOLS).iterdir() if path.is_file()] == ['meson.build']


def test_every_stored_input_is_named_by_a_test():
    tests = ROOT / 'bin/tests'
    words = set(re.findall(r'[\w-]+', '\n'.join(path.read_text() for path in tests.glob('*.py'))))
    names = {path.name.partition('.')[0] for path in (tests / 'inputs').rglob('*') if path.is_file()}
    assert names and names - words == set()
