# SPDX-License-Identifier: MIT
"""How far a long job has come: one live line on a terminal, and a line now and then anywhere else."""
import sys
import time

from .errors import say

# The first estimate comes soon, since the user is deciding whether to wait.
SECONDS_TO_FIRST_LINE = 20.0
SECONDS_BETWEEN_LINES = 60.0
_COUNTS = 'step {n} of {total} after {elapsed}, about {remaining} to go'


def clock(seconds: float) -> str:
    return '{:02}:{:02}'.format(*divmod(round(seconds), 60))


class Progress:
    """The time to go is that of the remaining steps at the mean pace so far."""

    def __init__(self) -> None:
        from tqdm import tqdm

        self._start = time.monotonic()
        self._next_line = SECONDS_TO_FIRST_LINE
        self._bar = tqdm(disable=not sys.stderr.isatty(), leave=False, smoothing=0, miniters=0, delay=0.1,
                         dynamic_ncols=True, bar_format=f'mesa-sched: {_COUNTS} |{{bar}}|')

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    def update(self, done: int, total: int) -> None:
        if not self._bar.disable:
            self._bar.total = total
            self._bar.update(done - self._bar.n)
        elif done and (seconds := self.seconds) >= self._next_line:
            self._next_line = seconds + SECONDS_BETWEEN_LINES
            say(_COUNTS.format(n=done, total=total, elapsed=clock(seconds),
                               remaining=clock(seconds * (total - done) / done)))

    def close(self) -> None:
        self._bar.close()
