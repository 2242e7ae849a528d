# SPDX-License-Identifier: MIT
import argparse
import os
import signal

from .. import build, environment, targets
from ..errors import UserError

HELP = "run a command on the built drivers, with a target's drm-shim or on this machine's GPU"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    device = parser.add_mutually_exclusive_group(required=True)
    device.add_argument('--target', metavar='T', help=f'one of: {" ".join(targets.ALL)}')
    device.add_argument('--hardware', action='store_true', help="no shim: use this machine's GPU")
    build.add_arguments(parser)
    build.add_vulkan_argument(parser)
    parser.add_argument('command', nargs='+', metavar='COMMAND', help='the command and its arguments, after --')


def main(args: argparse.Namespace) -> int:
    target = None if args.hardware else targets.lookup(args.target)
    libdir = build.ensure(build.flavour_from(args))
    variables = environment.for_target(target, libdir) if target else environment.for_libraries(libdir)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that.
    try:
        os.execvpe(args.command[0], args.command, variables)
    except OSError as error:
        raise UserError(f'cannot run {args.command[0]}: {error.strerror}') from error
