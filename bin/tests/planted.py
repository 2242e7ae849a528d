# SPDX-License-Identifier: MIT
"""Plants faults from outside the drivers, which have no way to make one.

    planted.py verify ...       the command, with the wrapper below in place of its drawing runner
    planted.py FILE SEED ...    that wrapper

A file with the line `#define FAULT 0 // STAGE BLOCK` is run with FAULT set to 1 exactly when the real driver says that
the policy `random` ordered that block. So the fault obeys the policy and the ranges, as a miscompile would.
`#define NOISE 0` becomes a different number in each run.
"""
import json
import os
import re
import subprocess
import sys
from pathlib import Path


def is_ordered_at_random(output, stage, block, name='nir'):
    blocks = map(json.loads, re.findall(r'^sched explain: (.*)', output, re.M))
    return any((one['pass'], one['stage'], one['ir_block'], one['winner']) == (name, stage, block, 'random')
               for one in blocks)


def wrap_runner(path, *words):
    runner, text = os.environ['PLANTED_RUNNER'], Path(path).read_text(errors='replace')
    changed = text.replace('#define NOISE 0', f'#define NOISE {os.getpid() % 4096}')
    fault = re.search(r'#define FAULT 0 // (\w+) (\d+)', text)
    if fault and os.environ['MESA_SCHED_POLICY'] != 'stock':
        output = subprocess.run([runner, path, *words], env={**os.environ, 'MESA_SCHED_DEBUG': 'stats,explain'},
                                input='', capture_output=True, text=True).stderr
        if is_ordered_at_random(output, fault[1], int(fault[2])):
            changed = text.replace('#define FAULT 0', '#define FAULT 1')
            # The changed source has another hash, which the driver must not tell of.
            print(*re.findall(r'^sched stats.*', output, re.M), sep='\n', file=sys.stderr, flush=True)
            os.environ['MESA_SCHED_DEBUG'] = ''
    if changed != text:
        descriptor = os.memfd_create('planted', 0)
        os.write(descriptor, changed.encode())
        path = f'/proc/self/fd/{descriptor}'
    os.execv(runner, [runner, path, *words])


def run_command():
    sys.path.insert(0, str(Path(__file__).parents[1]))
    from mesa_sched import build, cli
    from mesa_sched.verify import drawing

    os.environ['PLANTED_RUNNER'] = str(build.ensure_tool('mesa-sched-draw'))
    drawing.runner_command = lambda: [sys.executable, '-S', __file__]
    sys.exit(cli.main())


if __name__ == '__main__':
    run_command() if sys.argv[1] == 'verify' else wrap_runner(*sys.argv[1:])
