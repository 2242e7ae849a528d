# SPDX-License-Identifier: MIT
"""Put the series on a release with `git am`, build after each commit, and run meson's suite `sched` at the end.

One tree is built incrementally, with the options of the tests' own build, so ccache has most of it.
"""
import shutil
import tempfile
from pathlib import Path

from .. import build
from ..base import paths
from ..base.errors import UserError, say
from ..overlay import fork
from ..system import download, git
from .stages import SUITE, Tally, run_meson_tests

NOBODY = git.as_person('test', 'test@invalid')


def run(flavour: build.Flavour, match: str) -> Tally:
    if not flavour.is_release:
        raise UserError('the stage `series` takes a release, not a tree')
    tally, tree = Tally(), paths.WORK / f'{flavour.mesa}-series'
    with paths.locked(tree), tempfile.TemporaryDirectory() as series:
        fork.write_series(flavour.mesa, Path(series), NOBODY)
        shutil.rmtree(tree, ignore_errors=True)
        download.extract(flavour.mesa, tree)
        git.must(tree, 'init')
        git.must(tree, 'add', '--all', '--force')
        git.must(tree, 'commit', '--message=Mesa', author=NOBODY)
        build.configure(tree, tree / '_build', flavour.options)

        for patch in sorted(Path(series).iterdir()):
            git.must(tree, 'am', str(patch), author=NOBODY)
            if match not in patch.name:
                continue
            say(f'building at {patch.name}')
            try:
                build.ninja(tree, tree / '_build', list(flavour.libraries.values()))
                tally.passed.append(f'the build at {patch.name}')
            except UserError as error:
                say(str(error))
                tally.failed.append(f'the build at {patch.name}')

        if match in 'meson test':
            suite = run_meson_tests(tree, tree / '_build', lambda name, suites: SUITE in suites)
            tally.passed += suite.passed
            tally.failed += suite.failed if suite.passed or suite.failed else ['the suite sched has no tests']
    return tally
