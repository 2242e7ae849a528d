# SPDX-License-Identifier: MIT
import argparse

from .. import manual
from ..system import packages

HELP = 'print the man page, for `man -l -`'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def main(args: argparse.Namespace) -> int:
    packages.require('manual')
    print(manual.man_page(args.parser), end='')
    return 0
