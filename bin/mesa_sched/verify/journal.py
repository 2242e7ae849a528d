# SPDX-License-Identifier: MIT
"""A record that survives a hang of the whole machine.

Each line is a JSON object, and is on the disk before the GPU gets the work that it announces. A
journal whose last line announces work therefore names what took the machine down.
"""
import dataclasses
import fcntl
import json
import os
from pathlib import Path
from typing import Any

from ..base import paths
from ..base.errors import UserError, say
from . import results
from .results import Result

_FINISHED = {'finished': True}


class Journal:
    """A key stands for a file, its content and all the settings that its result depends on."""

    def __init__(self, path: Path) -> None:
        self.results: dict[str, Result] = {}
        self.is_finished = False
        self._path = path
        with paths.writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._stream = path.open('a+b', buffering=0)
        try:
            fcntl.flock(self._stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f'waiting for another mesa-sched to finish with {path}')
            fcntl.flock(self._stream, fcntl.LOCK_EX)
        self._stream.seek(0)
        whole = self._stream.read().rpartition(b'\n')[0].splitlines()
        try:
            entries = [json.loads(line) for line in whole]
            if entries[-1:] == [_FINISHED]:
                whole, entries = [], []
            self.results = {entry['key']: Result.from_json(entry['result']) for entry in entries if 'result' in entry}
        except (ValueError, TypeError, KeyError) as error:
            raise UserError(f'{path} is damaged ({error}); delete it to start afresh') from error

        # Power may have gone in the middle of a line, whose work had then not begun.
        self._settled = self._stream.truncate(sum(len(line) + 1 for line in whole))
        for directory in (path.parent, path.absolute().parent.parent):
            descriptor = os.open(directory, os.O_RDONLY)
            os.fsync(descriptor)
            os.close(descriptor)
        if entries and 'step' in entries[-1]:
            self._blame(**entries[-1])

    def _blame(self, key: str, path: str, step: str) -> None:
        reason = f'the last run never came back from {step}'
        say(f'{path}: {reason}; going on without it')
        known = self.results.get(key)
        self.record(key, dataclasses.replace(known, reason=f'{known.reason}; {reason}') if known else
                    Result(path, results.HANG, reason))

    def _append(self, entry: dict[str, Any]) -> None:
        line = json.dumps(entry).encode() + b'\n'
        with paths.writing(self._path):
            try:
                while line:
                    line = line[self._stream.write(line):]
                os.fsync(self._stream.fileno())
            except OSError:
                # The last whole line may announce work that ended well, and the next run must not blame it.
                self._stream.truncate(self._settled)
                if not self._settled:
                    self._path.unlink(missing_ok=True)
                raise
        if 'step' not in entry:
            self._settled = self._stream.tell()

    def announce(self, key: str, path: str, step: str) -> None:
        self._append({'key': key, 'path': path, 'step': step})

    def record(self, key: str, result: Result) -> None:
        self.results[key] = result
        self._append({'key': key, 'result': dataclasses.asdict(result)})

    def __enter__(self) -> 'Journal':
        return self

    def __exit__(self, *exception: object) -> None:
        """A run that is stopped on purpose blames no file."""
        with self._stream:
            self._append({'finished': self.is_finished})
