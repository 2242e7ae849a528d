# SPDX-License-Identifier: MIT
import argparse
from pathlib import Path

from ..base import releases
from ..base.errors import UserError, say
from ..overlay import fork
from ..system import packages

HELP = 'merge the schedulers into your own Mesa tree, or take them out again'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    action = parser.add_mutually_exclusive_group()
    action.add_argument('--revert', action='store_true', help='restore the tree byte for byte')
    action.add_argument('--check', action='store_true', help='only report whether the overlay would merge')
    parser.add_argument('--mesa', dest='required_mesa', metavar='VERSION', help='refuse a tree with any other VERSION')
    releases.add_untested_argument(parser)
    parser.add_argument('tree', type=Path, metavar='MESA_TREE')


def main(args: argparse.Namespace) -> int:
    if args.required_mesa and (version := releases.version_of(args.tree)) != args.required_mesa:
        raise UserError(f'{args.tree} is Mesa {version}, not {args.required_mesa}')
    if args.revert:
        say(f'restored {args.tree}' if fork.revert(args.tree) else f'{args.tree} has no overlay to revert')
        return 0

    if not args.untested:
        releases.refuse_untested(str(args.tree.absolute()))
    packages.require('patch')
    if args.check:
        fork.check(args.tree)
        say(f'the overlay would merge into {args.tree} with no conflict')
    else:
        say(f'applied the overlay to {args.tree}' if fork.apply(args.tree) else f'{args.tree} is up to date')
    return 0
