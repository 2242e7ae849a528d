# SPDX-License-Identifier: MIT
"""Compile work: callgrind's count of the instructions that a whole compile takes. Unlike a time, it does not drift."""

import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Sequence

from ..base import child
from ..base.errors import UserError, say
from ..inputs.translation import Untranslatable
from ..system import packages
from . import benchmark, log, session

# The runner calls this first for each file, so callgrind starts a new count there.
_NEXT_FILE = 'shader_file_load'
# Compiled first and not counted: they make the contexts and GLSL's built-in functions, which a process does once.
_WARM_UPS = [f'[require]\nGLSL {language}\n\n[vertex shader]\n#version {version}\n'
             'uniform vec4 u; void main() { gl_Position = normalize(u); }\n'
             for language, version in (('>= 1.10', 110), ('ES >= 1.00', 100), ('>= 3.30', 330))]
# No compile takes less. The ratio of a file that is skipped says nothing.
_LEAST_COMPILE = 1_000_000


def count(driver: session.Driver, files: Sequence[Path]) -> list[int]:
    """The work of each file."""
    packages.require('work')
    translations = [driver.translations.get(file) for file in files]
    sources = [file if each is None or isinstance(each, Untranslatable) else each.file
               for file, each in zip(files, translations)]
    with tempfile.TemporaryDirectory(prefix='mesa-sched-work-') as directory:
        warm_ups = [Path(directory, f'{number}.shader_test') for number in range(len(_WARM_UPS))]
        for path, text in zip(warm_ups, _WARM_UPS):
            path.write_text(text)
        # One more at the end keeps the driver's exit out of the last count.
        queue = [*warm_ups, *sources, warm_ups[0]]
        Path(directory, 'queue').write_bytes(b''.join(os.fsencode(path.absolute()) + b'\0' for path in queue))
        with open(Path(directory, 'queue'), 'rb') as requests:
            run = child.complete(['valgrind', '--quiet', '--tool=callgrind', f'--dump-before={_NEXT_FILE}',
                                  '--dump-line=no', '--combine-dumps=yes', '--callgrind-out-file=counts',
                                  driver.runner, '--serve'], cwd=directory, env=driver.environment, stdin=requests,
                                 stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors='replace')
        if run.returncode:
            raise UserError(f'the compiler ended with {child.describe_status(run.returncode)} under callgrind; '
                            '`run` names the file')
        with open(Path(directory, 'counts'), errors='replace') as lines:
            totals = [int(match[1]) for line in lines if (match := re.match(r'totals: (\d+)', line))]
    if len(totals) != 1 + len(queue):
        raise UserError(f'{driver.runner} lacks the symbols that callgrind needs to tell the files apart')
    return totals[1 + len(warm_ups):-1]


def beside_stock(stock: session.Driver, ours: session.Driver, files: Sequence[Path]) -> list[benchmark.Row]:
    """The total, and the file of the highest ratio."""
    name = ours.target.name
    if ours.is_vulkan:
        raise UserError('--work counts OpenGL compiles only')
    say(f'counting {len(files)} files on {name}')
    before, after = count(stock, files), count(ours, files)
    file, old, new = max(zip(files, before, after), key=lambda each: each[2] / max(each[1], _LEAST_COMPILE))
    return [benchmark.Row(name, f'{len(files)} files', work=(sum(before), sum(after))),
            benchmark.Row(name, f'worst: {log.printable(file)}', work=(old, new))]
