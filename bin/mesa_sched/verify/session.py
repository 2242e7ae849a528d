# SPDX-License-Identifier: MIT
"""Takes each file through stock, ours and stock again, and gives its verdict."""
import contextlib
import dataclasses
import hashlib
import re
import sys
from pathlib import Path

from ..measure import log
from . import bisection, device, drawing, results, traces
from .journal import Journal
from .results import Result
from .subjects import TRACE_SUFFIX, Options, Run, ShaderRun

_STOCK = {bisection.POLICY: 'stock'}
# A race can give the same result twice, so stock is given more chances to differ before ours is blamed.
_RUNS_BEFORE_BLAME = 3
_BRANCH = re.compile(rb'\b(if|for|while|switch|discard)\b|\?')


class _Examination:
    """All the runs of one file."""

    def __init__(self, session: 'Session', path: Path, key: str, runs: contextlib.ExitStack) -> None:
        self._session, self._path, self._key, self._runs = session, path, key, runs
        self._name = log.printable(path)
        self._reference = self._run(_STOCK, "Mesa's own schedulers")

    def _announce(self, step: str) -> None:
        self._session.journal.announce(self._key, self._name, step)

    def _run(self, settings: bisection.Settings, step: str, mipmaps: bool = True) -> Run:
        self._announce(step)
        session = self._session
        # The checkers keep from the GPU an order of ours that they know to be wrong.
        variables = bisection.with_debug_flags({**session.device.variables, **settings},
                                               'stats' if settings is _STOCK else 'stats,check')
        kind = traces.TraceRun if self._path.suffix == TRACE_SUFFIX else ShaderRun
        options = dataclasses.replace(session.options, mipmaps=mipmaps)
        run: Run = self._runs.enter_context(contextlib.closing(kind(self._path, variables, options)))
        if 'stats' in session.device.variables.get('MESA_SCHED_DEBUG', ''):
            sys.stderr.write(run.driver_output)
        return run

    def _stock_problem(self, problem: drawing.Problem) -> Result:
        if problem.kind == drawing.HANG:
            return Result(self._name, results.HANG, f"with Mesa's own schedulers: {problem.reason}")
        if problem.kind == 'refused':
            return Result(self._name, results.REFUSED, problem.reason)
        return Result(self._name, results.SKIPPED, 'stock crashes: ' * (problem.kind == drawing.CRASH) + problem.reason)

    def _our_problem(self, problem: drawing.Problem) -> Result:
        verdict = {drawing.HANG: results.HANG, drawing.CRASH: results.CRASH}.get(problem.kind, results.MISMATCH)
        return Result(self._name, verdict, f'with our schedulers: {problem.reason}')

    def _doubt_stock(self, again: Run) -> Result | None:
        if again.problem:
            return self._stock_problem(again.problem)
        comparison = self._reference.compare(again)
        return None if comparison.is_identical else Result(
            self._name, results.UNSTABLE, ''.join(f'{one.output}: {one.detail.partition(";")[0]}'
                                                  for one in comparison.differences[:1]) or 'in the last bits')

    def _differs_in_undefined_levels(self) -> bool:
        """Real shaders look textures up in branches that only some of a quad's pixels take. The level then comes from
        what the other pixels' registers happen to hold, which any schedule changes.
        """
        if self._path.suffix == TRACE_SUFFIX or not _BRANCH.search(self._path.read_bytes()):
            return False
        stock = self._run(_STOCK, "Mesa's own schedulers", mipmaps=False)
        ours = self._run({bisection.POLICY: self._session.policy}, 'our schedulers', mipmaps=False)
        return not (stock.problem or ours.problem or stock.compare(ours).differences)

    def judge(self, is_defined: bool) -> Result:
        if self._reference.problem:
            return self._stock_problem(self._reference.problem)
        self._reference.close()
        ours = self._run({bisection.POLICY: self._session.policy}, 'our schedulers')
        if ours.problem:
            return self._our_problem(ours.problem)

        comparison = self._reference.compare(ours)
        for _ in range(_RUNS_BEFORE_BLAME if comparison.differences else 1):
            stock = self._run(_STOCK, "Mesa's own schedulers")
            if doubt := self._doubt_stock(stock):
                return doubt

        blocks = sum(call.our_blocks for call in bisection.read_calls(ours.driver_output))
        if comparison.differences:
            first = comparison.differences[0]
            verdict = results.MISMATCH if is_defined or not self._differs_in_undefined_levels() else results.UNDEFINED
            return Result(self._name, verdict, f'{first.output}: {first.detail}', blocks, comparison.differences)
        if self._reference.is_blank:
            return Result(self._name, results.BLANK)

        timings = stock.time_against(ours, self._announce) if self._session.options.samples else []
        if ours.problem:
            return self._our_problem(ours.problem)
        if stock.problem:
            return self._stock_problem(stock.problem)
        return Result(self._name, results.SAME if comparison.is_identical else results.CLOSE, '', blocks, [], timings)

    def bisect(self) -> bisection.Finding:
        def trial(settings: bisection.Settings) -> bisection.Trial:
            with contextlib.closing(self._run(settings, 'a run to bisect it')) as run:
                return bisection.Trial(bool(run.problem or self._reference.compare(run).differences),
                                       run.driver_output)

        bisector = bisection.Bisector(trial, self._session.policy)
        if bisector.fails(_STOCK) or not bisector.fails({}):
            return bisection.Finding({})
        return bisector.narrow()


class Session:
    def __init__(self, chosen: device.Device, options: Options, journal: Journal, bisects: bool) -> None:
        self.device, self.options, self.journal, self._bisects = chosen, options, journal, bisects
        self.has_lost_gpu = False
        self.policy = bisection.our_policy(chosen.variables)
        switches = sorted(item for item in chosen.variables.items() if item[0].startswith('MESA_SCHED_'))
        # Not the time limit, which a user may well change after a hang.
        self._settings = repr((chosen.renderer, (chosen.libdir / '.stamp').read_text(), switches, options.seed))

    def _key(self, path: Path) -> str:
        digest = hashlib.sha256(repr((self._settings, path.absolute())).encode())
        with path.open('rb') as stream:
            while chunk := stream.read(1 << 20):
                digest.update(chunk)
        return digest.hexdigest()

    def verify(self, path: Path, is_defined: bool) -> Result:
        """`is_defined` promises that the shader has one right result."""
        if not path.is_file():
            return Result(log.printable(path), results.REFUSED, 'not a regular file')
        try:
            key = self._key(path)
        except OSError as error:
            return Result(log.printable(path), results.REFUSED, f'cannot read the file: {error.strerror}')

        if key not in self.journal.results:
            with contextlib.ExitStack() as runs:
                examination = _Examination(self, path, key, runs)
                result = examination.judge(is_defined)
                self.journal.record(key, result)
                # To bisect a hang is to hang the GPU again and again, which is for the user to choose.
                if self._bisects and result.verdict in (results.MISMATCH, results.CRASH):
                    result.culprit = examination.bisect()
                    self.journal.record(key, result)
            if result.verdict in results.FAILURES:
                self.has_lost_gpu = not device.probe(self.device.variables).wrote('pixels')

        result = self.journal.results[key]
        if result.verdict in results.FAILURES and path.suffix != TRACE_SUFFIX:
            result.source = path.read_text(encoding='utf-8-sig', errors='backslashreplace')
        return result
