# SPDX-License-Identifier: MIT
import argparse
from pathlib import Path

from .. import build
from ..inputs import arguments, corpus
from ..selftest import piglit
from ..system import packages

HELP = "execute piglit's shader tests on softpipe, with and without nir_schedule, and compare the results"
POLICIES = ['best', 'min-pressure', 'random']


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('paths', nargs='*', type=Path, metavar='PATH',
                        help="files or directories, here or in piglit's tests/spec (default: all of tests/spec)")
    parser.add_argument('--every', type=arguments.at_least(int, 1), default=1, metavar='N',
                        help='take only every N-th test')
    parser.add_argument('--policy', action='append', metavar='P',
                        help=f'a value of MESA_SCHED_POLICY; may be repeated (default: {", ".join(POLICIES)})')
    arguments.add_jobs(parser)
    parser.add_argument('--print-directory', action='store_true',
                        help='only extract the tests and print their directory, which `run` can take')
    build.add_mesa_argument(parser)


def main(args: argparse.Namespace) -> int:
    piglit.extract()
    if args.print_directory:
        print(piglit.SPEC)
        return 0

    named = [path if path.exists() or not (piglit.SPEC / path).exists() else piglit.SPEC / path for path in args.paths]
    tests = corpus.find(named or [piglit.SPEC])[::args.every]
    packages.require('measure')
    flavour = build.Flavour(args.mesa, debug=True)
    for policy in args.policy or ():
        build.check_settings(flavour, MESA_SCHED_POLICY=policy)
    return int(any(piglit.compare(tests, flavour, args.policy or POLICIES, args.jobs)))
