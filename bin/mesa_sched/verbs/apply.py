# SPDX-License-Identifier: MIT
import argparse
from pathlib import Path

from .. import build, fork, packages
from ..errors import UserError, say

HELP = 'put the schedulers into your own Mesa tree, or take them out again'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--revert', action='store_true', help='restore the tree byte for byte')
    parser.add_argument('--mesa', type=build.supported_version, metavar='VERSION',
                        help="refuse a tree of any other release (default: the tree's own)")
    parser.add_argument('tree', type=Path, metavar='MESA_TREE')


def main(args: argparse.Namespace) -> int:
    if args.mesa and (version := fork.version_of(args.tree)) != args.mesa:
        raise UserError(f'{args.tree} is Mesa {version}, not {args.mesa}')
    if args.revert:
        say(f'restored {args.tree}' if fork.revert(args.tree) else f'{args.tree} has no overlay to revert')
    else:
        packages.require('patch')
        say(f'applied the overlay to {args.tree}' if fork.apply(args.tree) else f'{args.tree} is up to date')
    return 0
