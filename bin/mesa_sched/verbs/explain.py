# SPDX-License-Identifier: MIT
import argparse
import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from .. import build, packages, targets
from ..errors import UserError
from ..explain import listings, transcript
from ..measure import arguments, log, output
from ..measure.worker import DRIVER_OUTPUT, Limits, Worker

if TYPE_CHECKING:
    from ..explain.page import Side

HELP = "write a page that shows one shader's code, stock's beside ours, and why each instruction is where it is"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--target', required=True, metavar='T', help=f'one of: {" ".join(targets.ALL)}')
    parser.add_argument('file', type=Path, metavar='FILE', help='a .shader_test file')
    parser.add_argument('--output', '-o', type=Path, metavar='PAGE.html',
                        help='the page to write (default: NAME-TARGET.html in this directory)')
    build.add_arguments(parser, variants=False)
    arguments.add_limits(parser)


def _compile(file: Path, target: targets.Target, flavour: build.Flavour, limits: Limits) -> 'Side':
    from ..explain.page import Side
    from ..measure import drivers

    driver = drivers.prepare(target, flavour)
    # Any other output of the engine would land in the middle of Mesa's.
    variables = listings.dumping(target.family, driver.environment) | {'MESA_SCHED_DEBUG': 'explain'}

    worker = Worker(driver.runner, variables, limits, threading.Event())
    try:
        events = worker.compile(file).events
    finally:
        worker.close()
    problems = [f'{kind}: {text}' for kind, text in events if kind in (*log.FAULTS, log.SKIPPED, log.FAILED)]
    problems += [f'{log.REJECTED}: {text}' for kind, text in events
                 if kind == DRIVER_OUTPUT and text.startswith('Failed to compile')]
    return Side(transcript.variants(target.family, events), problems, driver.header['mesa'])


def main(args: argparse.Namespace) -> int:
    target = targets.lookup(args.target)
    if not args.file.is_file():
        raise UserError(f'{args.file}: {"explain takes one file" if args.file.exists() else "no such file"}')
    destination = args.output or Path(f'{args.file.stem}-{target.name}.html')
    if destination.suffix not in ('.html', '.htm') or not destination.parent.is_dir():
        raise UserError(f'cannot write {destination}: --output takes a .html file in a directory that exists')
    packages.require('measure', 'explain')
    from ..explain import page

    stock, ours = (_compile(args.file, target, build.Flavour(args.mesa, args.debug, variant),
                            arguments.limits_from(args)) for variant in ('stock', 'ours'))
    if not stock.variants and not ours.variants:
        raise UserError(f'{args.file} gives no code to explain on {target.name}: '
                        + ('; '.join(ours.problems) or 'the back end compiled no stage that we schedule'))
    setting = f'Mesa {args.mesa}, policy {os.environ.get("MESA_SCHED_POLICY") or "best"}'
    source = args.file.read_text(encoding='utf-8-sig', errors='replace')
    output.write(destination, page.render(log.printable(args.file), source, target, setting, stock, ours))
    print(log.printable(destination))
    return int(any(problem.startswith(log.FAULTS) for problem in ours.problems))
