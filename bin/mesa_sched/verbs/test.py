# SPDX-License-Identifier: MIT
import argparse
import time

from .. import build, each_commit, packages, paths, portability, selftest
from ..errors import UserError, say

HELP = 'set up, build, and run every test and linter'

DEFAULT_STAGES = {'lint': selftest.lint, 'unit': selftest.unit, 'mesa': selftest.mesa,
                  'expectations': selftest.expectations, 'command': selftest.command, 'tidy': selftest.tidy}
STAGES = {**DEFAULT_STAGES, 'portability': portability.run, 'vulkan': selftest.vulkan, 'series': each_commit.run,
          'narrowing': selftest.narrowing}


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
