# SPDX-License-Identifier: MIT
"""Compiles generated shaders for each target and policy, and names the seeds that fail.

The work goes in rounds, each of which takes the same seeds through every target and policy. A run
that is cut short has therefore covered them all equally.
"""

import dataclasses
import os
import re
import shlex
import shutil
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

from tabulate import tabulate
from tqdm import tqdm

from .. import build
from ..base import targets
from ..build.environment import with_flag
from ..generator import dialect, program
from ..inputs.limits import Limits
from ..inputs.workload import Workload
from . import drivers, log, session

# A round restarts every driver, so rounds are as long as the time left allows.
FIRST_TIMED_ROUND = 10
LONGEST_ROUND = 500
# Other switches that change the code, such as IR3_SHADER_DEBUG=spillall.
_INHERITED = ('IR3_SHADER_DEBUG', 'V3D_DEBUG', 'INTEL_DEBUG', 'LIMA_DEBUG', 'NIR_DEBUG', 'TU_DEBUG',
              'MESA_SCHED_MESA', 'MESA_SCHED_UNTESTED')
_LISTED_SEEDS = 4
_COLUMNS = ('seeds', 'shaders', log.REJECTED, 'stock too', 'failures')


@dataclasses.dataclass
class _Lane:
    policy: str
    driver: session.Driver
    counts: Counter[str] = dataclasses.field(default_factory=Counter)
    cpu_seconds: float = 0


class Campaign:
    def __init__(self, chosen: list[targets.Target], flavour: build.Flavour, policies: list[str], jobs: int,
                 limits: Limits) -> None:
        self._flavour = flavour
        self._settings = session.Settings(jobs=jobs, limits=limits)
        self._lanes = []
        self._faults: dict[tuple[str, str], list[tuple[str, int]]] = defaultdict(list)
        for driver in (drivers.prepare(target, flavour) for target in chosen):
            for policy in policies:
                variables = with_flag(driver.environment, 'MESA_SCHED_DEBUG', 'check')
                variables['MESA_SCHED_POLICY'] = policy if driver.has_our_schedulers else 'best'
                self._lanes.append(_Lane(policy, dataclasses.replace(driver, environment=variables)))

    @property
    def failures(self) -> int:
        return sum(lane.counts['failures'] for lane in self._lanes)

    def run(self, first: int, count: int | None, seconds: int | None, directory: Path) -> None:
        start, done = time.monotonic(), 0
        size = FIRST_TIMED_ROUND if seconds else LONGEST_ROUND
        with tqdm(total=count and count * len(self._lanes), unit='file', leave=False, disable=None) as progress:
            while (size := min(size, count - done) if count else size) > 0:
                seeds = range(first + done, first + done + size)
                for language, lanes in self._lanes_by_dialect().items():
                    self._run_round(seeds, language, lanes, directory / language.name, progress.update)
                done += size
                if seconds:
                    elapsed = time.monotonic() - start
                    size = min(LONGEST_ROUND, int(done * (seconds - elapsed) / elapsed))

    def _lanes_by_dialect(self) -> dict[dialect.Dialect, list[_Lane]]:
        lanes = defaultdict(list)
        for lane in self._lanes:
            lanes[dialect.for_target(lane.driver.target.name, self._flavour.version, self._flavour.vulkan)].append(lane)
        return lanes

    def _run_round(self, seeds: range, language: dialect.Dialect, lanes: list[_Lane], directory: Path,
                   advance: Callable[[], object]) -> None:
        files = program.write(seeds, language, directory)
        work = Workload([], self._flavour.vulkan).with_files(files)
        with work.translated(self._settings.limits, self._settings.jobs) as work:
            for lane in lanes:
                driver = dataclasses.replace(lane.driver, translations=work.translations)
                for seed, result in zip(seeds, session.compile_files(driver, files, self._settings), strict=True):
                    self._record(lane, seed, result, work)
                    advance()
        shutil.rmtree(directory)

    def _record(self, lane: _Lane, seed: int, result: session.FileResult, work: Workload) -> None:
        """Every shader is valid and within the target's means, so a skip or a failed link is a failure too."""
        failures = [message for message in result.messages
                    if message.startswith((*log.FAULTS, log.SKIPPED, log.FAILED))]
        rejected = [message for message in result.messages if message.startswith(log.REJECTED)]
        lane.counts.update({'seeds': 1, 'shaders': result.shaders, log.REJECTED: int(bool(rejected))})
        lane.cpu_seconds += result.cpu_seconds
        if failures:
            shared = self._crashes_stock_alike(lane, result.path, failures[0], work)
            lane.counts['stock too' if shared else 'failures'] += 1
            self._list(lane, seed, 'stock too' if shared else 'failure', failures[0])
            where = f'{lane.driver.target.name} with {lane.policy}{", and with stock too" * shared}'
            tqdm.write(f'seed {seed} on {where}: {failures[0]}\n'
                       f'   {self._command(lane, seed)}')
            sys.stdout.flush()
        elif rejected:
            self._list(lane, seed, log.REJECTED, rejected[0].partition(': ')[2])

    def _list(self, lane: _Lane, seed: int, kind: str, message: str) -> None:
        if (place := (lane.driver.target.name, seed)) not in self._faults[kind, message]:
            self._faults[kind, message].append(place)

    def _crashes_stock_alike(self, lane: _Lane, file: Path, failure: str, work: Workload) -> bool:
        """Numbers are left out of the comparison, since our patches move the lines that assertions name."""
        if not lane.driver.has_our_schedulers or not failure.startswith((log.CRASHED, log.TIMED_OUT)):
            return False
        stock = drivers.prepare(lane.driver.target, dataclasses.replace(self._flavour, variant='stock'), workload=work)
        result, = session.compile_files(stock, [file], self._settings)
        return re.sub(r'\d', '', failure) in (re.sub(r'\d', '', message) for message in result.messages)

    def _command(self, lane: _Lane, seed: int) -> str:
        words = [sys.argv[0], 'fuzz', '--seed', str(seed), '--count', '1', '--target', lane.driver.target.name,
                 *(['--policy', lane.policy] if lane.driver.has_our_schedulers else [f'--{self._flavour.variant}']),
                 *['--debug'] * self._flavour.debug, *['--vulkan'] * self._flavour.vulkan]
        if self._flavour.mesa != build.Flavour().mesa:
            words += ['--mesa', self._flavour.mesa]
        for option, limit, default in zip(('time', 'memory', 'size'), self._settings.limits, Limits()):
            words += [f'--{option}-limit', f'{limit:g}'] * (limit != default)
        return ' '.join([*(f'{name}={shlex.quote(os.environ[name])}' for name in _INHERITED if name in os.environ),
                         shlex.join(words)])

    def summary(self) -> str:
        rows = [[lane.driver.target.name, lane.policy, *(lane.counts[name] for name in _COLUMNS), lane.cpu_seconds]
                for lane in self._lanes]
        lines = [str(tabulate(rows, ['target', 'policy', *_COLUMNS, 'CPU seconds'], floatfmt='.1f'))]
        for (kind, message), places in sorted(self._faults.items()):
            first = ', '.join(f'{target} seed {seed}' for target, seed in places[:_LISTED_SEEDS])
            more = len(places) - _LISTED_SEEDS
            lines += ['', f'{kind}: {message}', f'   {first}' + f' and {more} more' * (more > 0)]
        return '\n'.join(lines)
