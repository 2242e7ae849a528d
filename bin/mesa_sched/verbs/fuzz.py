# SPDX-License-Identifier: MIT
import argparse
import tempfile
from pathlib import Path

from .. import build
from ..base import targets
from ..base.errors import UserError, say
from ..generator import dialect, program, stress
from ..inputs import arguments
from ..system import packages

HELP = 'compile generated shaders under the checkers'
POLICIES = ['best', 'random']
DEFAULT_COUNT = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    whole = arguments.at_least(int, 1)
    parser.add_argument('--seed', type=arguments.at_least(int, 0), default=0, metavar='N',
                        help='the first seed; each further shader takes the next (default: %(default)s)')
    parser.add_argument('--count', type=whole, metavar='N',
                        help=f'seeds to try (default: {DEFAULT_COUNT}, or as many as --seconds allows)')
    parser.add_argument('--seconds', type=whole, metavar='N', help='stop after about this long')
    parser.add_argument('--target', action='append', metavar='T',
                        help=f'may be repeated (default: {" ".join(targets.TESTED)})')
    parser.add_argument('--policy', action='append', metavar='P',
                        help=f'a value of MESA_SCHED_POLICY; may be repeated (default: {", ".join(POLICIES)})')
    parser.add_argument('--write', type=Path, metavar='DIR', help='compile nothing: write DIR/TARGET/SEED.shader_test')
    parser.add_argument('--stress', action='store_true',
                        help='with --write: write the stress shapes in place of seeds, as DIR/SHAPE.shader_test')
    parser.add_argument('--scale', type=whole, metavar='N', help='with --stress: a multiplier of size (default: 1)')
    arguments.add_jobs(parser)
    build.add_arguments(parser)
    build.add_vulkan_argument(parser)
    arguments.add_limits(parser)


def _write_stress(args: argparse.Namespace) -> int:
    if not args.stress or not args.write:
        raise UserError('the stress shapes are written by --write DIR --stress [--scale N], and compiled by `run`')
    if args.seed or args.count or args.seconds or args.target or args.policy:
        raise UserError('--stress takes no seeds, targets or policies: the shapes depend on --scale alone')
    say(f'wrote {len(stress.write(args.write, args.scale or 1))} files under {args.write}')
    return 0


def main(args: argparse.Namespace) -> int:
    if args.stress or args.scale:
        return _write_stress(args)
    flavour = build.flavour_from(args)
    chosen = arguments.targets_from(args, targets.TESTED, flavour.vulkan)
    count = args.count or (None if args.seconds else DEFAULT_COUNT)
    if args.write:
        if args.seconds or not count:
            raise UserError('--write takes --count, not --seconds')
        for target in chosen:
            seeds = range(args.seed, args.seed + count)
            language = dialect.for_target(target.name, flavour.version, flavour.vulkan)
            program.write(seeds, language, args.write / target.name)
        say(f'wrote {count * len(chosen)} files under {args.write}')
        return 0

    if args.policy and flavour.variant != 'ours':
        raise UserError(f"--policy has no effect with --{flavour.variant}: Mesa's own schedulers have no policies")
    for policy in args.policy or ():
        build.check_settings(flavour, MESA_SCHED_POLICY=policy)
    packages.require('measure')
    from ..measure.campaign import Campaign

    policies = list(dict.fromkeys(args.policy or POLICIES)) if flavour.variant == 'ours' else [flavour.variant]
    campaign = Campaign(chosen, flavour, policies, args.jobs, arguments.limits_from(args))
    with tempfile.TemporaryDirectory(prefix='mesa-sched-fuzz-') as directory:
        try:
            campaign.run(args.seed, count, args.seconds, Path(directory))
        finally:
            print(campaign.summary())
    return int(campaign.failures > 0)
