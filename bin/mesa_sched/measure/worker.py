# SPDX-License-Identifier: MIT
"""One long-lived runner process, held to a time and a memory limit and replaced when it dies.

The limits are watched from outside rather than set as rlimits: a driver that is denied memory
crashes somewhere else, and the CPU rlimit counts the process's whole life, not one file.
"""

import os
import re
import selectors
import subprocess
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator, Mapping, NamedTuple, Optional, Sequence

from ..base.child import END_WITH_PARENT, describe_status
from ..base.errors import UserError
from ..inputs.limits import Limits, refusal
from . import log

DRIVER_OUTPUT = 'output'

# The driver's warning that a shader failed its proof, and has Mesa's own code.
FALLBACK = re.compile(rf'mesa-sched {log.FELL_BACK}: (.*? stage=\w*)')

_RECORD_MARK = '\x1e'
_POLL_SECONDS = 0.05
_START_SECONDS = 120
# A deadlocked compiler uses no CPU time, so waiting is limited too, with room for a busy machine.
_WAIT_FACTOR = 20
_SOFTWARE_RENDERERS = ('softpipe', 'llvmpipe')
# Mesa's validators say what is wrong and then print the whole shader, with NIR's errors inside it.
_VALIDATOR = re.compile(r'validation fail|_validate at ip')
_VALIDATOR_DETAIL = re.compile(r'^\s*error: |:\d+: .* failed$')


class Event(NamedTuple):
    kind: str  # one of the runner's records, a fault, or DRIVER_OUTPUT
    text: str


@dataclass
class Transcript:
    """All that compiling one file gave, in order."""
    events: list[Event] = field(default_factory=list)
    cpu_seconds: float = 0
    peak_kb: int = 0

    def texts(self, kind: str) -> list[str]:
        return [event.text for event in self.events if event.kind == kind]


def events_in(line: bytes) -> Iterator[Event]:
    output, mark, record = line.decode(errors='backslashreplace').partition(_RECORD_MARK)
    if output:
        yield Event(DRIVER_OUTPUT, output)
    if fallback := FALLBACK.search(output):
        yield Event(log.FELL_BACK, fallback[1])
    if mark:
        kind, _, text = record.partition(' ')
        yield Event(kind, text)


