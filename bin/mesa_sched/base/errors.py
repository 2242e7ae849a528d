# SPDX-License-Identifier: MIT
"""Messages for the user. They go to stderr, since stdout carries logs, reports and patches."""
import sys


class UserError(Exception):
    """A failure whose message names the cause. The command prints it and exits with 2."""


def say(message: str) -> None:
    print(f'mesa-sched: {message}', file=sys.stderr, flush=True)
