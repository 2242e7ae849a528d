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
          'narrowing': stages.narrowing, 'arm': stages.arm}
# What --samples matches in the stages that are too long for every commit. The Vulkan sample needs no build of stock,
# and ccache has all of ours but the two drivers. Of the ARM targets, the 32-bit one differs most from x86-64.
SAMPLES = {'vulkan': 'our_shaders_go_through and best and (v3d71 or a750)', 'portability': 'armhf'}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    build.add_mesa_argument(parser)
    parser.add_argument('--only', action='append', choices=STAGES, metavar='STAGE',
                        help=f'run just this stage, one of: {" ".join(STAGES)}')
    parser.add_argument('--match', default='', metavar='TEXT', help='run just the tests with this in their name')
    parser.add_argument('--samples', action='store_true', help=f'then run a short sample of {" and ".join(SAMPLES)}')


def main(args: argparse.Namespace) -> int:
    if paths.INSTALLED:
        raise UserError('the tests are not installed; run them in a checkout or a source tarball')
    chosen = [(stage, args.match) for stage in args.only or DEFAULT_STAGES] + list(SAMPLES.items()) * args.samples
    packages.require('build')
    if any(stage not in ('unit', 'mesa') for stage, _ in chosen):
        # With the modules that the command imports: mypy reads their types.
        packages.require('test', 'measure', 'explain', 'report-html', 'verify', 'manual')
    tallies = []
    for stage, match in chosen:
        start = time.monotonic()
        say(f'testing: {stage}')
        tallies.append(STAGES[stage](build.Flavour(args.mesa, debug=True), match))
        if (stage, match) in SAMPLES.items() and not tallies[-1].passed:
            tallies[-1].failed.append(f'the sample of {stage} passed no test')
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
