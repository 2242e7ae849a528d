# SPDX-License-Identifier: MIT
"""Messages for the user. They go to stderr, since stdout carries logs, reports and patches."""
import re
import sys

_CONTROLS = re.compile(r'[\x00-\x08\x0b-\x1f\x7f-\x9f\udc80-\udcff]')


class UserError(Exception):
    """A failure whose message names the cause. The command prints it and exits with 2."""


def harmless(text: str) -> str:
    """With every character escaped that a terminal would obey, but for tabs and the ends of lines."""
    return _CONTROLS.sub(lambda found: f'\\x{ord(found[0]) & 0xff:02x}', text)


def say(message: str) -> None:
    print(f'mesa-sched: {harmless(message)}', file=sys.stderr, flush=True)
