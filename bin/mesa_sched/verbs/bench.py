# SPDX-License-Identifier: MIT
import argparse
import dataclasses
import json
from pathlib import Path

from .. import build, paths
from ..errors import UserError
from ..measure import arguments, benchmark, comparison, corpus, drivers, session

HELP = 'time the compiler beside stock, or see how the schedulers scale with the size of a shader'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_targets(parser)
    build.add_arguments(parser, variants=False)
    parser.add_argument('--repeat', type=arguments.at_least(int, 1), default=3, metavar='N',
                        help='runs of each side; the fastest counts (default: %(default)s)')
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument('--each', action='store_true', help='a row for each file, compiled in a process of its own')
    mode.add_argument('--scaling', action='store_true',
                      help='PATHs are SMALL_DIR LARGE_DIR, with the same shapes under the same names')
    parser.add_argument('--max-ratio', type=arguments.at_least(float, 0), metavar='R',
                        help='fail if a ratio of time or memory is over R')
    parser.add_argument('--json', action='store_true', help='print JSON in place of text')
    arguments.add_limits(parser)
    parser.add_argument('paths', nargs='*', type=Path, metavar='PATH',
                        help='.shader_test files or directories of them (default: shaders/)')


def main(args: argparse.Namespace) -> int:
    chosen = arguments.targets_from(args)
    settings = session.Settings(limits=arguments.limits_from(args))
    stock, ours = (build.Flavour(args.mesa, args.debug, variant) for variant in ('stock', 'ours'))

    if args.scaling:
        if len(args.paths) != 2:
            raise UserError('--scaling takes two directories: SMALL_DIR LARGE_DIR')
        shapes = benchmark.pair_shapes(*args.paths)
        rows = [row for target in chosen
                for row in benchmark.scaling(drivers.prepare(target, ours), shapes, settings, args.repeat)]
    else:
        files = corpus.find(args.paths or [paths.SHADERS])
        rows = [row for target in chosen
                for row in benchmark.beside_stock(drivers.prepare(target, stock), drivers.prepare(target, ours),
                                                  files, settings, args.repeat, args.each)]
    if not rows:
        raise UserError('nothing to measure: none of these shaders reaches a scheduler on these targets')

    if args.json:
        print(json.dumps({'version': comparison.JSON_VERSION, 'rows': list(map(dataclasses.asdict, rows))}, indent=1))
    else:
        from ..measure import text_report
        sides = ('small', 'large') if args.scaling else ('stock', 'ours')
        print(text_report.format_table(benchmark.table(rows, sides)))
        for row in rows:
            for note in row.notes:
                print(f'{row.target} {row.name}: {note}')
    return int(any(row.failed or (args.max_ratio is not None and row.exceeds(args.max_ratio)) for row in rows))
