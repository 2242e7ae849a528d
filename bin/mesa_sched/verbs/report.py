# SPDX-License-Identifier: MIT
import argparse
import gc
from pathlib import Path

from ..base.errors import UserError
from ..measure import comparison, pairing
from ..report import output

HELP = "compare two logs, ours or shader-db's"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('sides', nargs='*', type=Path, metavar='BEFORE AFTER',
                        help='each a log, or a directory of .log files (shards, targets or both)')
    parser.add_argument('--before', nargs='+', type=Path, metavar='LOG', help='several logs, in place of BEFORE')
    parser.add_argument('--after', nargs='+', type=Path, metavar='LOG', help='several logs, in place of AFTER')
    parser.add_argument('--allow-partial', action='store_true', help='accept cut-off logs and missing shards')
    output.add_arguments(parser)


def main(args: argparse.Namespace) -> int:
    if len(args.sides) == 2 and not args.before and not args.after:
        sides = [args.sides[:1], args.sides[1:]]
    elif args.before and args.after and not args.sides:
        sides = [args.before, args.after]
    else:
        raise UserError('give BEFORE and AFTER, or --before LOG... --after LOG...')

    output.prepare(args)
    gc.disable()  # the logs hold millions of objects and no cycle, which it would search for again and again
    try:
        before, after = (pairing.read_by_target(paths, args.allow_partial) for paths in sides)
        return output.emit([comparison.compare(old, new, args.threshold)
                            for old, new in pairing.pair(before, after, args.allow_partial)], args)
    finally:
        gc.enable()
