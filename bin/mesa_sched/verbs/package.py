# SPDX-License-Identifier: MIT
import argparse
import os
from pathlib import Path

from ..base import paths
from ..base.errors import UserError
from ..build import cross, debs
from ..system import apt

HELP = "build Debian packages for a board: the drivers, and this command with stock's drivers"
RESUMES = True


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--arch', required=True, choices=cross.ARCHITECTURES,
                        help='what `dpkg --print-architecture` prints on the board')
    parser.add_argument('--output', '-o', type=Path, default=Path('mesa-sched-packages'), metavar='DIR',
                        help='for the two .deb files (default: %(default)s)')


def main(args: argparse.Namespace) -> int:
    if paths.INSTALLED:
        raise UserError('an installed copy cannot make packages; run this in a checkout or a source tarball')
    if not apt.available():
        raise UserError("packages are built on Debian, from its archive; this machine has no apt or no Debian keyring")
    # Before the long build, not after it.
    if args.output.exists() and not args.output.is_dir():
        raise UserError(f'--output takes a directory, and {args.output} is a file')
    args.output.mkdir(parents=True, exist_ok=True)
    if not os.access(args.output, os.W_OK):
        raise UserError(f'cannot write in {args.output}')
    for deb in debs.make(args.arch, args.output):
        print(paths.printable(deb))
    return 0
