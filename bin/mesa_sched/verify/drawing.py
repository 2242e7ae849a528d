# SPDX-License-Identifier: MIT
"""One process of mesa-sched-draw, whose main.c describes the records.

Each run of a shader has a process of its own, so that neither a GPU reset nor what an earlier shader
left in memory reaches the next.
"""
import contextlib
import itertools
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
_ENDINGS = ('skipped', 'failed', 'refused', 'undrawn')


class Problem(NamedTuple):
    kind: str  # HANG, CRASH, or the record that ended the run
    reason: str


class Output(NamedTuple):
    name: str
    role: str
    is_written: bool
    element: str
    width: int  # 0 for a buffer
    channels: int
    data: bytes


def runner_command() -> list[str]:
    return [str(build.ensure_tool('mesa-sched-draw'))]


class Drawing:
    """Draws the file when it is made. Until it is closed, it can then be timed."""

    def __init__(self, path: Path, seed: int, variables: Mapping[str, str], seconds: float,
                 mipmaps: bool = True) -> None:
        self.records: list[tuple[str, str]] = []
        self.outputs: list[Output] = []
        self.problem: Problem | None = None
        self._seconds = seconds
        self._unread = b''
        self._log = child.make_log()
        self._process = subprocess.Popen([*runner_command(), path, str(seed), *['--no-mipmaps'] * (not mipmaps)],
                                         env=variables, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                         stderr=self._log, start_new_session=True)
        try:
            self._read_until('drawn')
        except BaseException:
            self.close()
            raise
        self.driver_output = self._read_log()

    def __enter__(self) -> 'Drawing':
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        assert self._process.stdin and self._process.stdout
        self._stop()
        for stream in (self._process.stdin, self._process.stdout, self._log):
            stream.close()

    def _stop(self) -> None:
        self._process.kill()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(tether.SECONDS_TO_DIE)

    def _read_log(self) -> str:
        return child.read_log(self._log)

    def _read_line(self, deadline: float) -> str | None:
        assert self._process.stdout
        while b'\n' not in self._unread:
            if not select.select([self._process.stdout], [], [], max(0, deadline - time.monotonic()))[0]:
                self.problem = Problem(HANG, f'no answer in {self._seconds:g} s')
                self._stop()
                return None
            if not (data := os.read(self._process.stdout.fileno(), 1 << 20)):
                self.problem = Problem(CRASH, ': '.join([child.describe_status(self._process.wait()),
                                                         *child.last_words(self._read_log())]))
                return None
            self._unread += data
        line, _, self._unread = self._unread.partition(b'\n')
        return line.decode(errors='backslashreplace')

    def _read_until(self, wanted: str) -> str | None:
        deadline = time.monotonic() + self._seconds
        while (line := self._read_line(deadline)) is not None:
            kind, _, text = line.partition(' ')
            if kind == 'output':
                role, written, element, width, channels, data, name = text.split(' ', 6)
                self.outputs.append(Output(name, role, written == '1', element, int(width), int(channels),
                                           bytes.fromhex(data)))
                continue
            self.records.append((kind, text))
            if kind == wanted:
                return text
            if kind in _ENDINGS:
                self.problem = Problem(kind, text)
                break
        return None

    def text(self, kind: str) -> str:
        return next((text for found, text in self.records if found == kind), '')

    def wrote(self, role: str) -> bool:
        return any(output.is_written for output in self.outputs if output.role == role)

    def workloads(self) -> dict[str, str]:
        """What can be timed, each with the pass whose program it uses."""
        return {text.split()[0]: text.split()[1] for kind, text in self.records if kind == 'workload'}

    def messages(self, pass_name: str) -> list[str]:
        """What the compiler said up to the end of that pass, which may reuse the code of an earlier one."""
        start = self.records.index(('pass', pass_name)) + 1
        rest = itertools.takewhile(lambda record: record[0] != 'pass', self.records[start:])
        return [text for kind, text in (*self.records[:start], *rest) if kind == 'message']

    def time(self, workload: str, size: int, repeats: int) -> float | None:
        """None if the run has ended in a problem."""
        assert self._process.stdin
        try:
            self._process.stdin.write(f'{workload} {size} {repeats}\n'.encode())
        except BrokenPipeError:
            pass  # reading says how it died
        answer = self._read_until('seconds')
        return None if answer is None else float(answer)
