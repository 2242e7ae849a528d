# SPDX-License-Identifier: MIT
import argparse
from pathlib import Path
from typing import Optional, Sequence

from .. import build, paths, targets
from ..errors import UserError, say
from ..measure import arguments, comparison, corpus, drivers, log, output, pairing, session

HELP = "build stock Mesa and ours, compile shaders with both and report the difference"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_targets(parser)
    build.add_arguments(parser, variants=False)
    parser.add_argument('--checked-stock', action='store_true', help="run stock's schedulers under our checkers")
    arguments.add_distribution(parser)
    parser.add_argument('--keep', type=Path, metavar='DIR', help='save the logs in DIR/stock and DIR/ours')
    parser.add_argument('--baseline', type=Path, metavar='LOG',
                        help="take stock's side from a log, or a directory of logs, that covers these files")
    once = parser.add_mutually_exclusive_group()
    once.add_argument('--no-figures', action='store_true', help='compile once, without false-win figures and bounds')
    once.add_argument('--untimed', action='store_true', help='compile once, without CPU time and memory')
    arguments.add_limits(parser)
    output.add_arguments(parser)
    parser.add_argument('paths', nargs='*', type=Path, metavar='PATH',
                        help='.shader_test files or directories of them (default: shaders/)')


def _read_baselines(args: argparse.Namespace, chosen: Sequence[targets.Target],
                    files: Sequence[Path]) -> dict[str, log.Log]:
    logs = pairing.read_by_target([args.baseline])
    if list(logs) == [''] and len(chosen) == 1:
        logs = {chosen[0].name: logs['']}
    if missing := [target.name for target in chosen if target.name not in logs]:
        raise UserError(f'{args.baseline} has no log for {", ".join(missing)}; choose targets with --target')
    return {target.name: pairing.restrict(pairing.merge(logs[target.name]), [log.printable(file) for file in files])
            for target in chosen}


def _measure(driver: session.Driver, files: Sequence[Path], settings: session.Settings,
             keep: Optional[Path]) -> log.Log:
    say(f'compiling {len(files)} files for {driver.target.name} with {driver.header["variant"]}')
    lines = list(session.log_lines(driver, files, settings))
    if keep:
        paths.write_atomically(keep, ''.join(f'{line}\n' for line in lines).encode())
    return log.parse(driver.header['variant'], lines)


def main(args: argparse.Namespace) -> int:
    chosen, files = arguments.targets_from(args), corpus.find(args.paths or [paths.SHADERS], args.shard)
    baselines = _read_baselines(args, chosen, files) if args.baseline else {}
    if args.keep:
        args.keep.mkdir(parents=True, exist_ok=True)
    output.prepare(args)
    settings = session.Settings(args.jobs, arguments.limits_from(args),
                                timed=not args.untimed, figures=not args.no_figures)

    def measure(target: targets.Target, variant: str, directory: str) -> log.Log:
        driver = drivers.prepare(target, build.Flavour(args.mesa, args.debug, variant), args.shard)
        name = target.name + ('.{}-of-{}'.format(*args.shard) if args.shard else '')
        return _measure(driver, files, settings, args.keep and args.keep / directory / f'{name}.log')

    stock = 'checked-stock' if args.checked_stock else 'stock'
    return output.emit([comparison.compare(baselines.get(target.name) or measure(target, stock, 'stock'),
                                           measure(target, 'ours', 'ours'), args.threshold)
                        for target in chosen], args)
