# SPDX-License-Identifier: MIT
import argparse
import sys
from collections import Counter
from pathlib import Path
from typing import Iterator

from .. import build, targets
from ..errors import say
from ..measure import arguments, corpus, drivers, log, session, tables

HELP = 'compile shaders for one target and print a shader-db log'

_REASONS_SHOWN = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--target', required=True, metavar='T', help=f'one of: {" ".join(targets.ALL)}')
    build.add_arguments(parser)
    arguments.add_distribution(parser)
    parser.add_argument('--figures', action='store_true',
                        help='add the false-win figures and the lower bounds, from a second, untimed compile')
    arguments.add_limits(parser)
    parser.add_argument('paths', nargs='+', type=Path, metavar='PATH', help='.shader_test files or directories of them')


def _summarise(result: log.Log, files: int) -> None:
    say(f'compiled {len(result.shaders)} shaders from {len({key.path for key in result.shaders})} of {files} files')
    reasons = Counter(tables.general_reason(problem.kind, problem.reason)
                      for problem in result.problems if problem.kind not in log.FAULTS)
    for reason, count in reasons.most_common(_REASONS_SHOWN):
        say(f'{count} {reason}')
    if others := reasons.most_common()[_REASONS_SHOWN:]:
        say(f'{sum(count for _, count in others)} more, for reasons that the log gives')
    for problem in result.problems:
        if problem.kind in log.FAULTS:
            say(': '.join(problem))


def main(args: argparse.Namespace) -> int:
    target, files = targets.lookup(args.target), corpus.find(args.paths, args.shard)
    driver = drivers.prepare(target, build.flavour_from(args), args.shard)
    settings = session.Settings(args.jobs, arguments.limits_from(args), figures=args.figures,
                                progress=not sys.stdout.isatty())

    def printed() -> Iterator[str]:
        for line in session.log_lines(driver, files, settings):
            print(line, flush=True)
            yield line

    result = log.parse('the log', printed())
    _summarise(result, len(files))
    return int(not result.shaders or any(problem.kind in log.FAULTS for problem in result.problems))
