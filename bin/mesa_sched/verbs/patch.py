# SPDX-License-Identifier: MIT
import argparse
import sys
from pathlib import Path

from .. import build
from ..base.errors import say
from ..overlay import fork
from ..system import git, packages

HELP = 'print the overlay as one patch, for patch -p1, or write it as commits, for git am'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    build.add_mesa_argument(parser)
    parser.add_argument('--series', type=Path, metavar='DIR', help='write 0001-*.patch and so on there')


def main(args: argparse.Namespace) -> int:
    packages.require('patch')
    if args.series:
        say(f'wrote {fork.write_series(args.mesa, args.series, git.identity())} patches to {args.series}')
    else:
        sys.stdout.buffer.writelines(fork.as_patch(args.mesa))
    return 0
