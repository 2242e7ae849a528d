# SPDX-License-Identifier: MIT
import argparse
import dataclasses
import json
from pathlib import Path
from typing import Iterable

from .. import build
from ..base import paths, targets
from ..base.errors import UserError
from ..inputs import arguments, workload
from ..measure import benchmark, comparison, compile_work, drivers, session
from ..report import tables, text_report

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
    mode.add_argument('--work', action='store_true',
                      help="count the compiler's instructions with callgrind: slow, but the same on every run")
    parser.add_argument('--max-ratio', type=arguments.at_least(float, 0), metavar='R',
                        help='fail if a ratio of time or memory, or with --work of work, is over R')
    parser.add_argument('--json', action='store_true', help='print JSON in place of text')
    workload.add_arguments(parser)
    arguments.add_limits(parser)
    parser.add_argument('paths', nargs='*', type=Path, metavar='PATH',
                        help=f'{workload.PATHS_HELP} (default: shaders/)')


def _rows(args: argparse.Namespace, target: targets.Target, work: workload.Workload) -> Iterable[benchmark.Row]:
    def driver(variant: str) -> session.Driver:
        return drivers.prepare(target, work.flavour(args, variant), workload=work)

    settings = session.Settings(limits=arguments.limits_from(args))
    if args.scaling:
        shapes = benchmark.pair_shapes(args.paths[0], args.paths[1], work.files)
        return benchmark.scaling(driver('ours'), shapes, settings, args.repeat)
    if args.work:
        return compile_work.beside_stock(driver('stock'), driver('ours'), work.files)
    return benchmark.beside_stock(driver('stock'), driver('ours'), work.files, settings, args.repeat, args.each)


def main(args: argparse.Namespace) -> int:
    if args.scaling and len(args.paths) != 2:
        raise UserError('--scaling takes two directories: SMALL_DIR LARGE_DIR')
    work = workload.from_arguments(args, args.paths or [paths.SHADERS])
    chosen = arguments.targets_from(args, vulkan=work.vulkan)
    with work.translated(arguments.limits_from(args), build.jobs()) as work:
        rows = [row for target in chosen for row in _rows(args, target, work)]
    if not rows:
        raise UserError('nothing to measure: none of these shaders reaches a scheduler on these targets')

    if args.json:
        print(json.dumps({'version': comparison.JSON_VERSION, 'rows': list(map(dataclasses.asdict, rows))}, indent=1))
    else:
        sides = ('small', 'large') if args.scaling else ('stock', 'ours')
        print(text_report.format_table(tables.benchmarks(rows, sides)))
        for row in rows:
            for note in row.notes:
                print(f'{row.target} {row.name}: {note}')
    return int(any(row.failed or (args.max_ratio is not None and row.exceeds(args.max_ratio)) for row in rows))
