# SPDX-License-Identifier: MIT
"""piglit's shader tests, from Debian's package, executed on softpipe by piglit's own shader_runner."""
import itertools
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .. import build
from ..base import child, paths
from ..base.errors import UserError, say
from ..build import environment
from ..system import apt, packages

HOME = paths.CACHE / 'piglit'
SPEC = HOME / 'tests' / 'spec'
MEMBERS = ('*/piglit/tests/spec/*.shader_test', '*/piglit/bin/shader_runner*', '*/piglit/lib/libpiglitutil*')
# One process runs a batch, since starting Mesa costs more than most tests do.
BATCH_SIZE = 40
BATCH_SECONDS = 900
_LINES_SHOWN = 6


@dataclass(frozen=True)
class Result:
    status: str  # piglit's pass, fail, skip or warn, or else crash or timeout
    output: str

    @property
    def blocks_scheduled(self) -> int:
        return sum(map(int, re.findall(r'sched stats: pass=nir blocks=(\d+)', self.output)))


Results = dict[Path, Result]


def extract() -> None:
    """Take 30 MB out of a package that would install 2 GB."""
    with paths.locked(HOME):
        if HOME.exists():
            return
        if not apt.available():
            raise UserError(f"piglit comes from Debian's package, and there is no apt here; make {HOME} a link to a "
                            'built piglit, with its bin, lib and tests')
        say("fetching Debian's piglit")
        with tempfile.TemporaryDirectory(dir=paths.CACHE) as name:
            apt.fetch('deb', 'bookworm', ['download', 'piglit'], Path(name))
            package, = Path(name).glob('*.deb')
            with subprocess.Popen(['dpkg-deb', '--fsys-tarfile', package], stdout=subprocess.PIPE) as archive:
                tar = subprocess.run(['tar', '-x', '--wildcards', *MEMBERS], stdin=archive.stdout, cwd=name)
            if archive.returncode or tar.returncode:
                raise UserError(f'cannot unpack {package.name}, for the reason above')
            shutil.move(next(Path(name).glob('usr/lib/*/piglit')), HOME)


def softpipe_environment(flavour: build.Flavour) -> dict[str, str]:
    packages.require('piglit')
    dispatch = build.ensure_tool('mesa-sched-piglit.so')
    variables = environment.for_softpipe(build.ensure(flavour))
    variables['LD_LIBRARY_PATH'] += f':{HOME / "lib"}:{dispatch.parent}'
    return {**variables, 'LD_PRELOAD': dispatch.name, 'MESA_SHADER_CACHE_DISABLE': 'true', 'MESA_SCHED_DEBUG': 'stats',
            'MESA_SCHED_SOFTPIPE': 'false', 'PIGLIT_PLATFORM': 'surfaceless_egl', 'PIGLIT_SOURCE_DIR': str(HOME)}


def hooked(variables: dict[str, str], policy: str) -> dict[str, str]:
    return {**variables, 'MESA_SCHED_SOFTPIPE': 'true', 'MESA_SCHED_POLICY': policy}


def _runner(test: Path) -> Path:
    es = re.search(rb'^GL(?:SL)? ES *>= *(\d)', test.read_bytes(), re.M)
    return HOME / 'bin' / ('shader_runner' if not es else 'shader_runner_gles3' if es[1] == b'3' else
                           'shader_runner_gles2')


def batches(tests: list[Path]) -> Iterator[list[Path]]:
    for _, group in itertools.groupby(sorted(tests, key=_runner), _runner):
        while batch := list(itertools.islice(group, BATCH_SIZE)):
            yield batch


def split_output(output: str, count: int, ending: str) -> list[Result]:
    """The results of a process that was given `count` tests. `ending` is the status of one that it left unfinished."""
    *finished, rest = re.split(r'PIGLIT: \{"subtest": \{.* : "(\w+)"\}\}', output)
    results = [Result(status, text) for text, status in zip(finished[::2], finished[1::2])]
    if len(results) < count:
        last = re.search(r'PIGLIT: \{"result": "(\w+)"', rest)
        results.append(Result(last[1] if last else ending, rest))
    return results


def run_batch(tests: list[Path], variables: dict[str, str]) -> Results:
    """A test may end the process, by a crash or an unmet requirement. A new one takes the rest."""
    results: list[Result] = []
    while left := tests[len(results):]:
        status, output = child.run([_runner(left[0]), *left, '-auto', '-fbo', '-report-subtests'], variables,
                                   BATCH_SECONDS)
        results += split_output(output, len(left), 'timeout' if status is None else 'crash')
    return dict(zip(tests, results))


def _run(tests: list[Path], variables: dict[str, str], name: str, jobs: int) -> Results:
    from tqdm.contrib.concurrent import thread_map

    results = thread_map(lambda batch: run_batch(batch, variables), list(batches(tests)), max_workers=jobs,
                         desc=name, unit='batch', leave=False, disable=None)
    return {test: result for batch in results for test, result in batch.items()}


def _counts(results: Results) -> str:
    counts = Counter(result.status for result in results.values())
    return ', '.join(f'{count} {status}' for status, count in counts.most_common())


def _compare(policy: str, before: Results, after: Results) -> int:
    changed = [test for test in after if after[test].status != before[test].status]
    blocks = sum(result.blocks_scheduled for result in after.values())
    print(f'{policy}: {_counts(after)}; {blocks} blocks scheduled; {len(changed)} results differ', flush=True)
    for test in changed:
        print(f'  {test}: {before[test].status} became {after[test].status}')
        print(*(f'    {line}' for line in child.last_words(after[test].output, _LINES_SHOWN)), sep='\n')
    if not blocks and not changed:
        raise UserError('no shader reached nir_schedule, so the comparison shows nothing')
    return len(changed)


def compare(tests: list[Path], flavour: build.Flavour, policies: list[str], jobs: int) -> list[int]:
    """Prints how each policy changes the results, and returns how many it changes."""
    variables = softpipe_environment(flavour)

    before = _run(tests, variables, 'unscheduled', jobs)
    print(f'unscheduled: {_counts(before)}', flush=True)
    if not any(result.status == 'pass' for result in before.values()):
        raise UserError('\n'.join(['no test passes even unscheduled; the first said:',
                                   *child.last_words(before[tests[0]].output, _LINES_SHOWN)]))

    # A test skips for want of a feature, which no schedule changes.
    tests = [test for test in tests if before[test].status != 'skip']
    return [_compare(policy, before, _run(tests, hooked(variables, policy), policy, jobs)) for policy in policies]
