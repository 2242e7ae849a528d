# SPDX-License-Identifier: MIT
import argparse
from pathlib import Path

from .. import build
from ..base import paths, targets
from ..base.errors import say
from ..inputs import arguments, workload
from ..measure import comparison, drivers, log, pairing, program, session
from ..report import output

HELP = "build stock Mesa and ours, compile shaders or run a program with both, and report the difference"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_targets(parser)
    build.add_arguments(parser, variants=False)
    parser.add_argument('--checked-stock', action='store_true', help="run stock's schedulers under our checkers")
    arguments.add_distribution(parser)
    parser.add_argument('--keep', type=Path, metavar='DIR',
                        help="save the logs in DIR/stock and DIR/ours, and a program's shaders in DIR/shaders")
    parser.add_argument('--baseline', type=Path, metavar='LOG',
                        help="take stock's side from a log, or a directory of logs, that covers these files")
    once = parser.add_mutually_exclusive_group()
    once.add_argument('--no-figures', action='store_true', help='compile once, without false-win figures and bounds')
    once.add_argument('--untimed', action='store_true', help='compile once, without CPU time and memory')
    workload.add_arguments(parser)
    program.add_arguments(parser)
    arguments.add_limits(parser)
    output.add_arguments(parser)
    parser.add_argument('paths', nargs='*', type=Path, metavar='PATH',
                        help=f'{workload.PATHS_HELP} (default: shaders/); or .trace files; or -- PROGRAM...')


def main(args: argparse.Namespace) -> int:
    if subject := program.subject_from(args):
        output.prepare(args)
        return output.emit(program.compare(subject, args), args)

    work = workload.from_arguments(args, args.paths or [paths.SHADERS], args.shard)
    chosen = arguments.targets_from(args, vulkan=work.vulkan)
    baselines = pairing.read_baselines(args.baseline, chosen, work) if args.baseline else {}
    output.prepare(args)
    settings = session.Settings(args.jobs, arguments.limits_from(args),
                                timed=not args.untimed, figures=not args.no_figures)

    def measure(target: targets.Target, variant: str) -> log.Log:
        driver = drivers.prepare(target, work.flavour(args, variant), work)
        say(f'compiling {len(work.programs)} files for {target.name} with {variant}')
        lines = list(session.log_lines(driver, work.files, settings))
        if args.keep:
            name = pairing.label(target.name, work.vulkan) + ('.{}-of-{}'.format(*args.shard) if args.shard else '')
            pairing.keep(args.keep, variant, name, lines)
        return log.parse(variant, lines)

    stock = 'checked-stock' if args.checked_stock else 'stock'
    with work.translated(settings.limits, args.jobs) as work:
        comparisons = [comparison.compare(baselines.get(target.name) or measure(target, stock),
                                          measure(target, 'ours'), args.threshold) for target in chosen]
    return output.emit(comparisons, args)
