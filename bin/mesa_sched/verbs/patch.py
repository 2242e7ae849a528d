# SPDX-License-Identifier: MIT
import argparse
import sys

from .. import build, fork, packages

HELP = 'print the overlay as one patch, for patch -p1'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    build.add_mesa_argument(parser)


def main(args: argparse.Namespace) -> int:
    packages.require('patch')
    sys.stdout.buffer.writelines(fork.as_patch(args.mesa))
    return 0
