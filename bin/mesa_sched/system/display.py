# SPDX-License-Identifier: MIT
"""A display server of our own that shows nothing, for programs with windows."""
import contextlib
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from ..base import child
from ..base.errors import UserError
from . import packages

# What leads a program to the desktop of the user.
VARIABLES = ('DISPLAY', 'XAUTHORITY', 'WAYLAND_DISPLAY', 'GDK_BACKEND', 'QT_QPA_PLATFORM', 'SDL_VIDEODRIVER',
             'XDG_SESSION_TYPE')
_WIDTH, _HEIGHT = 1920, 1080
_START_SECONDS = 120
_POLL_SECONDS = 0.05


@contextlib.contextmanager
def _serving(command: child.Command, directory: Path, sign: Path) -> Iterator[None]:
    """Once the file `sign` exists."""
    with (child.make_log() as log,
          child.started(command, env={**os.environ, 'XDG_RUNTIME_DIR': str(directory), 'TMPDIR': str(directory)},
                        cwd=directory, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as server):
        deadline = time.monotonic() + _START_SECONDS
        while not sign.exists():
            if server.poll() is not None or time.monotonic() > deadline:
                raise UserError('\n'.join([f'{command[0]} did not start', *child.last_words(child.read_log(log), 5)]))
            time.sleep(_POLL_SECONDS)
        yield


@contextlib.contextmanager
def hidden(wayland: bool) -> Iterator[dict[str, str]]:
    """Xvfb or headless weston. Gives the variables that lead to it."""
    packages.require('weston' if wayland else 'xvfb')
    with tempfile.TemporaryDirectory(prefix='mesa-sched-') as name:
        directory = Path(name)
        sign, cookie = directory / 'display', directory / 'cookie'
        if wayland:
            with _serving(['weston', '--backend=headless-backend.so', '--no-config', '--idle-time=0',
                           f'--width={_WIDTH}', f'--height={_HEIGHT}', f'--socket={sign.name}'], directory, sign):
                yield {'WAYLAND_DISPLAY': str(sign), 'XDG_SESSION_TYPE': 'wayland',
                       'XDG_RUNTIME_DIR': os.environ.get('XDG_RUNTIME_DIR') or name}
        else:
            with _serving(['xvfb-run', '--auto-servernum', '--auth-file', cookie, '--error-file=/dev/stderr',
                           f'--server-args=-screen 0 {_WIDTH}x{_HEIGHT}x24 -noreset', 'sh', '-c',
                           f'ln -s "$DISPLAY" number && mkdir {sign.name} && exec sleep infinity'], directory, sign):
                # Toolkits try the usual name of a Wayland socket, unless they are given another.
                yield {'DISPLAY': os.readlink(directory / 'number'), 'XAUTHORITY': str(cookie),
                       'WAYLAND_DISPLAY': str(directory / 'none'), 'XDG_SESSION_TYPE': 'x11'}
