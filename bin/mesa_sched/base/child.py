# SPDX-License-Identifier: MIT
"""Running a program that may hang a GPU."""
import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from .errors import UserError

# A process that waits in the kernel for a dead GPU cannot be killed, and must not hold us with it.
_SECONDS_TO_DIE = 5


class Ending(NamedTuple):
    status: int | None  # None if it ran out of time
    output: str  # stdout and stderr together


def describe_status(status: int | None) -> str:
    if status is None:
        return 'out of time'
    return f'exit status {status}' if status >= 0 else signal.strsignal(-status) or f'signal {-status}'


def stop(process: 'subprocess.Popen[bytes]') -> None:
    """Ends a process that was started in a session of its own, and all that it started."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(_SECONDS_TO_DIE)


def run(command: Sequence[str | Path], variables: Mapping[str, str], seconds: float) -> Ending:
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(command, env=variables, stdin=subprocess.DEVNULL, stdout=output,
                                       stderr=output, start_new_session=True)
        except OSError as error:
            raise UserError(f'cannot run {command[0]}: {error.strerror}') from error
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            stop(process)
        output.seek(0)
        return Ending(status, output.read().decode(errors='backslashreplace'))


def last_words(output: str, count: int = 1) -> list[str]:
    """What best explains a death: a checker's verdict, or else the last lines that are not routine."""
    lines = [line for line in output.splitlines()
             if line.strip() and not line.startswith(('sched stats:', 'ATTENTION: default value'))]
    return [line for line in lines if line.startswith('sched check failed')][:1] or lines[-count:]
