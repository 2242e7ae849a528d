# SPDX-License-Identifier: MIT
import argparse
import sys
from collections import Counter
from pathlib import Path
from typing import Iterable, Iterator

from .. import build
from ..base.errors import say
from ..inputs import arguments, workload
from ..measure import drivers, log, session
from ..report import tables

HELP = 'compile shaders for one target and print a shader-db log'

_REASONS_SHOWN = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_target(parser)
    build.add_arguments(parser)
    arguments.add_distribution(parser)
    parser.add_argument('--figures', action='store_true',
                        help='add the false-win figures and the lower bounds, from a second, untimed compile')
    workload.add_arguments(parser)
    arguments.add_limits(parser)
    parser.add_argument('paths', nargs='+', type=Path, metavar='PATH', help=workload.PATHS_HELP)


def _summarise(result: log.Log, files: int) -> None:
    say(f'compiled {len(result.shaders)} shaders from {len({key.path for key in result.shaders})} of {files} files')
    for remark in result.remarks_in_brief():
        say(remark)
    reasons = Counter(tables.general_reason(problem.kind, problem.reason)
                      for problem in result.problems if problem.kind not in log.FAULTS)
    for reason, count in reasons.most_common(_REASONS_SHOWN):
        say(f'{count} {reason}')
    if others := reasons.most_common()[_REASONS_SHOWN:]:
        say(f'{sum(count for _, count in others)} more, for reasons that the log gives')
    for problem in result.problems:
        if problem.kind in log.FAULTS:
            say(': '.join(problem))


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
        driver = drivers.prepare(target, work.flavour(args, args.variant), args.shard, work)
        result = log.parse('the log', _printed(session.log_lines(driver, work.files, settings)))
    _summarise(result, len(work.programs))
    return int(not result.shaders or any(problem.kind in log.FAULTS for problem in result.problems))
