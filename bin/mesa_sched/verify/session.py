# SPDX-License-Identifier: MIT
"""Runs each file on stock and on ours, and gives its verdict."""
import hashlib
import sys
from collections.abc import Callable, Sequence

from tqdm import tqdm

from ..base import paths
from ..base.errors import say
from ..inputs.translation import Refused, Untranslatable
from . import bisection, drawing, results, timing
from .comparing import Excuses
from .journal import Journal
from .results import Difference, Result
from .shaders import Shader
from .sides import Sides
from .subjects import Run, Subject, Untimed

# A race can give the same result twice, so stock is given several chances to differ before ours is blamed.
_RUNS_BEFORE_BLAME = 3
_STOCK, _OURS = "Mesa's own schedulers", 'our schedulers'


class Examination:
    """All the runs of one file."""

    def __init__(self, subject: Subject, sides: Sides, announce: Callable[[str], None]) -> None:
        self._subject, self._sides, self._announce = subject, sides, announce
        self._name = paths.printable(subject.path)
        # What a run of ours is held against. A bisection goes on with those that showed the fault.
        self._flat, self._excuses = False, Excuses()
        self._reference = self._stock()

    def _stock(self) -> Run:
        self._announce(_STOCK)
        return self._subject.run(self._sides.stock, self._flat)

    def _ours(self, settings: bisection.Settings, step: str = _OURS) -> Run:
        self._announce(step)
        # The checkers keep from the GPU an order of ours that they know to be wrong.
        run = self._subject.run(bisection.with_debug_flags(self._sides.ours | settings, 'stats,check'), self._flat)
        if 'stats' in self._sides.ours.get('MESA_SCHED_DEBUG', ''):
            sys.stderr.write(run.driver_output)
        return run

    def _stock_problem(self, problem: drawing.Problem) -> Result:
        if problem.kind == drawing.HANG:
            return Result(self._name, results.HANG, f'with {_STOCK}: {problem.reason}')
        if problem.kind == 'refused':
            return Result(self._name, results.REFUSED, problem.reason)
        return Result(self._name, results.SKIPPED, 'stock crashes: ' * (problem.kind == drawing.CRASH) + problem.reason)

    def _our_problem(self, problem: drawing.Problem) -> Result:
        return Result(self._name, problem.kind if problem.kind in results.FAILURES else results.MISMATCH,
                      f'with {_OURS}: {problem.reason}')

    def _differences(self, run: Run) -> list[Difference]:
        return self._reference.compare(run, self._excuses).differences

    def _differing(self, verdict: str, differences: list[Difference], blocks: int) -> Result:
        return Result(self._name, verdict, f'{differences[0].output}: {differences[0].detail}', blocks, differences)

    def _excuse_undefined_pixels(self) -> None:
        self._announce('a search for undefined pixels')
        self._excuses = self._excuses._replace(pixels=self._subject.undefined_pixels(self._sides.stock, self._flat))

    def _explain(self, ours: Run, blocks: int) -> Result:
        """Takes from the differences what is no fault of ours. Anything that is left is a mismatch."""
        doubts: list[Difference] = []
        for _ in range(_RUNS_BEFORE_BLAME):
            if (again := self._stock()).problem:
                return self._stock_problem(again.problem)
            comparison = self._reference.compare(again)
            doubts = doubts or comparison.differences
            self._excuses = Excuses(self._excuses.resources | comparison.unequal)
            if not (differences := self._differences(ours)):
                return Result(self._name, results.UNSTABLE, f'{doubts[0].output}: {doubts[0].detail.partition(";")[0]}'
                              if doubts else 'in the last bits')

        self._excuse_undefined_pixels()
        if left := self._differences(ours):
            return self._differing(results.MISMATCH, left, blocks)

        # Without mipmaps the level does not matter, so the code round those lookups can be tested after all.
        self._flat = True
        self._reference = self._stock()
        if self._reference.problem:
            return self._stock_problem(self._reference.problem)
        if (ours := self._ours({})).problem:
            return self._our_problem(ours.problem)
        self._excuse_undefined_pixels()
        if left := [Difference(f'without mipmaps, {one.output}', one.detail, one.images)
                    for one in self._differences(ours)]:
            return self._differing(results.MISMATCH, left, blocks)
        return self._differing(results.UNDEFINED, differences, blocks)

    def _time(self) -> list[results.Timing]:
        ours = {**self._sides.ours, 'MESA_SCHED_DEBUG': ''}

        def sample(number: int) -> dict[str, timing.Sample]:
            self._announce('timing it on both sides')
            return self._subject.sample([self._sides.stock, self._sides.stock, ours], number)

        if timings := timing.measure(sample, self._subject.options.samples):
            estimates = self._subject.estimates(self._sides.setup['GPU'], self._sides.stock, ours)
            for one in timings:
                one.estimate = estimates.get(one.workload)
        return timings

    def judge(self) -> Result:
        if self._reference.problem:
            return self._stock_problem(self._reference.problem)
        if (ours := self._ours({})).problem:
            return self._our_problem(ours.problem)

        blocks = sum(call.our_blocks for call in bisection.read_calls(ours.driver_output))
        comparison = self._reference.compare(ours)
        if comparison.differences:
            return self._explain(ours, blocks)
        if self._reference.is_blank:
            return Result(self._name, results.BLANK)
        if self._sides.needs_our_code and not blocks:
            return Result(self._name, results.UNTOUCHED)
        try:
            return Result(self._name, results.SAME if comparison.is_identical else results.CLOSE, '', blocks, [],
                          self._time())
        except Untimed as failure:
            return (self._our_problem if failure.side == timing.OURS else self._stock_problem)(failure.problem)

    def bisect(self) -> bisection.Finding:
        def trial(settings: bisection.Settings) -> bisection.Trial:
            run = self._ours(settings, 'a run to bisect it')
            return bisection.Trial(bool(run.problem or self._differences(run)), run.driver_output)

        bisector = bisection.Bisector(trial, self._sides.ours[bisection.POLICY])
        if bisector.fails(without := {bisection.POLICY: 'stock'}):
            return bisection.Finding(without, runs=1, is_confirmed=True, is_outside_schedulers=True)
        return bisector.narrow() if bisector.fails({}) else bisection.Finding({})


