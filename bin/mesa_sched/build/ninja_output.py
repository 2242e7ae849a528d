# SPDX-License-Identifier: MIT
"""Runs ninja: all its output goes to a log, and the user sees its progress and the cause of a failure."""
import contextlib
import re
import subprocess
from pathlib import Path

from ..base import child, paths
from ..base.errors import UserError, say
from ..base.progress import Progress, clock

_STATUS_FORMAT = '[%f/%t] '  # for NINJA_STATUS, which the user may have set to anything
_STATUS = re.compile(r'\[(\d+)/(\d+)\] ')
_FAILED = 'FAILED: '


def _cause(steps: list[list[str]]) -> str:
    """What the failed steps printed, or else the last thing said. Their commands fill screens, and are left out."""
    failed = [step for step in steps if any(line.startswith(_FAILED) for line in step)]
    lines = [line for step in failed or steps[-1:] for line in step]
    return ''.join(line for previous, line in zip(['', *lines], lines) if not previous.startswith(_FAILED))


def follow(build_dir: Path, arguments: list[str], variables: dict[str, str]) -> None:
    log = build_dir / 'build.log'
    steps: list[list[str]] = [[]]  # the lines of each; the first holds those that came before any step
    with (paths.writing(log), open(log, 'a', buffering=1, encoding='utf-8') as file,
          contextlib.closing(Progress()) as progress,
          child.started(['ninja', '-C', build_dir, *arguments], env={**variables, 'NINJA_STATUS': _STATUS_FORMAT},
                        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                        encoding='utf-8', errors='backslashreplace') as process):
        for line in process.stdout or ():
            file.write(line)
            if status := _STATUS.match(line):
                if len(steps) == 1:
                    say(f"ninja's output goes to {log}")
                steps.append([])
                progress.update(int(status[1]), int(status[2]))
            steps[-1].append(line)
        process.wait()

    if process.returncode:
        raise UserError(f'the build in {build_dir} stopped, with {child.describe_status(process.returncode)}:\n'
                        f'{_cause(steps)}The whole output is in {log}. The same command resumes the build.')
    if len(steps) > 1:
        warnings = sum(': warning: ' in line for step in steps for line in step)
        say(f'built in {clock(progress.seconds)}' + f'; warnings in the log: {warnings}' * bool(warnings))
