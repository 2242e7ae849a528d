# SPDX-License-Identifier: MIT
import argparse
from pathlib import Path

from .. import build
from ..base import paths, releases, targets
from ..base.errors import UserError
from ..census import evidence, probes, survey
from ..census.inquiry import Inquiry
from ..generator import dialect
from ..inputs import arguments, workload
from ..measure import drivers, session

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

    version = releases.layout(args.mesa).version
    if args.probes:  # they stay, since the report names them
        if (glsl := dialect.for_target(target.name, version, args.vulkan).version) < 300:
            raise UserError(f'--probes needs GLSL ES 3.00, which {target.name} lacks')
        args.paths += probes.write(paths.WORK / 'probes' / target.name, args.probes, glsl)
    work = workload.from_arguments(args, args.paths)
    arguments.target_named(args.target, work.vulkan)  # SPIR-V implies --vulkan
    with work.translated(arguments.limits_from(args), args.jobs) as work:
        inquiry = Inquiry(target.name, version,
                          lambda variant: drivers.prepare(target, work.flavour(args, variant), workload=work),
                          work.files, session.Settings(args.jobs, arguments.limits_from(args)))
        return inquiry.record(args.stored) if args.record else inquiry.judge(args.stored, args.stored_only)
