# SPDX-License-Identifier: MIT
"""Run the command as a user does."""
import os
import subprocess

from mesa_sched.base import paths


def mesa_sched(*words, cwd=None, **variables):
    return subprocess.run([paths.ROOT / 'bin/mesa-sched', *map(str, words)], cwd=cwd, env={**os.environ, **variables},
                          capture_output=True, text=True)
