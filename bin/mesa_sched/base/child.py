# SPDX-License-Identifier: MIT
"""Child processes, which end with the command however that ends."""
import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from . import tether
from .errors import UserError

Command = Sequence[str | Path]
# Cheaper than started(), for a program that starts no others. The signal comes when the thread that started it ends.
END_WITH_PARENT = ('setpriv', '--pdeathsig', 'KILL', '--')

_running: set['subprocess.Popen[Any]'] = set()


class Ending(NamedTuple):
    status: int | None  # None if it ran out of time
    output: str  # stdout and stderr together


class Stopped(KeyboardInterrupt):
    """A signal asked the command to end."""

    def __init__(self, number: int) -> None:
        self.number = number


def describe_status(status: int | None) -> str:
    if status is None:
        return 'out of time'
    return f'exit status {status}' if status >= 0 else signal.strsignal(-status) or f'signal {-status}'


@contextlib.contextmanager
def stopping_on_signals() -> Iterator[None]:
    """Makes each polite signal unwind the stack as Ctrl-C does, and end the children that other threads wait for."""
    def on_signal(number: int, frame: object) -> None:
        for process in list(_running):
            process.terminate()
        raise Stopped(number)

    before = {number: signal.signal(number, on_signal)
              for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
              if signal.getsignal(number) != signal.SIG_IGN}  # as under nohup
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextlib.contextmanager
def started(command: Command, **options: Any) -> Iterator['subprocess.Popen[Any]']:
    """As `subprocess.Popen`, but nothing that the command starts outlives the block, or this process."""
    process = subprocess.Popen([sys.executable, '-IS', tether.__file__, str(os.getpid()), *command], **options)
    _running.add(process)
    with process:
        try:
            yield process
        finally:
            process.terminate()
            process.wait()
            _running.discard(process)


def complete(command: Command, **options: Any) -> 'subprocess.CompletedProcess[Any]':
    """As `subprocess.run`, for a command that may take long."""
    with started(command, **options) as process:
        stdout, stderr = process.communicate()
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def make_log() -> IO[bytes]:
    """For a child's output. It is in memory, since a full disk would swallow a driver's warning."""
    return open(os.memfd_create('output'), 'a+b')


def read_log(log: IO[bytes]) -> str:
    log.seek(0)
    return log.read().decode(errors='backslashreplace')


def run(command: Command, variables: Mapping[str, str], seconds: float) -> Ending:
    """For a program that may hang a GPU."""
    with make_log() as log:
        with started(command, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                     start_new_session=True) as process:
            try:
                status = process.wait(seconds)
            except subprocess.TimeoutExpired:
                status = None
        output = read_log(log)
    if status == tether.CANNOT_RUN[0] and output.startswith(tether.CANNOT_RUN[1]):
        raise UserError(output.partition(': ')[2].rstrip())
    return Ending(status, output)


def last_words(output: str, count: int = 1) -> list[str]:
    """What best explains a death: a checker's verdict, or else the last lines that are not routine."""
    lines = [line for line in output.splitlines()
             if line.strip() and not line.startswith(('sched stats:', 'ATTENTION: default value'))]
    return [line for line in lines if line.startswith('sched check failed')][:1] or lines[-count:]
