# SPDX-License-Identifier: MIT
import argparse
import dataclasses
import os
import re
import sys
from pathlib import Path

from .. import build
from ..base import paths
from ..base.errors import UserError, say
from ..generator import dialect, program
from ..inputs import arguments, corpus
from ..system import board, packages
from ..verify import device, results
from ..verify.journal import Journal

HELP = "run shaders and traces on this machine's GPU under stock and under ours, and compare what they draw"
RESUMES = True
DEFAULT_GENERATED = 100
# The side of the framebuffer that is timed.
GPU_SIZE, SOFTPIPE_SIZE = 512, 32
# The target whose generated shaders suit a renderer and its version. The first that matches is taken.
_DIALECTS = (('Mali', 'mali400'), (r'ES 2\.0', 'ilk'), (r'Intel.*ES 3\.2', 'hsw'), ('Intel', 'snb'),
             (r'ES 3\.0', 'a307'), (r'(FD|Adreno\D*)7', 'a750'), (r'ES 3\.2', 'a630'), ('FD|Adreno', 'a530'),
             ('V3D 7', 'v3d71'), ('', 'v3d42'))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    natural = arguments.at_least(int, 0)
    parser.epilog = 'Exits with 0 if all that was compared is the same, 1 for a failure, 2 for bad input or no GPU.'
    parser.add_argument('paths', nargs='*', type=Path, metavar='PATH',
                        help='.shader_test files, .trace files, or directories of them (default: our own shaders)')
    device.add_software_argument(parser)
    parser.add_argument('--generated', type=natural, metavar='N',
                        help=f'generated shaders to add (default: {DEFAULT_GENERATED} without a PATH, else none)')
    parser.add_argument('--seed', type=natural, default=0, metavar='N',
                        help='of the inputs, and of the first generated shader (default: %(default)s)')
    parser.add_argument('--samples', type=natural, default=7, metavar='N',
                        help='timings of each side; 0 for none (default: %(default)s)')
    parser.add_argument('--time-limit', type=arguments.at_least(float, 0.001), default=60, metavar='SECONDS',
                        help='a shader that takes longer has hung; a trace has 20 times as long (default: %(default)s)')
    parser.add_argument('--no-bisect', action='store_true', help='do not look for the shader, pass and block at fault')
    parser.add_argument('--output', '-o', type=Path, default=Path('mesa-sched-verify'), metavar='DIR',
                        help='for the reports and the journal; it must outlast a reboot (default: %(default)s)')
    parser.add_argument('--json', action='store_true', help='print JSON in place of text')
    build.add_arguments(parser, variants=False)
    device.add_window_arguments(parser)


def _find_files(roots: list[Path]) -> list[Path]:
    traces = {root: sorted(root.rglob('*.trace')) for root in roots if root.is_dir()}
    with_shaders = [root for root in roots if not traces.get(root) or any(root.rglob(f'*{corpus.SUFFIX}'))]
    return corpus.find([*with_shaders, *(trace for found in traces.values() for trace in found)])


def _generate(chosen: device.Device, seeds: range, directory: Path) -> list[Path]:
    target = next(target for pattern, target in _DIALECTS if re.search(pattern, f'{chosen.renderer} {chosen.version}'))
    language = dataclasses.replace(dialect.for_target(target, chosen.flavour.version), executable=True)
    return program.write(seeds, language, directory)


def _setup(chosen: device.Device, seed: int) -> dict[str, str]:
    switches = [f'{name}={value}' for name, value in sorted(os.environ.items()) if name.startswith('MESA_SCHED_')]
    return {'GPU': chosen.renderer, 'Driver': chosen.version, 'Build': str(chosen.flavour),
            'Machine': board.describe_machine(), 'Seed': str(seed),
            'Switches': ascii(' '.join(switches))[1:-1] or 'none'}


def main(args: argparse.Namespace) -> int:
    if args.seed >= 1 << 64:
        raise UserError('--seed takes a 64-bit number')
    files = _find_files(args.paths or [paths.SHADERS])
    if args.output.exists() and not args.output.is_dir():
        raise UserError(f'--output takes a directory, and {args.output} is a file')
    flavour = device.flavour_from(args, not args.software)
    chosen = device.open_softpipe(flavour) if args.software else device.open_gpu(flavour)

    packages.require('verify', *['traces'] * any(file.suffix == '.trace' for file in files))
    from tqdm import tqdm

    from ..verify import report, session, subjects

    options = subjects.Options(args.seed, args.time_limit, args.samples, SOFTPIPE_SIZE if args.software else GPU_SIZE)
    found = report.Report(_setup(chosen, args.seed), [])
    with paths.locked(args.output / 'journal'):
        count = DEFAULT_GENERATED * (not args.paths) if args.generated is None else args.generated
        generated = _generate(chosen, range(args.seed, args.seed + count), args.output / 'generated') if count else []
        files += generated

        journal = Journal(args.output / 'journal.jsonl')
        verifier = session.Session(chosen, options, journal, not args.no_bisect)
        try:
            for file in tqdm(files, unit='file', leave=False, disable=None):
                found.results.append(result := verifier.verify(file, is_defined=file in generated))
                if result.verdict in results.FAILURES:
                    tqdm.write(f'mesa-sched: {result.verdict}: {result.path}', file=sys.stderr)
                if verifier.has_lost_gpu:
                    say('the GPU no longer answers. Reboot, and the same command goes on from the next file')
                    break
        finally:
            journal.close(is_finished=len(found.results) == len(files))
        for name, text in (('report.txt', found.text()), ('report.json', found.json()), ('report.html', found.html())):
            paths.write_atomically(args.output / name, text.encode())

    print(found.json() if args.json else found.text(), end='', flush=True)
    say(f'the reports are in {args.output}')
    if found.having(*results.FAILURES):
        return 1
    if refused := found.having(results.REFUSED):
        raise UserError(f'{refused[0].path}: {refused[0].reason}')
    if not found.having(*results.PASSES):
        raise UserError('no file could be compared, so nothing was verified')
    return 0
