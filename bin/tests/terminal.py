# SPDX-License-Identifier: MIT
"""Run a program on a terminal."""
import contextlib
import fcntl
import os
import pty
import struct
import subprocess
import termios


def on_terminal(command, keys='', rows=24, columns=80, cwd=None, **variables):
    """Its status and all that it wrote. The keys wait for its first output, such as a shell's prompt."""
    ours, its = pty.openpty()
    fcntl.ioctl(its, termios.TIOCSWINSZ, struct.pack('4H', rows, columns, 0, 0))
    inherited = {name: value for name, value in os.environ.items() if name not in ('LINES', 'COLUMNS')}
    output = b''
    with subprocess.Popen(['setsid', '--ctty', '--wait', 'timeout', '--foreground', '--signal=KILL', '120',
                           *map(str, command)],
                          stdin=its, stdout=its, stderr=its, cwd=cwd, env={**inherited, **variables}) as process:
        os.close(its)
        with open(ours, 'r+b', buffering=0) as terminal, contextlib.suppress(OSError):  # EIO is the end
            while more := terminal.read(65536):
                if not output:
                    terminal.write(keys.encode())
                output += more
    return process.returncode, output.decode().replace('\r\n', '\n')
