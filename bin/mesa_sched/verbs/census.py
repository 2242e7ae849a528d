# SPDX-License-Identifier: MIT
import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from .. import build
from ..base import paths, releases, targets
from ..base.errors import UserError, say
from ..census import evidence, probes, survey
from ..generator import dialect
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
    parser.add_argument('--probes', type=arguments.at_least(int, 0), default=0, metavar='N',
                        help='also take N tiny generated shaders that are nearly all unusual operations')
    arguments.add_jobs(parser)
    workload.add_arguments(parser)
    arguments.add_limits(parser)
    parser.add_argument('paths', nargs='*', type=Path, metavar='PATH', help=workload.PATHS_HELP)


def main(args: argparse.Namespace) -> int:
    target = arguments.target_named(args.target, args.vulkan)
    if target.family not in survey.FINDERS:
        raise UserError(f"the census covers V3D, Adreno and Mali, and not {target.name}")
    if not args.paths and not args.probes:
        raise UserError('give shader files, or --probes N')

    work = workload.from_arguments(args, args.paths + _write_probes(args, target))
    arguments.target_named(args.target, work.vulkan)  # SPIR-V implies --vulkan
    with work.translated(arguments.limits_from(args), args.jobs) as work:
        return _census(args, target, work)


def _write_probes(args: argparse.Namespace, target: targets.Target) -> list[Path]:
    """They stay, since the report names them."""
    if not args.probes:
        return []
    version = dialect.for_target(target.name, releases.layout(args.mesa).version, args.vulkan).version
    if version < 300:
        raise UserError(f'--probes needs GLSL ES 3.00, which {target.name} lacks')
    return probes.write(paths.WORK / 'probes' / target.name, args.probes, version)


def _census(args: argparse.Namespace, target: targets.Target, work: workload.Workload) -> int:
    def take(variant: str, files: list[Path], policy: str = '') -> survey.Survey:
        driver = drivers.prepare(target, work.flavour(args, variant), workload=work)
        if policy:
            driver = replace(driver, environment={**driver.environment, drivers.SWITCHES['policy']: policy})
        say(f'compiling {len(files)} files for {target.name} with {variant}' + f', policy {policy}' * bool(policy))
        return survey.take(driver, files, session.Settings(args.jobs, arguments.limits_from(args)))

    def sound_patterns(of_stock: survey.Survey, known: set[str]) -> set[str]:
        """What goes away with our fixes of Mesa may be the very fault, and must not become evidence."""
        doubted = of_stock.first.keys() - known
        files = sorted(set().union(*(of_stock.files_with[pattern] for pattern in doubted)))
        return doubted & take('ours', files, 'stock').first.keys() if files else set()

    version = releases.layout(args.mesa).version
    stored = defaultdict(set) if args.record and not args.stored.exists() else evidence.read_census(args.stored)
    counted = evidence.releases_for(stored, version, target.name)
    stock = set[str]().union(*(stored[release, target.name] for release in counted))

    ours = take('stock' if args.record else 'ours', work.files)
    if not ours.programs and not ours.faults:
        raise UserError(f'these files give no code on {target.name}; `mesa-sched run` says why')
    if args.record:
        added = evidence.record(args.stored, version, target.name, sound_patterns(ours, stored[version, target.name]))
        say(f'added {added} patterns of stock {version} to {args.stored}')
        return 0

    for release in (release for release in counted if release != version):
        say(f'counting the stored patterns {f"of stock {release}" if release else "that name no release"}')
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
            stock.update(sound_patterns(theirs, stock))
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
