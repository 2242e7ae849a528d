# SPDX-License-Identifier: MIT
"""Plants faults from outside the drivers, which have no way to make one.

    planted.py verify ...       the command, with the wrapper below in place of its drawing runner
    planted.py RUNNER FILE ...  that wrapper

A file with the line `#define FAULT 0 // STAGE BLOCK` is run with FAULT set to 1 exactly when the real driver says that
the policy `random` ordered that block. So the fault obeys the policy and the ranges, as a miscompile would. In place
of STAGE BLOCK, `PATCH` sets it in any library but stock's, `OURS` on our side whatever the library, and `FALLBACK`
has our side print the warning of a failed proof. In SPIR-V, our side gets 0.75 in place of each constant 0.3125.
`#define NOISE 0` becomes a different number in each run, and on our side one far from stock's.
"""
import json
import os
import re
import struct
import subprocess
import sys
from pathlib import Path


def is_ordered_at_random(output, stage, block, name='nir'):
    blocks = map(json.loads, re.findall(r'^sched explain: (.*)', output, re.M))
    return any((one['pass'], one['stage'], one['ir_block'], one['winner']) == (name, stage, block, 'random')
               for one in blocks)


def plant_in_plan(plan):
    for file in plan.parent.glob(f'{plan.name}*'):
        changed = file.read_bytes().replace(struct.pack('f', 0.3125), struct.pack('f', 0.75))
        file.with_name(f'planted-{file.name}').write_bytes(changed)
    return plan.with_name(f'planted-{plan.name}')


def wrap_runner(runner, path, *words):
    is_ours = 'MESA_SCHED_DEBUG' in os.environ
    is_stock = '/stock/' in os.environ.get('LD_LIBRARY_PATH', '').split(':')[0]
    if 'vulkan' in Path(runner).name:
        os.execv(runner, [runner, plant_in_plan(Path(path)) if is_ours else path, *words])

    text = Path(path).read_text(errors='replace')
    changed = text.replace('#define NOISE 0', f'#define NOISE {os.getpid() % 1024 + 2048 * is_ours}')
    kind, block = (re.findall(r'#define FAULT 0 // (\w+) ?(\d*)', text) or [('', '')])[0]
    if (kind == 'PATCH' and not is_stock) or (kind == 'OURS' and is_ours):
        changed = changed.replace('#define FAULT 0', '#define FAULT 1')
    if kind == 'FALLBACK' and is_ours:
        print('MESA: warning: mesa-sched fell back: nir: planted', file=sys.stderr, flush=True)
    if block and not is_stock and os.environ['MESA_SCHED_POLICY'] != 'stock':
        output = subprocess.run([runner, path, *words], env={**os.environ, 'MESA_SCHED_DEBUG': 'stats,explain'},
                                stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                                text=True).stderr
        if is_ordered_at_random(output, kind, int(block)):
            changed = changed.replace('#define FAULT 0', '#define FAULT 1')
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
    from mesa_sched import cli
    from mesa_sched.verify import drawing

    real = drawing.runner_command
    drawing.runner_command = lambda vulkan: [sys.executable, '-S', __file__, *real(vulkan)]
    sys.exit(cli.main())


if __name__ == '__main__':
    run_command() if sys.argv[1] == 'verify' else wrap_runner(*sys.argv[1:])
