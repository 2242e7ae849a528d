# SPDX-License-Identifier: MIT
import argparse
import os
from pathlib import Path

from .. import build
from ..base.errors import UserError
from ..explain import page
from ..inputs import arguments, display, workload
from ..measure import drivers, log
from ..report import output
from ..system import packages

HELP = "write a page that shows one shader's code, stock's beside ours, and why each instruction is where it is"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_target(parser)
    parser.add_argument('files', nargs='+', type=Path, metavar='FILE',
                        help='one program: a .shader_test file, or its stages in GLSL or SPIR-V')
    parser.add_argument('--output', '-o', type=Path, metavar='PAGE.html',
                        help='the page to write (default: NAME-TARGET.html in this directory)')
    build.add_arguments(parser, variants=False)
    workload.add_arguments(parser)
    arguments.add_limits(parser)


def _one_program(args: argparse.Namespace) -> workload.Workload:
    for file in args.files:
        if not file.is_file():
            raise UserError(f'{file}: {"explain takes one file for each stage" if file.exists() else "no such file"}')
    work = workload.from_arguments(args, args.files)
    if len(work.programs) > 1:
        raise UserError(f'explain takes one program, and these are {len(work.programs)}: '
                        f'{" ".join(map(log.printable, work.files))}. Stages with one stem are one program, and '
                        "--entry chooses among a module's entry points")
    return work


def main(args: argparse.Namespace) -> int:
    work, limits = _one_program(args), arguments.limits_from(args)
    [program], target = work.programs, arguments.target_named(args.target, work.vulkan)
    destination = args.output or Path(f'{program.files[0].stem}-{target.name}.html')
    if destination.suffix not in ('.html', '.htm') or not destination.parent.is_dir():
        raise UserError(f'cannot write {destination}: --output takes a .html file in a directory that exists')
    packages.require('measure', 'explain')

    with work.translated(limits, 1) as work:
        stock, ours = (page.compile_side(drivers.prepare(target, work.flavour(args, variant), workload=work),
                                         program.name, limits) for variant in ('stock', 'ours'))
    if not stock.variants and not ours.variants:
        raise UserError(f'{program.name} gives no code to explain on {target.name}: '
                        + ('; '.join(ours.problems) or 'the back end compiled no stage that we schedule'))
    setting = (f'Mesa {args.mesa}{f", {target.vulkan_driver}" * work.vulkan}, '
               f'policy {os.environ.get("MESA_SCHED_POLICY") or "best"}')
    source = display.source_of(program, limits)
    output.write(destination, page.render(log.printable(program.name), source, target, setting, stock, ours))
    print(log.printable(destination))
    return int(any(problem.startswith(log.FAULTS) for problem in ours.problems))
