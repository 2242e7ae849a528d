# SPDX-License-Identifier: MIT
"""The options and the output that `report` and `compare` share."""

import argparse
import json
import os
import shutil
import sys
from pathlib import Path
from typing import Sequence

from ..base import paths
from ..base.errors import UserError
from ..inputs.arguments import at_least
from ..inputs.discovery import form_by_name
from ..measure.comparison import JSON_VERSION, Comparison
from ..system import packages
from . import screen, text_report

_ROWS_IN_A_LIST = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group('report')
    group.add_argument('--full', action='store_true',
                       help='print every table on a terminal too, in place of one screen')
    group.add_argument('--no-terms', action='store_true', help='leave the definitions out of the full report')
    group.add_argument('--json', action='store_true', help='print JSON in place of text')
    group.add_argument('--html', type=Path, metavar='FILE', help='also write a self-contained page with plots')
    group.add_argument('--top', type=at_least(int, 0), metavar='N',
                       help=f'rows in each list of shaders, 0 for all; implies --full (default: {_ROWS_IN_A_LIST})')
    group.add_argument('--threshold', type=at_least(float, 0), metavar='PERCENT',
                       help='fail if the total estimate or a guarded figure is worse by more than this')


def prepare(args: argparse.Namespace) -> None:
    """Finds what would stop the report before a long run does."""
    if args.html and (args.html.is_dir() or not args.html.parent.is_dir()):
        raise UserError(f'cannot write {args.html}: --html takes a file in a directory that exists')
    if args.html and (args.html.suffix == '.log' or form_by_name(args.html)):
        raise UserError(f'--html would overwrite {args.html}: it takes the name of the page to write')
    if keep := vars(args).get('keep'):
        keep.mkdir(parents=True, exist_ok=True)
    packages.require('measure', *['report-html'] * bool(args.html))


def write(path: Path, text: str) -> None:
    """A failure leaves the file that was there. A link stays a link, and a device or a pipe is just written to."""
    try:
        if path.exists() and not path.is_file():
            path.write_text(text, encoding='utf-8')
        else:
            paths.write_atomically(path.resolve(), text.encode(), _mode_for(path))
    except OSError as error:
        raise UserError(f'cannot write {path}: {error.strerror}') from error


def _mode_for(path: Path) -> int:
    if path.exists():
        return path.stat().st_mode & 0o777
    os.umask(mask := os.umask(0))
    return 0o666 & ~mask


def _print_json(comparisons: Sequence[Comparison]) -> None:
    """It goes out piece by piece, and a shader a line, since the whole may not fit in memory."""
    encode = json.JSONEncoder(indent=1, allow_nan=False, default=vars).iterencode
    print(f'{{"version": {JSON_VERSION}, "comparisons": [')
    for one in comparisons:
        print('{')
        for name, value in vars(one).items():
            if name != 'shaders':
                print(f' "{name}": ', end='')
                sys.stdout.writelines(piece.replace('\n', '\n ') for piece in encode(value))
                print(',')
        print(' "shaders": [', end='')
        sys.stdout.writelines(f'{"," * bool(number)}\n  {text}' for number, text in enumerate(one.shaders.as_json()))
        print('\n ]\n}' + ',' * (one is not comparisons[-1]))
    print(']}')


def emit(comparisons: Sequence[Comparison], args: argparse.Namespace) -> int:
    """Prints the report and returns the exit status."""
    if args.json:
        _print_json(comparisons)
    elif sys.stdout.isatty() and not args.full and args.top is None:
        print(screen.render(comparisons, *shutil.get_terminal_size()))
    else:
        print(text_report.render(comparisons, _ROWS_IN_A_LIST if args.top is None else args.top or None,
                                 not args.no_terms))
    if args.html:
        from . import html_report
        write(args.html, html_report.render(comparisons))
    return int(any(one.failures for one in comparisons))
