# SPDX-License-Identifier: MIT
"""The command line. Each module in verbs/ is a verb, with HELP, add_arguments() and main(), and with RESUMES if
it carries on where it was stopped.

Every verb is imported before any package is installed, so a verb imports third-party modules only
after packages.require().
"""
import argparse
import contextlib
import importlib
import os
import pkgutil
import signal
import sys
import tempfile
from typing import NoReturn

from . import verbs
from .base import child, paths, releases
from .base.errors import UserError, harmless, say


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(harmless(message))


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog='mesa-sched', description='Build Mesa with and without the mesa-sched schedulers, and compare them.')
    parser.add_argument('--version', action='version', version=f'mesa-sched {paths.version()}')
    parser.set_defaults(parser=parser)  # for the verbs that describe the command
    subparsers = parser.add_subparsers(metavar='VERB', required=True)
    for found in pkgutil.iter_modules(verbs.__path__):
        verb = importlib.import_module(f'{verbs.__name__}.{found.name}')
        subparser = subparsers.add_parser(found.name, help=verb.HELP, description=verb.HELP)
        verb.add_arguments(subparser)
        subparser.set_defaults(verb_main=verb.main, resumes=getattr(verb, 'RESUMES', False))
    return parser


def _discard(descriptor: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def _fail(error: Exception) -> int:
    """What cannot be written is dropped, or Python would try again at exit and change the status."""
    place = f'to standard output, or in {tempfile.tempdir}' if tempfile.tempdir else 'to standard output'
    try:
        print(end='', flush=True)
    except OSError:
        place = 'to standard output'
        _discard(1)
    if isinstance(error, OSError) and error.errno in paths.NO_ROOM:
        error = UserError(f'cannot write {error.filename or place}: {error.strerror}')
    try:
        say(f'error: {error}')
    except OSError:
        _discard(2)
    return 2


def main() -> int:
    # Python gives None for a closed stream, and print() would then send our messages to stdout.
    sys.stderr = sys.stderr or open(os.devnull, 'w')
    if not sys.stdout:
        return _fail(UserError('standard output is closed'))
    args = make_parser().parse_args()
    try:
        if vars(args).get('untested'):
            os.environ[releases.UNTESTED_VARIABLE] = '1'  # for the commands that this one runs or prints
        elif 'mesa' in args:
            releases.refuse_untested(args.mesa)
        with child.stopping_on_signals():
            status = int(args.verb_main(args))
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        _discard(sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (UserError, OSError) as error:
        return _fail(error)
    except child.Stopped as stopped:
        with contextlib.suppress(OSError):  # after a hang-up there is no terminal
            say('interrupted' + '; the same command carries on from here' * args.resumes)
        return 128 + stopped.number
