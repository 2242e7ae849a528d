# SPDX-License-Identifier: MIT
import argparse
import tempfile
from pathlib import Path

from ..base import child, paths
from ..base.errors import UserError, say
from ..inputs import arguments
from ..system import packages
from ..verify import reduction

HELP = 'shrink a shader file for as long as a command fails on it in the same way'
RESUMES = True


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('file', type=Path, metavar='FILE', help='a .shader_test file, which is left as it is')
    parser.add_argument('--output', '-o', type=Path, metavar='FILE',
                        help='where the result goes (default: NAME.reduced.shader_test, in this directory)')
    parser.add_argument('--match', metavar='TEXT',
                        help="what the command must still print (default: a checker's verdict, if it prints one)")
    parser.add_argument('--jobs', '-j', type=arguments.at_least(int, 1), default=1, metavar='N',
                        help='candidates to try at once; keep to 1 on a GPU (default: %(default)s)')
    parser.add_argument('--time-limit', type=arguments.at_least(float, 0.001), default=300, metavar='SECONDS',
                        help='for each run of the command (default: %(default)s)')
    parser.add_argument('command', nargs='+', metavar='COMMAND',
                        help='after --; each candidate takes the place of FILE or {}, or else is added at the end')


def main(args: argparse.Namespace) -> int:
    if not args.file.is_file():
        raise UserError(f'{args.file}: no such file')
    output = args.output or Path(f'{args.file.stem}.reduced.shader_test')
    if (output.exists() and not output.is_file()) or not output.parent.is_dir():
        raise UserError(f'cannot write {output}: --output takes a file in a directory that exists')
    if output.exists() and output.samefile(args.file):
        raise UserError(f'--output would overwrite {args.file}')
    packages.require('reduce')

    with tempfile.TemporaryDirectory(prefix='mesa-sched-reduce-') as directory, paths.writing(Path(directory)):
        job = reduction.Reduction(args.file, output, args.command, Path(directory), args.time_limit)
        failure = job.observe(args.match)
        say(f'keeping {child.describe_status(failure.status)}' + f', "{failure.text}"' * bool(failure.text) +
            ', and a pass with stock' * failure.passes_on_stock)
        job.prepare(failure)
        say(f'{output} always holds the best so far')
        job.shrink(args.jobs)
    lines = [len(file.read_bytes().splitlines()) for file in (output, args.file)]
    print(f'{paths.printable(output)}: {lines[0]} lines, from {lines[1]}')
    return 0