class Session:
    def __init__(self, sides: Sides, probe: Shader, journal: Journal, bisects: bool) -> None:
        self._sides, self._probe, self._journal, self._bisects = sides, probe, journal, bisects
        self._has_lost_gpu = False
        switches = sorted(item for item in sides.ours.items() if item[0].startswith('MESA_SCHED_'))
        # Not the time limit, which a user may well change after a hang.
        self._settings = (sides.setup, sides.stamps, switches, probe.options.seed)

    def _examine(self, subject: Subject, key: str, name: str) -> None:
        try:
            examination = Examination(subject, self._sides, lambda step: self._journal.announce(key, name, step))
        except Untranslatable as problem:
            return self._journal.record(key, Result(name, results.SKIPPED, str(problem)))
        result = examination.judge()
        self._journal.record(key, result)
        # To bisect a hang is to hang the GPU again and again, which is for the user to choose.
        if self._bisects and self._sides.stamps and result.verdict in set(results.FAILURES) - {results.HANG}:
            result.culprit = examination.bisect()
            self._journal.record(key, result)
        if result.verdict in results.FAILURES:
            self._has_lost_gpu = self._probe.run(self._sides.stock).is_blank

    def _verify(self, subject: Subject) -> Result:
        name = paths.printable(subject.path)
        try:
            key = hashlib.sha256(repr((self._settings, subject.path.absolute(), subject.digest())).encode()).hexdigest()
        except OSError as error:
            return Result(name, results.REFUSED, f'cannot read the file: {error.strerror}')
        except Untranslatable as problem:
            return Result(name, results.REFUSED if isinstance(problem, Refused) else results.SKIPPED, str(problem))

        if key not in self._journal.results:
            self._examine(subject, key, name)
        result = self._journal.results[key]
        if result.verdict in results.FAILURES:
            result.source = subject.source()
        return result

    def verify_all(self, subjects: Sequence[Subject]) -> list[Result]:
        """Fewer results than subjects, if the GPU is lost."""
        found = []
        for subject in tqdm(subjects, unit='file', leave=False, disable=None):
            found.append(result := self._verify(subject))
            if result.verdict in results.FAILURES:
                tqdm.write(f'mesa-sched: {result.verdict}: {result.path}', file=sys.stderr)
            if self._has_lost_gpu:
                say('the GPU no longer answers. Reboot, and the same command goes on from the next file')
                break
        return found