class _Process:
    def __init__(self, command: Sequence[str], environment: Mapping[str, str]):
        import psutil

        self.child = subprocess.Popen([*END_WITH_PARENT, *command], env=environment, bufsize=0,
                                      stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.usage = psutil.Process(self.child.pid)
        assert self.child.stdin and self.child.stdout
        self.input, self.output = self.child.stdin, self.child.stdout
        self.selector = selectors.PollSelector()
        self.selector.register(self.output, selectors.EVENT_READ)
        self.unfinished_line = b''

    def receive(self, events: list[Event]) -> bool:
        """Appends what arrives within one poll. False once the process has ended."""
        if not self.selector.select(_POLL_SECONDS):
            return True
        data = os.read(self.output.fileno(), 1 << 16)
        *lines, self.unfinished_line = (self.unfinished_line + (data or b'\n')).split(b'\n')
        for line in lines:
            events += events_in(line)
        return bool(data)

    def cpu_seconds(self) -> float:
        times = self.usage.cpu_times()
        return float(times.user + times.system)

    def peak_kb(self) -> int:
        """Without mapped files: how much of a library is resident depends on the state of the page cache.

        psutil gives only the present size, and most files compile between two polls. getrusage()
        gives a peak, but one that includes this process's own, from before the exec.
        """
        status = Path(f'/proc/{self.child.pid}/status').read_bytes()
        match = re.search(rb'VmHWM:\s*(\d+).*RssFile:\s*(\d+)', status, re.S)
        return int(match[1]) - int(match[2]) if match else 0

    def close(self) -> None:
        self.child.kill()
        self.child.wait()
        self.input.close()
        self.output.close()


class Worker:
    def __init__(self, runner: Path, environment: Mapping[str, str], limits: Limits, cancelled: threading.Event):
        self._command = [str(runner), '--serve']
        self._environment = environment
        self._limits = limits
        self._cancelled = cancelled
        self._process: Optional[_Process] = None

    def close(self) -> None:
        if self._process:
            self._process.close()
            self._process = None

    def _start(self) -> _Process:
        self._process = process = _Process(self._command, self._environment)
        greeting = Transcript()
        deadline = time.monotonic() + _START_SECONDS
        while not greeting.texts('ready'):
            if not process.receive(greeting.events):
                ending = describe_status(process.child.wait())
                raise UserError('\n'.join([f'the shader runner did not start ({ending})',
                                           *greeting.texts(DRIVER_OUTPUT)]))
            if time.monotonic() > deadline or self._cancelled.is_set():
                raise UserError('the shader runner did not answer')

        renderer = greeting.texts('ready')[0]
        if renderer.startswith(_SOFTWARE_RENDERERS):
            raise UserError(f"Mesa loaded {renderer}, which gives no statistics, in place of the target's driver")
        return process

    def compile(self, path: Path) -> Transcript:
        if reason := refusal(path, self._limits):
            return Transcript([Event(log.REFUSED, reason)])

        transcript = Transcript()
        if fault := self._watch(self._process or self._start(), path, transcript):
            transcript.events.append(fault)
        # A driver warns of each shader only once, and the next file may have the same one.
        if fault or transcript.texts('leaving') or transcript.texts(log.FELL_BACK):
            self.close()
        return transcript

    def _watch(self, process: _Process, path: Path, transcript: Transcript) -> Optional[Event]:
        """Fills in the transcript, and returns the fault that ended it early, if any."""
        limits = self._limits
        start = process.cpu_seconds()
        deadline = time.monotonic() + _WAIT_FACTOR * limits.seconds
        try:
            process.input.write(os.fsencode(path) + b'\0')
        except BrokenPipeError:
            return _crash(process, transcript)

        done: list[Event] = []
        next_look = 0.0
        while not done:
            seen = len(transcript.events)
            if not process.receive(transcript.events):
                return _crash(process, transcript)

            done = [event for event in transcript.events[seen:] if event.kind == 'done']
            # A dump arrives in thousands of pieces, and a look at the process costs more than reading one.
            if not done and time.monotonic() < next_look:
                continue
            next_look = time.monotonic() + _POLL_SECONDS
            transcript.cpu_seconds = float(done[0].text) if done else process.cpu_seconds() - start
            transcript.peak_kb = max(transcript.peak_kb, process.peak_kb())

            if transcript.peak_kb > limits.memory_mb * 1024:
                return Event(log.OUT_OF_MEMORY, f'over {limits.memory_mb:g} MiB (--memory-limit)')
            if transcript.cpu_seconds > limits.seconds:
                return Event(log.TIMED_OUT, f'over {limits.seconds:g} s of CPU time (--time-limit)')
            if not done and (time.monotonic() > deadline or self._cancelled.is_set()):
                return Event(log.TIMED_OUT, f'no answer in {_WAIT_FACTOR * limits.seconds:g} s (--time-limit)')
        return None


def _crash(process: _Process, transcript: Transcript) -> Event:
    output = transcript.texts(DRIVER_OUTPUT)
    for line in output:
        _, found, rule = line.partition(f'{log.CHECK_FAILED}: ')
        if found:
            return Event(log.CHECK_FAILED, rule)
    return Event(log.CRASHED, ': '.join([describe_status(process.child.wait()), *_last_words(output)]))


def _last_words(output: list[str]) -> list[str]:
    for number, line in enumerate(output):
        if _VALIDATOR.search(line):
            details = [later for later in output[number + 1:] if _VALIDATOR_DETAIL.search(later)]
            return [text.strip(' \t:') for text in (line, *details[:1])]
    return [line for line in output if re.search(r'\w', line) and not line.startswith(log.SCHED_STATS)][-1:]
