# SPDX-License-Identifier: MIT
import argparse

from .. import manual
from ..system import packages

HELP = "print a shell's completion script"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('shell', choices=manual.SHELLS, metavar='SHELL', help=' or '.join(manual.SHELLS))


def main(args: argparse.Namespace) -> int:
    packages.require('manual')
    print(manual.completion(args.parser, args.shell))
    return 0
