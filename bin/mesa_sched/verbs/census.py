# SPDX-License-Identifier: MIT
import argparse
from pathlib import Path

from .. import build
from ..base import targets
from ..base.errors import UserError, say
from ..census import evidence, survey
from ..inputs import arguments, workload
from ..measure import drivers, log, session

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
    workload.add_arguments(parser)
    arguments.add_limits(parser)
    parser.add_argument('paths', nargs='+', type=Path, metavar='PATH', help=workload.PATHS_HELP)


def main(args: argparse.Namespace) -> int:
    work = workload.from_arguments(args, args.paths)
    target = arguments.target_named(args.target, work.vulkan)
    if target.family not in survey.FINDERS:
        raise UserError(f"the census covers V3D, Adreno and Mali, and not {target.name}")
    with work.translated(arguments.limits_from(args), args.jobs) as work:
        return _census(args, target, work)


def _census(args: argparse.Namespace, target: targets.Target, work: workload.Workload) -> int:
    def take(variant: str, files: list[Path]) -> survey.Survey:
        driver = drivers.prepare(target, work.flavour(args, variant), workload=work)
        say(f'compiling {len(files)} files for {target.name} with {variant}')
        return survey.take(driver, files, session.Settings(args.jobs, arguments.limits_from(args)))

    def sound_patterns(of_stock: survey.Survey, files: list[Path]) -> set[str]:
        """What goes away with our fixes of Mesa may be the very fault, and must not become evidence."""
        return of_stock.first.keys() & take('checked-stock', files).first.keys()

    stock = set() if args.record and not args.stored.exists() else evidence.read_census(args.stored)[target.name]

    ours = take('stock' if args.record else 'ours', work.files)
    if not ours.programs and not ours.faults:
        raise UserError(f'these files give no code on {target.name}; `mesa-sched run` says why')
    if args.record:
        added = evidence.record(args.stored, target.name, sound_patterns(ours, work.files))
        say(f'added {added} patterns to {args.stored}')
        return 0

    excuses = evidence.read_excuses()

    def new_patterns() -> dict[str, evidence.Excuse | None]:
        return {pattern: evidence.excuse_for(pattern, target.name, stock, excuses)
                for pattern in sorted(ours.first.keys() - stock)}

    new, shared_faults = new_patterns(), set[Path]()
    # If stock has a pattern at all, it most likely has it in the same files.
    suspects = set(ours.faults).union(*(ours.files_with[pattern] for pattern in new if not new[pattern]))
    for asked in () if args.stored_only or not suspects else (suspects, set(work.files) - suspects):
        if asked:
            for pattern in (pattern for pattern in new if not new[pattern]):
                say(f'looking in stock for "{pattern}", of {ours.first[pattern]}')
            theirs = take('stock', sorted(asked))
            stock.update(sound_patterns(theirs, sorted(asked)))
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
