# SPDX-License-Identifier: MIT
"""`tether.py OWNER COMMAND...` runs the command, and ends all that it started when it or the process OWNER ends.

Killing a process group would miss what has left the group, and a parent-death signal reaches only the first child.
So this process adopts every orphan below it, and stays out of the owner's group, where one SIGKILL would end both.
It starts once for each child of ours, so it imports little.
"""
import ctypes
import os
import resource
import signal
import sys
import time

CANNOT_RUN = 127, 'mesa-sched: cannot run '
# A process that waits in the kernel for a dead GPU cannot be killed, and must not hold us with it.
SECONDS_TO_DIE = 5
_SECONDS_TO_TIDY = 1
_POLL_SECONDS = 0.1
_PR_SET_CHILD_SUBREAPER = 36


def _children() -> list[int]:
    found = []
    for name in filter(str.isdecimal, os.listdir('/proc')):
        try:
            os.waitid(os.P_PID, int(name), os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            continue
        found.append(int(name))
    return found


def _end_descendants() -> None:
    """Each generation becomes ours as the one above it dies. SIGTERM comes first, so that ninja can tidy up."""
    start, asked = time.monotonic(), set()
    while (seconds := time.monotonic() - start) < SECONDS_TO_DIE:
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return
        for child in _children():
            if seconds > _SECONDS_TO_TIDY or child not in asked:
                os.kill(child, signal.SIGKILL if seconds > _SECONDS_TO_TIDY else signal.SIGTERM)
            asked.add(child)
        signal.sigtimedwait({signal.SIGCHLD}, _POLL_SECONDS)


def _wait(child: int, owner: int) -> int:
    while os.getppid() == owner:
        ended, status = os.waitpid(-1, os.WNOHANG)
        if ended == child:
            return os.waitstatus_to_exitcode(status)
        heard = None if ended else signal.sigtimedwait({signal.SIGCHLD, signal.SIGTERM}, _POLL_SECONDS)
        if heard and heard.si_signo == signal.SIGTERM:
            break
    return -signal.SIGTERM


def main(owner: int, command: list[str]) -> int:
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    try:
        child = os.posix_spawnp(command[0], command, os.environ, setsigmask=mask,
                                setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))
    except OSError as error:
        os.write(2, os.fsencode(f'{CANNOT_RUN[1]}{command[0]}: {error.strerror}\n'))
        return CANNOT_RUN[0]
    if os.getpgrp() != os.getpid():
        os.setpgid(0, 0)

    status = _wait(child, owner)
    _end_descendants()
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {-status})
        signal.raise_signal(-status)
    return status


if __name__ == '__main__':
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))
