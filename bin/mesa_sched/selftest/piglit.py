# SPDX-License-Identifier: MIT
"""piglit's shader tests, from Debian's package, executed on softpipe by piglit's own shader_runner."""
import itertools
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .. import build
from ..base import paths
from ..base.child import END_WITH_PARENT
from ..base.errors import UserError, say
from ..build import environment
from ..system import apt, packages

HOME = paths.CACHE / 'piglit'
SPEC = HOME / 'tests' / 'spec'
MEMBERS = ('*/piglit/tests/spec/*.shader_test', '*/piglit/bin/shader_runner*', '*/piglit/lib/libpiglitutil*')
# One process runs a batch, since starting Mesa costs more than most tests do.
BATCH_SIZE = 40
BATCH_SECONDS = 900


@dataclass(frozen=True)
class Result:
    status: str  # piglit's pass, fail, skip or warn, or else crash or timeout
    output: str

    @property
    def blocks_scheduled(self) -> int:
        return sum(map(int, re.findall(r'sched stats: pass=nir blocks=(\d+)', self.output)))

    @property
    def last_words(self) -> list[str]:
        return [line for line in self.output.splitlines() if line and not line.startswith('sched stats')][-6:]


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
    variables = environment.for_libraries(build.ensure(flavour))
    variables['LD_LIBRARY_PATH'] += f':{HOME / "lib"}:{dispatch.parent}'
    return {**variables, 'LD_PRELOAD': dispatch.name, 'LIBGL_ALWAYS_SOFTWARE': 'true', 'GALLIUM_DRIVER': 'softpipe',
            'MESA_SHADER_CACHE_DISABLE': 'true', 'MESA_SCHED_DEBUG': 'stats', 'MESA_SCHED_SOFTPIPE': 'false',
            'PIGLIT_PLATFORM': 'surfaceless_egl', 'PIGLIT_SOURCE_DIR': str(HOME)}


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


def run_batch(tests: list[Path], variables: dict[str, str]) -> dict[Path, Result]:
    """A test may end the process, by a crash or an unmet requirement. A new one takes the rest."""
    results: list[Result] = []
    while left := tests[len(results):]:
        command = [*END_WITH_PARENT, *map(str, [_runner(left[0]), *left]), '-auto', '-fbo', '-report-subtests']
        try:
            output, ending = subprocess.run(command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                            timeout=BATCH_SECONDS).stdout, 'crash'
        except subprocess.TimeoutExpired as expired:
            output, ending = expired.stdout or b'', 'timeout'
        results += split_output(output.decode(errors='replace'), len(left), ending)
    return dict(zip(tests, results))
