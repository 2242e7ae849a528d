# SPDX-License-Identifier: MIT
import argparse
from pathlib import Path

from .. import build, targets
from ..census import evidence, survey
from ..errors import UserError, say
from ..measure import arguments, corpus, drivers, log, session

HELP = "list the instruction patterns that our code has and stock's does not, which no GPU may have run"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--target', required=True, metavar='T',
                        help='one of: ' + ' '.join(name for name, target in targets.ALL.items()
                                                   if target.family in survey.FINDERS))
    build.add_arguments(parser, variants=False)
    parser.add_argument('--stored', type=Path, default=evidence.STORED, metavar='FILE',
                        help="the census of stock (default: the project's)")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument('--stored-only', action='store_true',
                      help='never build stock to see whether it emits a new pattern for these shaders too')
    mode.add_argument('--record', action='store_true', help="add stock's patterns for these shaders to the census")
    arguments.add_jobs(parser)
    arguments.add_limits(parser)
    parser.add_argument('paths', nargs='+', type=Path, metavar='PATH', help='.shader_test files or directories of them')


def _take(args: argparse.Namespace, variant: str, files: list[Path]) -> survey.Survey:
    driver = drivers.prepare(targets.lookup(args.target), build.Flavour(args.mesa, args.debug, variant))
    say(f'compiling {len(files)} files for {args.target} with {variant}')
    return survey.take(driver, files, session.Settings(args.jobs, arguments.limits_from(args)))


def main(args: argparse.Namespace) -> int:
    target, files = targets.lookup(args.target), corpus.find(args.paths)
    if target.family not in survey.FINDERS:
        raise UserError(f"the census covers V3D, Adreno and Mali; {target.name}'s last scheduler is Mesa's own")
    stock = set() if args.record and not args.stored.exists() else evidence.read_census(args.stored)[target.name]

    ours = _take(args, 'stock' if args.record else 'ours', files)
    if not ours.programs and not ours.faults:
        raise UserError(f'these files give no code on {target.name}; `mesa-sched run` says why')
    if args.record:
        say(f'added {evidence.record(args.stored, target.name, ours.first)} patterns to {args.stored}')
        return 0

    excuses = evidence.read_excuses()

    def new_patterns() -> dict[str, evidence.Excuse | None]:
        return {pattern: evidence.excuse_for(pattern, target.name, stock, excuses)
                for pattern in sorted(ours.first.keys() - stock)}

    new, shared_faults = new_patterns(), set[Path]()
    # If stock has a pattern at all, it most likely has it in the same files.
    suspects = set(ours.faults).union(*(ours.files_with[pattern] for pattern in new if not new[pattern]))
    for asked in () if args.stored_only or not suspects else (suspects, set(files) - suspects):
        if asked:
            theirs = _take(args, 'stock', sorted(asked))
            stock.update(theirs.first)
            shared_faults.update(theirs.faults)
        if all((new := new_patterns()).values()):
            break

    for pattern, excuse in sorted(new.items(), key=lambda item: item[1] is None):
        print(f'{f"excused ({excuse.name})" if excuse else "NOT EXCUSED"}: {pattern}\n   {ours.first[pattern]}')
    for file, fault in ours.faults.items():
        print(f'no code{", nor from stock" * (file in shared_faults)}: {log.printable(file)}: {fault}')
    unexcused = sum(excuse is None for excuse in new.values())
    print(f'{target.name}: {len(ours.first)} patterns in {ours.programs} distinct programs; '
          f'{len(ours.first) - len(new)} are in stock, {len(new) - unexcused} excused, {unexcused} not excused')
    return int(bool(unexcused or ours.faults.keys() - shared_faults))
