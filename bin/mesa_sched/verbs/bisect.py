# SPDX-License-Identifier: MIT
import argparse

from .. import build
from ..inputs import arguments
from ..verify import device
from ..verify.hunt import Hunt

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


def main(args: argparse.Namespace) -> int:
    return Hunt(args.command, device.chosen_from(args), args.repeat, args.time_limit).find()
