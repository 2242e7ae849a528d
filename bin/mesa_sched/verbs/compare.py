# SPDX-License-Identifier: MIT
import argparse
import itertools
from pathlib import Path
from typing import Optional, Sequence

from .. import build
from ..base import paths, targets
from ..base.errors import UserError, say
from ..inputs import arguments, discovery, workload
from ..measure import comparison, drivers, log, pairing, session
from ..report import output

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
    workload.add_arguments(parser)
    arguments.add_limits(parser)
    output.add_arguments(parser)
    parser.add_argument('paths', nargs='*', type=Path, metavar='PATH',
                        help=f'{workload.PATHS_HELP} (default: shaders/)')


def _read_baselines(args: argparse.Namespace, chosen: Sequence[targets.Target],
                    work: workload.Workload) -> dict[str, log.Log]:
    logs = pairing.read_by_target([args.baseline])
    labels = {target.name: pairing.label(target.name, work.vulkan) for target in chosen}
    if list(logs) == [''] and len(chosen) == 1:
        logs = {chosen[0].name: logs['']}
    if missing := [label for label in labels.values() if label not in logs]:
        raise UserError(f'{args.baseline} has no log for {", ".join(missing)}; choose targets with --target')
    baselines = {name: pairing.merge(logs[label]) for name, label in labels.items()}
    for baseline, field in itertools.product(baselines.values(), workload.HEADER_FIELDS):
        if baseline.header.get(field) != work.header.get(field):
            raise UserError(f'the baseline {baseline.name} has {field}={baseline.header.get(field, "")}, '
                            f'and this run has {field}={work.header.get(field, "")}')
    return {name: pairing.restrict(baseline, list(map(log.printable, work.files)))
            for name, baseline in baselines.items()}


def _measure(driver: session.Driver, files: Sequence[Path], settings: session.Settings,
             keep: Optional[Path]) -> log.Log:
    say(f'compiling {len(files)} files for {driver.target.name} with {driver.header["variant"]}')
    lines = list(session.log_lines(driver, files, settings))
    if keep:
        paths.write_atomically(keep, ''.join(f'{line}\n' for line in lines).encode())
    return log.parse(driver.header['variant'], lines)


def main(args: argparse.Namespace) -> int:
    if args.html and discovery.form_by_name(args.html):
        raise UserError(f'--html would overwrite {args.html}: it takes the name of the page to write')
    work = workload.from_arguments(args, args.paths or [paths.SHADERS], args.shard)
    chosen = arguments.targets_from(args, vulkan=work.vulkan)
    baselines = _read_baselines(args, chosen, work) if args.baseline else {}
    if args.keep:
        args.keep.mkdir(parents=True, exist_ok=True)
    output.prepare(args)
    settings = session.Settings(args.jobs, arguments.limits_from(args),
                                timed=not args.untimed, figures=not args.no_figures)

    def measure(target: targets.Target, variant: str, directory: str) -> log.Log:
        driver = drivers.prepare(target, work.flavour(args, variant), args.shard, work)
        name = pairing.label(target.name, work.vulkan) + ('.{}-of-{}'.format(*args.shard) if args.shard else '')
        return _measure(driver, work.files, settings, args.keep and args.keep / directory / f'{name}.log')

    stock = 'checked-stock' if args.checked_stock else 'stock'
    with work.translated(settings.limits, args.jobs) as work:
        comparisons = [comparison.compare(baselines.get(target.name) or measure(target, stock, 'stock'),
                                          measure(target, 'ours', 'ours'), args.threshold) for target in chosen]
    return output.emit(comparisons, args)
