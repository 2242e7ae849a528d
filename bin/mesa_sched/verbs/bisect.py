# SPDX-License-Identifier: MIT
import argparse
import os

from .. import build
from ..base import child
from ..base.errors import UserError, say
from ..inputs import arguments
from ..verify import bisection, device

HELP = 'narrow a command that passes with stock and fails with ours to one shader, pass and block'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = 'With no device named, the command runs on whichever drivers it finds, which must be ours.'
    device.add_arguments(parser, required=False)
    build.add_arguments(parser, variants=False)
    parser.add_argument('--repeat', type=arguments.at_least(int, 1), default=1, metavar='N',
                        help='for a failure that comes and goes: a setting passes only if N runs all do')
    parser.add_argument('--time-limit', type=arguments.at_least(float, 0.001), default=300, metavar='SECONDS',
                        help='a run that takes longer has failed (default: %(default)s)')
    parser.add_argument('command', nargs='+', metavar='COMMAND', help='the command and its arguments, after --')


def main(args: argparse.Namespace) -> int:
    variables = bisection.with_debug_flags(device.variables_from(args) or dict(os.environ), 'stats')
    endings: list[child.Ending] = []

    def run(settings: bisection.Settings) -> bisection.Trial:
        for _ in range(args.repeat):
            # Said first, since the run may take the machine down.
            say(f'run {len(endings) + 1}: {bisection.as_assignments(settings)}')
            endings.append(child.run(args.command, {**variables, **settings}, args.time_limit))
            say('   passes' if endings[-1].status == 0 else f'   fails: {child.describe_status(endings[-1].status)}')
            if endings[-1].status != 0:
                break
        return bisection.Trial(endings[-1].status != 0, endings[-1].output)

    bisector = bisection.Bisector(run, bisection.our_policy(variables))
    if bisector.fails({bisection.POLICY: 'stock'}):
        raise UserError('\n   '.join(["the command fails with Mesa's own schedulers too",
                                      *child.last_words(endings[-1].output, 5)]))
    if not bisector.fails({}):
        raise UserError('the command passes with our schedulers, so there is nothing to find')
    if not any(bisection.read_calls(ending.output) for ending in endings):
        say("the command shows none of the drivers' stderr, so this takes about 30 runs more")

    finding = bisector.narrow()
    if not finding.is_confirmed:
        print(f'{finding}; try --repeat {args.repeat * 5}')
        return 1
    print(f'{finding}\nfound in {len(endings)} runs; it shows with\n   {finding.assignments}')
    return 0
