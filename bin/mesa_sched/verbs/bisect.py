# SPDX-License-Identifier: MIT
import argparse
import functools
import os

from .. import build
from ..base import child
from ..base.errors import UserError, say
from ..inputs import arguments
from ..overlay import series
from ..verify import bisection, device

HELP = 'narrow a command that passes with stock and fails with ours to one shader, pass and block, or to one patch'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = ('With no device named, the command runs on whichever drivers it finds, which must be ours, '
                     'and no patch can be found.')
    device.add_arguments(parser, required=False)
    build.add_arguments(parser, variants=False)
    parser.add_argument('--repeat', type=arguments.at_least(int, 1), default=1, metavar='N',
                        help='for a failure that comes and goes: a setting passes only if N runs all do')
    parser.add_argument('--time-limit', type=arguments.at_least(float, 0.001), default=300, metavar='SECONDS',
                        help='a run that takes longer has failed (default: %(default)s)')
    parser.add_argument('command', nargs='+', metavar='COMMAND', help='the command and its arguments, after --')


class _Runner:
    def __init__(self, args: argparse.Namespace) -> None:
        self._args, self.device = args, device.chosen_from(args)
        self.endings: list[child.Ending] = []

    def run(self, settings: bisection.Settings, variant: str = 'ours') -> bisection.Trial:
        variables = bisection.with_debug_flags(self._variables(variant), 'stats')
        fault = ''
        for _ in range(self._args.repeat):
            # Said first, since the run may take the machine down.
            say(f'run {len(self.endings) + 1}: ' + (bisection.as_assignments(settings) if variant == 'ours' else
                                                    'stock' if variant == 'stock' else f'the series up to {variant}'))
            ending = child.run(self._args.command, {**variables, **settings}, self._args.time_limit)
            self.endings.append(ending)
            fault = (child.describe_status(ending.status) if ending.status != 0 else
                     'a shader fell back' * (bisection.FELL_BACK in ending.output))
            say(f'   fails: {fault}' if fault else '   passes')
            if fault:
                break
        return bisection.Trial(bool(fault), self.endings[-1].output)

    @functools.cache
    def _variables(self, variant: str) -> bisection.Settings:
        return {**(self.device.for_program(variant) if self.device else os.environ), bisection.VARIANT: variant}

    def refusal(self, reason: str) -> UserError:
        return UserError('\n   '.join([reason, *child.last_words(self.endings[-1].output, 5)]))


def _find_patch(runner: _Runner) -> int:
    """Each step builds Mesa with the first so many of our patches."""
    if not runner.device:
        raise runner.refusal("the command fails with Mesa's own schedulers too")

    def fails_through(name: str) -> bool:
        return runner.run({bisection.POLICY: 'stock'}, name).failed

    if fails_through('stock'):
        raise runner.refusal("the command fails with Mesa's own schedulers too, and with none of our patches")
    stock, ours = ([commit.name for commit in series.select(runner.device.flavour.release, variant).commits]
                   for variant in ('stock', 'ours'))
    name = bisection.find_patch([name for name in ours if name not in stock], fails_through)
    print(f'patch {name}\nfound in {len(runner.endings)} runs; the command passes with the series before '
          f'patches/{name}.patch, and fails with it')
    return 0


def main(args: argparse.Namespace) -> int:
    runner = _Runner(args)
    bisector = bisection.Bisector(runner.run, bisection.our_policy(dict(os.environ)))
    if bisector.fails({bisection.POLICY: 'stock'}):
        return _find_patch(runner)
    if not bisector.fails({}):
        raise UserError('the command passes with our schedulers, so there is nothing to find')
    if not any(bisection.read_calls(ending.output) for ending in runner.endings):
        say("the command shows none of the drivers' stderr, so this takes about 30 runs more")

    finding = bisector.narrow()
    if not finding.is_confirmed:
        print(f'{finding}; try --repeat {args.repeat * 5}')
        return 1
    print(f'{finding}\nfound in {len(runner.endings)} runs; it shows with\n   {finding.assignments}')
    return 0
