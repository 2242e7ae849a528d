# SPDX-License-Identifier: MIT
import argparse

from .. import build

HELP = 'build the drivers, and print the directory of their libraries'
RESUMES = True


def add_arguments(parser: argparse.ArgumentParser) -> None:
    build.add_arguments(parser)
    build.add_vulkan_argument(parser)
    build.add_desktop_argument(parser)


def main(args: argparse.Namespace) -> int:
    print(build.ensure(build.flavour_from(args)))
    return 0
