# SPDX-License-Identifier: MIT
"""What one file may take."""

from pathlib import Path
from typing import NamedTuple


class Limits(NamedTuple):
    seconds: float = 300
    memory_mb: float = 4096
    size_mb: float = 4


def refusal(path: Path, limits: Limits) -> str | None:
    if not path.is_file():
        return 'not a regular file'
    size_mb = path.stat().st_size / (1 << 20)
    if size_mb > limits.size_mb:
        return f'{size_mb:.3g} MiB is over the limit of {limits.size_mb:g} MiB (--size-limit)'
    return None
