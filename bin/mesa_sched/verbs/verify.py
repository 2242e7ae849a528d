# SPDX-License-Identifier: MIT
import argparse
import dataclasses
from pathlib import Path

from .. import build
from ..base import paths
from ..base.errors import UserError, say
from ..inputs import arguments, corpus, discovery, workload
from ..inputs.limits import Limits
from ..system import packages
from ..verify import device

HELP = "run shaders and traces on this machine's GPU under stock and under ours, and compare what they draw"
RESUMES = True
DEFAULT_GENERATED = 100
# The side of the framebuffer that is timed.
GPU_SIZE, SOFTWARE_SIZE = 512, 32


def add_arguments(parser: argparse.ArgumentParser) -> None:
    natural = arguments.at_least(int, 0)
    parser.epilog = 'Exits with 0 if all that was compared is the same, 1 for a failure, 2 for bad input or no GPU.'
    parser.add_argument('paths', nargs='*', type=Path, metavar='PATH',
                        help=f'.trace, {workload.PATHS_HELP} (default: our own shaders)')
    parser.add_argument('--against', choices=('stock', 'system'), default='stock',
                        help='the same Mesa built with none of our patches, or the installed driver '
                             '(default: %(default)s)')
    parser.add_argument('--software', action='store_true',
                        help='softpipe, with our NIR pass hooked in; with --vulkan, lavapipe on both sides')
    parser.add_argument('--generated', type=natural, metavar='N',
                        help=f'generated shaders to add (default: {DEFAULT_GENERATED} without a PATH, else none)')
    parser.add_argument('--seed', type=natural, default=0, metavar='N',
                        help='of the inputs, and of the first generated shader (default: %(default)s)')
    parser.add_argument('--samples', type=natural, metavar='N',
                        help='timings of each side; 0 for none (default: 7, and more where noise hides a change)')
    parser.add_argument('--time-limit', type=arguments.at_least(float, 0.001), default=60, metavar='SECONDS',
                        help='a shader that takes longer has hung; a trace has 20 times as long (default: %(default)s)')
    parser.add_argument('--no-bisect', action='store_true', help='do not look for the shader, pass and block at fault')
    parser.add_argument('--output', '-o', type=Path, default=Path('mesa-sched-verify'), metavar='DIR',
                        help='for the reports and the journal; it must outlast a reboot (default: %(default)s)')
    parser.add_argument('--json', action='store_true', help='print JSON in place of text')
    build.add_arguments(parser, variants=False)
    build.add_desktop_argument(parser)
    workload.add_arguments(parser)
    parser.set_defaults(memory_limit=Limits().memory_mb, size_limit=Limits().size_mb)


def _find(args: argparse.Namespace) -> tuple[workload.Workload, list[Path]]:
    """The programs and the traces."""
    traces, others = list[Path](), list[Path]()
    for root in args.paths or [paths.SHADERS]:
        files = sorted(corpus.walk(root)) if root.is_dir() else [root] * root.exists()
        traces += (found := [file for file in files if file.suffix == '.trace'])
        others += [file for file in files if discovery.form_by_name(file)] if found else [root]
    work = workload.from_arguments(args, others)
    if traces and work.vulkan:
        raise UserError(f'{traces[0]} is a trace of OpenGL, which Vulkan cannot replay')
    return work, list(dict.fromkeys(traces))


def main(args: argparse.Namespace) -> int:
    if args.seed >= 1 << 64:
        raise UserError('--seed takes a 64-bit number')
    work, trace_files = _find(args)
    if args.output.exists() and not args.output.is_dir():
        raise UserError(f'--output takes a directory, and {args.output} is a file')
    chosen = (device.Device(dataclasses.replace(build.flavour_from(args), vulkan=work.vulkan)) if args.software else
              device.find_gpu(args, work.vulkan))

    packages.require('verify', *['traces'] * bool(trace_files))
    from ..verify import command, subjects

    options = subjects.Options(args.seed, args.time_limit, args.samples, SOFTWARE_SIZE if args.software else GPU_SIZE)
    generated = DEFAULT_GENERATED * (not args.paths) if args.generated is None else args.generated
    found = command.run(work, trace_files, chosen, args.against, options, generated, args.output, not args.no_bisect)
    print(found.json() if args.json else found.text(), end='', flush=True)
    say(f'the reports are in {args.output}')
    return found.status()
