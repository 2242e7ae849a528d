# SPDX-License-Identifier: MIT
"""Reads a user's file, and runs Khronos's tools on it, within the limits of the run."""

import math
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ..base import child
from ..base.paths import printable
from .limits import Limits, refusal
from .translation import Refused

_COMPLAINED = (1, 2, 3)  # the exit statuses of a tool that read its input and did not like it
_LEAST_MEMORY_MB = 256  # address space, which these tools' libraries alone take tens of


def read(path: Path, limits: Limits) -> bytes:
    try:
        reason = refusal(path, limits)
        if not reason and (data := path.read_bytes()):
            return data
    except OSError as error:
        reason = f'cannot read the file: {error.strerror}'
    raise Refused(f'{printable(path)}: {reason or "the file is empty"}')


def run(command: Sequence[str | Path], directory: Path, limits: Limits) -> 'subprocess.CompletedProcess[str]':
    """Any other end than success or a complaint is a fault of the file's."""
    memory = int(max(limits.memory_mb, _LEAST_MEMORY_MB) * (1 << 20))
    result = subprocess.run([*child.END_WITH_PARENT, 'prlimit', f'--cpu={math.ceil(limits.seconds)}', f'--as={memory}',
                             '--core=0', '--', *command], cwd=directory, stdin=subprocess.DEVNULL,
                            capture_output=True, encoding='utf-8', errors='replace')
    if result.returncode and result.returncode not in _COMPLAINED:
        words = [child.describe_status(result.returncode), *child.last_words(result.stderr)]
        raise Refused(f'{command[0]} broke down on it, or passed --time-limit or --memory-limit: '
                      + ': '.join(word.strip() for word in words))
    return result
