# SPDX-License-Identifier: MIT
"""One process of mesa-sched-draw or mesa-sched-vulkan-draw. src/tools/common/records.h describes the records.

Each run of a shader has a process of its own, so that neither a GPU reset nor what an earlier shader
left in memory reaches the next.
"""
import contextlib
import os
import select
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from .. import build
from ..base import child, tether

HANG, CRASH = 'hang', 'crash'
FLAT, TIMED, TAME = '--no-mipmaps', '--time', '--tame'
UNWRITTEN_BYTE = 0x3d
_ENDINGS = ('skipped', 'failed', 'refused', 'undrawn')


class Problem(NamedTuple):
    kind: str  # HANG, CRASH, a fallback, or the record that ended the run
    reason: str


class Output(NamedTuple):
    name: str  # PASS, round N, RESOURCE
    role: str
    is_written: bool
    element: str
    width: int  # 0 for a buffer
    channels: int
    data: bytes  # none for memory that was not written

    @property
    def draw(self) -> str:
        return ', '.join(self.name.split(', ')[:2])

    @property
    def resource(self) -> str:
        return self.name.split(', ', 2)[-1]


def runner_command(vulkan: bool) -> list[str]:
    return [str(build.ensure_tool('mesa-sched-vulkan-draw', True) if vulkan else build.ensure_tool('mesa-sched-draw'))]


class Drawing:
    """Draws the file when it is made. One that is TIMED draws nothing yet, and can be timed until it is closed."""

    def __init__(self, path: Path, seed: int, variables: Mapping[str, str], seconds: float, *flags: str,
                 vulkan: bool = False) -> None:
        self.records: list[tuple[str, str]] = []
        self.outputs: list[Output] = []
        self.problem: Problem | None = None
        self._seconds = seconds
        self._unread = bytearray()
        self._log = child.make_log()
        self._process = subprocess.Popen([*runner_command(vulkan), path, str(seed), *filter(None, flags)],
                                         env=variables, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                         stderr=self._log, start_new_session=True)
        try:
            self._read_until('drawn')
        except BaseException:
            self.close()
            raise
        self.driver_output = child.read_log(self._log)

    def __enter__(self) -> 'Drawing':
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        assert self._process.stdin and self._process.stdout
        self._process.kill()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(tether.SECONDS_TO_DIE)
        for stream in (self._process.stdin, self._process.stdout, self._log):
            stream.close()

    def _receive(self, deadline: float) -> bool:
        assert self._process.stdout
        if not select.select([self._process.stdout], [], [], max(0, deadline - time.monotonic()))[0]:
            self.problem = Problem(HANG, f'no answer in {self._seconds:g} s')
            self._process.kill()
        elif data := os.read(self._process.stdout.fileno(), 1 << 16):
            self._unread += data
        else:
            self.problem = Problem(CRASH, ': '.join([child.describe_status(self._process.wait()),
                                                     *child.last_words(child.read_log(self._log))]))
        return not self.problem

    def _take(self, count: int) -> bytes:
        taken = bytes(self._unread[:count])
        del self._unread[:count]
        return taken

    def _read_until(self, wanted: str) -> str | None:
        deadline = time.monotonic() + self._seconds
        while not self.problem:
            if (end := self._unread.find(b'\n')) < 0:
                self._receive(deadline)
                continue
            kind, _, text = self._take(end + 1)[:-1].decode(errors='backslashreplace').partition(' ')
            if kind == 'output':
                role, written, element, width, channels, size, name = text.split(' ', 6)
                while len(self._unread) < int(size):
                    if not self._receive(deadline):
                        return None
                self.outputs.append(Output(name, role, written == '1', element, int(width), int(channels),
                                           self._take(int(size))))
                continue
            self.records.append((kind, text))
            if kind == wanted:
                return text
            if kind in _ENDINGS:
                self.problem = Problem(kind, text)
        return None

    def texts(self, kind: str) -> list[str]:
        return [text for found, text in self.records if found == kind]

    def text(self, kind: str) -> str:
        return next(iter(self.texts(kind)), '')

    def wrote(self, role: str) -> bool:
        return any(output.is_written for output in self.outputs if output.role == role)

    def time(self, workload: str, size: int, repeats: int) -> float | None:
        """None if the run has ended in a problem."""
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):  # reading says how it died
            self._process.stdin.write(f'{workload} {size} {repeats}\n'.encode())
        answer = self._read_until('seconds')
        return None if answer is None else float(answer)
