# SPDX-License-Identifier: MIT
import argparse
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .. import build
from ..base.errors import UserError
from ..inputs import corpus
from ..inputs.arguments import at_least
from ..selftest import piglit
from ..system import packages

HELP = "execute piglit's shader tests on softpipe, with and without nir_schedule, and compare the results"
POLICIES = ['best', 'min-pressure', 'random']
Results = dict[Path, piglit.Result]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('paths', nargs='*', type=Path, metavar='PATH',
                        help="files or directories, here or in piglit's tests/spec (default: all of tests/spec)")
    parser.add_argument('--every', type=at_least(int, 1), default=1, metavar='N', help='take only every N-th test')
    parser.add_argument('--policy', action='append', metavar='P',
                        help=f'a value of MESA_SCHED_POLICY; may be repeated (default: {", ".join(POLICIES)})')
    parser.add_argument('--jobs', '-j', type=at_least(int, 1), default=len(os.sched_getaffinity(0)), metavar='N',
                        help='processes at once (default: one for each core)')
    parser.add_argument('--print-directory', action='store_true',
                        help='only extract the tests and print their directory, which `run` can take')
    build.add_mesa_argument(parser)


def _run(tests: list[Path], variables: dict[str, str], name: str, jobs: int) -> Results:
    from tqdm import tqdm

    results: Results = {}
    pool = ThreadPoolExecutor(jobs)
    try:
        with tqdm(total=len(tests), desc=name, unit='test', leave=False, disable=None) as progress:
            for batch in pool.map(lambda batch: piglit.run_batch(batch, variables), piglit.batches(tests)):
                results.update(batch)
                progress.update(len(batch))
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def _counts(results: Results) -> str:
    counts = Counter(result.status for result in results.values())
    return ', '.join(f'{count} {status}' for status, count in counts.most_common())


def _compare(policy: str, before: Results, after: Results) -> int:
    changed = [test for test in after if after[test].status != before[test].status]
    blocks = sum(result.blocks_scheduled for result in after.values())
    print(f'{policy}: {_counts(after)}; {blocks} blocks scheduled; {len(changed)} results differ', flush=True)
    for test in changed:
        print(f'  {test}: {before[test].status} became {after[test].status}')
        print(*(f'    {line}' for line in after[test].last_words), sep='\n')
    if not blocks and not changed:
        raise UserError('no shader reached nir_schedule, so the comparison shows nothing')
    return len(changed)


def main(args: argparse.Namespace) -> int:
    piglit.extract()
    if args.print_directory:
        print(piglit.SPEC)
        return 0

    named = [path if path.exists() or not (piglit.SPEC / path).exists() else piglit.SPEC / path for path in args.paths]
    tests = corpus.find(named or [piglit.SPEC])[::args.every]
    packages.require('measure')
    flavour = build.Flavour(args.mesa, debug=True)
    for policy in args.policy or ():
        build.check_settings(flavour, MESA_SCHED_POLICY=policy)
    variables = piglit.softpipe_environment(flavour)

    before = _run(tests, variables, 'unscheduled', args.jobs)
    print(f'unscheduled: {_counts(before)}', flush=True)
    if not any(result.status == 'pass' for result in before.values()):
        raise UserError('\n'.join(['no test passes even unscheduled; the first said:', *before[tests[0]].last_words]))

    # A test skips for want of a feature, which no schedule changes.
    tests = [test for test in tests if before[test].status != 'skip']
    differences = [_compare(policy, before, _run(tests, piglit.hooked(variables, policy), policy, args.jobs))
                   for policy in args.policy or POLICIES]
    return int(any(differences))
