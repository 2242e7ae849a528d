# SPDX-License-Identifier: MIT
import argparse
import os
import signal

from .. import build
from ..base import targets
from ..base.errors import UserError
from ..verify import device

HELP = "run a command on the built drivers: with a target's drm-shim, on this machine's GPU, or on softpipe"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    device.add_arguments(parser, required=True)
    build.add_arguments(parser)
    parser.add_argument('command', nargs='+', metavar='COMMAND', help='the command and its arguments, after --')


def main(args: argparse.Namespace) -> int:
    if args.vulkan and args.target:
        targets.require_vulkan(targets.lookup(args.target))
    variables = device.variables_from(args)
    assert variables is not None
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that.
    try:
        os.execvpe(args.command[0], args.command, variables)
    except OSError as error:
        raise UserError(f'cannot run {args.command[0]}: {error.strerror}') from error
