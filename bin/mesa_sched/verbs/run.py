# SPDX-License-Identifier: MIT
import argparse
import sys
from pathlib import Path
from typing import Iterable, Iterator

from .. import build
from ..inputs import arguments, workload
from ..measure import drivers, log, session
from ..report import text_report

HELP = 'compile shaders for one target and print a shader-db log'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_target(parser)
    build.add_arguments(parser)
    arguments.add_distribution(parser)
    parser.add_argument('--figures', action='store_true',
                        help='add the false-win figures and the lower bounds, from a second, untimed compile')
    workload.add_arguments(parser)
    arguments.add_limits(parser)
    parser.add_argument('paths', nargs='+', type=Path, metavar='PATH', help=workload.PATHS_HELP)


def _printed(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        print(line, flush=True)
        yield line


def main(args: argparse.Namespace) -> int:
    work = workload.from_arguments(args, args.paths, args.shard)
    target = arguments.target_named(args.target, work.vulkan)
    settings = session.Settings(args.jobs, arguments.limits_from(args), figures=args.figures,
                                progress=not sys.stdout.isatty())
    with work.translated(settings.limits, args.jobs) as work:
        driver = drivers.prepare(target, work.flavour(args, args.variant), work)
        result = log.parse('the log', _printed(session.log_lines(driver, work.files, settings)))
    text_report.say_summary(result, len(work.programs))
    return int(not result.shaders or any(problem.kind in log.FAULTS for problem in result.problems))
