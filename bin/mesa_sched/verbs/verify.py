# SPDX-License-Identifier: MIT
import argparse
import contextlib
import dataclasses
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from .. import build
from ..base import paths
from ..base.errors import UserError, say
from ..generator import dialect, program
from ..inputs import arguments, corpus, discovery, workload
from ..inputs.limits import Limits
from ..inputs.programs import Form, Part, Program
from ..system import board, packages
from ..verify import device, results
from ..verify.journal import Journal

if TYPE_CHECKING:
    from ..verify.report import Report

HELP = "run shaders and traces on this machine's GPU under stock and under ours, and compare what they draw"
RESUMES = True
DEFAULT_GENERATED = 100
# The side of the framebuffer that is timed.
GPU_SIZE, SOFTWARE_SIZE = 512, 32
# The target whose generated shaders suit a renderer and its version. The first that matches is taken.
_DIALECTS = (('Mali', 'mali400'), (r'ES 2\.0', 'ilk'), (r'Intel.*ES 3\.2', 'hsw'), ('Intel', 'snb'),
             (r'ES 3\.0', 'a307'), (r'(FD|Adreno\D*)[78]|X1-', 'a750'), (r'ES 3\.2|Turnip', 'a630'),
             ('FD|Adreno', 'a530'), ('V3D 7', 'v3d71'), ('', 'v3d42'))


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


def _programs(files: list[Path]) -> list[Program]:
    return [Program(Form.SHADER_TEST, (Part(file),)) for file in files]


def _generate(setup: dict[str, str], mesa: str, seeds: range, directory: Path) -> list[Path]:
    target = next(target for pattern, target in _DIALECTS if re.search(pattern, f'{setup["GPU"]} {setup["Against"]}'))
    language = dataclasses.replace(dialect.for_target(target, mesa), executable=True)
    return program.write(seeds, language, directory) if seeds else []


def _circumstances(seed: int) -> dict[str, str]:
    switches = [f'{name}={value}' for name, value in sorted(os.environ.items()) if name.startswith('MESA_SCHED_')]
    return {'Machine': board.describe_machine(), 'Seed': str(seed),
            'Switches': ascii(' '.join(switches))[1:-1] or 'none'}


def _status(found: 'Report') -> int:
    if found.having(*results.FAILURES):
        return 1
    if refused := found.having(results.REFUSED):
        raise UserError(f'{refused[0].path}: {refused[0].reason}')
    if not found.having(*results.PASSES):
        raise UserError(('our schedulers ordered no block' if found.having(results.UNTOUCHED) else
                         'no file could be compared') + ', so nothing was verified')
    return 0


def main(args: argparse.Namespace) -> int:
    if args.seed >= 1 << 64:
        raise UserError('--seed takes a 64-bit number')
    work, trace_files = _find(args)
    if args.output.exists() and not args.output.is_dir():
        raise UserError(f'--output takes a directory, and {args.output} is a file')
    chosen = (device.Device(dataclasses.replace(build.flavour_from(args), vulkan=work.vulkan)) if args.software else
              device.find_gpu(args, work.vulkan))

    packages.require('verify', *['traces'] * bool(trace_files))
    from ..verify import report, session, shaders, sides, subjects, traces

    options = subjects.Options(args.seed, args.time_limit, args.samples, SOFTWARE_SIZE if args.software else GPU_SIZE)
    with contextlib.ExitStack() as stack:
        probe, = stack.enter_context(shaders.prepared(workload.Workload(_programs([device.PROBE]), work.vulkan),
                                                      subjects.Options(args.seed, device.PROBE_SECONDS, 0, 0), 1))
        both = sides.choose(chosen, args.against, probe)
        journal = stack.enter_context(Journal(args.output / 'journal.jsonl'))

        count = DEFAULT_GENERATED * (not args.paths) if args.generated is None else args.generated
        generated = _generate(both.setup, chosen.flavour.version, range(args.seed, args.seed + count),
                              args.output / 'generated')
        work = dataclasses.replace(work, programs=[*work.programs, *_programs(generated)])
        everything = [*stack.enter_context(shaders.prepared(work, options, build.jobs())),
                      *(traces.Trace(file, options) for file in trace_files)]

        found = report.Report(both.setup | _circumstances(args.seed),
                              session.Session(both, probe, journal, not args.no_bisect).verify_all(everything),
                              args.software)
        for name, text in (('report.txt', found.text()), ('report.json', found.json()), ('report.html', found.html())):
            paths.write_atomically(args.output / name, text.encode())
        # Only now, so that a full disk loses no result.
        journal.is_finished = len(found.results) == len(everything)

    print(found.json() if args.json else found.text(), end='', flush=True)
    say(f'the reports are in {args.output}')
    return _status(found)
