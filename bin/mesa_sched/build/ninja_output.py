# SPDX-License-Identifier: MIT
"""Follow ninja's output: all of it goes to a log, and the user sees its progress and the cause of a failure."""
import contextlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..base.errors import say
from ..base.progress import Progress

STATUS_FORMAT = '[%f/%t] '  # for NINJA_STATUS, which the user may have set to anything
_STATUS = re.compile(r'\[(\d+)/(\d+)\] ')
_FAILED = 'FAILED: '


@dataclass
class Outcome:
    steps: list[list[str]]  # the lines of each; the first holds those that came before any step
    seconds: float

    @property
    def worked(self) -> bool:
        return len(self.steps) > 1

    @property
    def warnings(self) -> int:
        return sum(': warning: ' in line for step in self.steps for line in step)

    @property
    def cause(self) -> str:
        """What the failed steps printed, or else the last thing said. Their commands fill screens, and are left out."""
        failed = [step for step in self.steps if any(line.startswith(_FAILED) for line in step)]
        lines = [line for step in failed or self.steps[-1:] for line in step]
        return ''.join(line for previous, line in zip(['', *lines], lines) if not previous.startswith(_FAILED))


def follow(lines: Iterable[str], log: Path) -> Outcome:
    steps: list[list[str]] = [[]]
    with open(log, 'a', buffering=1, encoding='utf-8') as file, contextlib.closing(Progress()) as progress:
        for line in lines:
            file.write(line)
            if status := _STATUS.match(line):
                if len(steps) == 1:
                    say(f"ninja's output goes to {log}")
                steps.append([])
                progress.update(int(status[1]), int(status[2]))
            steps[-1].append(line)
        return Outcome(steps, progress.seconds)
