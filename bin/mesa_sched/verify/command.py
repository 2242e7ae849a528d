# SPDX-License-Identifier: MIT
"""A whole run of `verify`: chooses the two sides, adds generated shaders, and writes the reports."""
import contextlib
import dataclasses
import os
import re
from collections.abc import Sequence
from pathlib import Path

from .. import build
from ..base import paths
from ..generator import dialect, program
from ..inputs.workload import Workload
from ..system import board
from . import device, report, session, shaders, sides, subjects, traces
from .journal import Journal

# The target whose generated shaders suit a renderer and its version. The first that matches is taken.
_DIALECTS = (('Mali', 'mali400'), (r'ES 2\.0', 'ilk'), (r'Intel.*ES 3\.2', 'hsw'), ('Intel', 'snb'),
             (r'ES 3\.0', 'a307'), (r'(FD|Adreno\D*)[78]|X1-', 'a750'), (r'ES 3\.2|Turnip', 'a630'),
             ('FD|Adreno', 'a530'), ('V3D 7', 'v3d71'), ('', 'v3d42'))


def run(work: Workload, trace_files: Sequence[Path], chosen: device.Device, against: str, options: subjects.Options,
        generated: int, output: Path, bisects: bool) -> report.Report:
    with contextlib.ExitStack() as stack:
        probe, = stack.enter_context(shaders.prepared(Workload([], work.vulkan).with_files([device.PROBE]),
                                                      subjects.Options(options.seed, device.PROBE_SECONDS, 0, 0), 1))
        both = sides.choose(chosen, against, probe)
        journal = stack.enter_context(Journal(output / 'journal.jsonl'))
        if seeds := range(options.seed, options.seed + generated):
            target = next(target for pattern, target in _DIALECTS
                          if re.search(pattern, f'{both.setup["GPU"]} {both.setup["Against"]}'))
            language = dataclasses.replace(dialect.for_target(target, chosen.flavour.version), executable=True)
            work = work.with_files(program.write(seeds, language, output / 'generated'))
        everything = [*stack.enter_context(shaders.prepared(work, options, build.jobs())),
                      *(traces.Trace(file, options) for file in trace_files)]

        switches = [f'{name}={value}' for name, value in sorted(os.environ.items()) if name.startswith('MESA_SCHED_')]
        found = report.Report({**both.setup, 'Machine': board.describe_machine(), 'Seed': str(options.seed),
                               'Switches': ascii(' '.join(switches))[1:-1] or 'none'},
                              session.Session(both, probe, journal, bisects).verify_all(everything), not chosen.gpu)
        for name, text in (('report.txt', found.text()), ('report.json', found.json()), ('report.html', found.html())):
            paths.write_atomically(output / name, text.encode())
        # Only now, so that a full disk loses no result.
        journal.is_finished = len(found.results) == len(everything)
    return found
