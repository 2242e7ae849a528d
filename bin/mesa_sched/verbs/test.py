# SPDX-License-Identifier: MIT
import argparse
import time

from .. import build
from ..base import paths
from ..base.errors import UserError, say
from ..selftest import each_commit, portability, stages
from ..system import packages

HELP = 'set up, build, and run every test and linter'

DEFAULT_STAGES = {'lint': stages.lint, 'unit': stages.unit, 'mesa': stages.mesa,
                  'expectations': stages.expectations, 'command': stages.command, 'tidy': stages.tidy}
STAGES = {**DEFAULT_STAGES, 'portability': portability.run, 'vulkan': stages.vulkan, 'series': each_commit.run,
          'narrowing': stages.narrowing}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    build.add_mesa_argument(parser)
    parser.add_argument('--only', action='append', choices=STAGES, metavar='STAGE',
                        help=f'run just this stage, one of: {" ".join(STAGES)}')
    parser.add_argument('--match', default='', metavar='TEXT', help='run just the tests with this in their name')


def main(args: argparse.Namespace) -> int:
    if paths.INSTALLED:
        raise UserError('the tests are not installed; run them in a checkout or a source tarball')
    # Every stage gets the modules that the command imports: mypy reads their types.
    packages.require('build', 'test', 'measure', 'explain', 'report-html', 'verify', 'manual')
    tallies = []
    for stage in args.only or DEFAULT_STAGES:
        start = time.monotonic()
        say(f'testing: {stage}')
        tallies.append(STAGES[stage](build.Flavour(args.mesa, debug=True), args.match))
        say(f'{stage} took {time.monotonic() - start:.0f} s')

    failed = [name for tally in tallies for name in tally.failed]
    passed, skipped = sum(len(tally.passed) for tally in tallies), sum(len(tally.skipped) for tally in tallies)
    if not passed and not failed:
        raise UserError(f'no test matches "{args.match}"')
    for name in failed:
        print(f'FAILED: {name}')
    if skipped:
        print(f'{skipped} skipped')
    print(f'{passed} passed, {len(failed)} failed')
    return int(bool(failed))
