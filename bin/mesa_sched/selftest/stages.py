# SPDX-License-Identifier: MIT
"""The stages of `mesa-sched test`. Each returns the names of what passed, failed and was skipped."""
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.etree import ElementTree

from .. import build
from ..base import child, paths, releases
from ..base.errors import UserError
from ..build import clangd
from ..system import packages
from .expectations import check as check_expectations, has_table

SUITE = 'mesa:sched'
# Mesa's own tests of the code that we touch or build on.
MESA_TESTS = ('nir_tests', 'qpu_disasm', 'ir3_disasm', 'ir3_delay_test', 'sched_mesa_dag')
VULKAN_TESTS = ('bin/tests/test_vulkan.py', 'bin/tests/test_vulkan_loops.py', 'bin/tests/test_vulkan_no_code.py')
NARROWING_TESTS = 'bin/tests/test_narrowing.py'
ARM_TESTS = ('bin/tests/test_arm.py', 'bin/tests/test_programs.py')


@dataclass
class Tally:
    passed: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def add_junit(self, report: Path, runner: str, status: int) -> 'Tally':
        for case in ElementTree.parse(report).iter('testcase') if report.exists() else ():
            tags = {child.tag for child in case}
            skipped = 'skipped' in tags or case.get('status') == 'notrun'
            outcome = self.failed if tags & {'failure', 'error'} else self.skipped if skipped else self.passed
            outcome.append(f'{case.get("classname")}.{case.get("name")}')
        if status and not self.failed:
            self.failed.append(f'{runner} exited with {status}')
        return self

    def add_commands(self, commands: dict[str, list[str]], cwd: Path = paths.ROOT,
                     env: dict[str, str] | None = None) -> 'Tally':
        """Run the commands on all cores, showing the output of those that fail."""
        def run(command: list[str]) -> 'subprocess.CompletedProcess[str]':
            return child.complete(command, cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                  text=True)

        with ThreadPoolExecutor(build.jobs()) as pool:
            for name, result in zip(commands, pool.map(run, commands.values())):
                (self.failed if result.returncode else self.passed).append(name)
                if result.returncode:
                    print(f'{name}:\n{result.stdout}', flush=True)
        return self


def run_meson_tests(tree: Path, build_dir: Path, wanted: Callable[[str, list[str]], bool]) -> Tally:
    """Those wanted by name and suites. `meson test --suite` would first build all of Mesa's tests."""
    build.ninja(tree, build_dir, ['build.ninja'])
    tests = [test for test in json.loads((build_dir / 'meson-info/intro-tests.json').read_text())
             if wanted(test['name'], test['suite'])]
    if not tests:
        return Tally()
    build.ninja(tree, build_dir, [os.path.relpath(test['cmd'][0], build_dir) for test in tests])
    report = build_dir / 'meson-logs/testlog.junit.xml'
    report.unlink(missing_ok=True)
    status = child.complete([packages.meson(), 'test', '-C', build_dir, '--no-rebuild', '--print-errorlogs',
                             '--timeout-multiplier=10', *(test['name'] for test in tests)]).returncode
    return Tally().add_junit(report, 'meson test', status)


def _meson_tests(flavour: build.Flavour, wanted: Callable[[str, list[str]], bool]) -> Tally:
    # No driver is built: a test needs only the libraries that it links.
    build.check_settings(flavour)
    with paths.locked(flavour.tree):
        build.prepare_tree(flavour)
        return run_meson_tests(flavour.tree, flavour.build_dir, wanted)


def unit(flavour: build.Flavour, match: str) -> Tally:
    return _meson_tests(flavour, lambda name, suites: SUITE in suites and name not in MESA_TESTS and match in name)


def mesa(flavour: build.Flavour, match: str) -> Tally:
    return _meson_tests(flavour, lambda name, suites: name in MESA_TESTS and match in name)


def _pytest(flavour: build.Flavour, match: str, *selection: str) -> Tally:
    build.ensure(flavour)
    with tempfile.TemporaryDirectory() as directory:
        report = Path(directory, 'report.xml')
        status = child.complete([sys.executable, '-m', 'pytest', '-q', '--durations=5', f'--junitxml={report}',
                                 '-k', match, *selection], cwd=paths.ROOT,
                                env={**os.environ, 'MESA_SCHED_MESA': flavour.mesa}).returncode
        nothing_matched = status == 5 and match
        return Tally().add_junit(report, 'pytest', 0 if nothing_matched else status)


def command(flavour: build.Flavour, match: str) -> Tally:
    """bin/tests: the command itself, and whole drivers on every target."""
    packages.require_for_tests()
    return _pytest(flavour, match, *(f'--ignore={name}' for name in (*VULKAN_TESTS, NARROWING_TESTS, *ARM_TESTS)))


def expectations(flavour: build.Flavour, match: str) -> Tally:
    if not has_table(flavour):
        return Tally(skipped=['expectations'])
    tally = Tally()
    for target, as_expected in check_expectations(flavour, match).items():
        (tally.passed if as_expected else tally.failed).append(f'expectations of {target}')
    return tally


def narrowing(flavour: build.Flavour, match: str) -> Tally:
    packages.require('measure', 'reduce')
    return _pytest(flavour, match, NARROWING_TESTS)


def arm(flavour: build.Flavour, match: str) -> Tally:
    """The packages are of one release, whatever the other stages test."""
    packages.require('arm')
    return _pytest(build.Flavour(releases.NEWEST, desktop=True), match, *ARM_TESTS)


def vulkan(flavour: build.Flavour, match: str) -> Tally:
    return _pytest(replace(flavour, vulkan=True), match, *VULKAN_TESTS)


def _sources(tops: Iterable[str], suffixes: tuple[str, ...], match: str) -> list[str]:
    return [str(path.relative_to(paths.ROOT)) for top in tops for path in sorted((paths.ROOT / top).rglob('*'))
            if path.suffix in suffixes and match in str(path)]


def lint(flavour: build.Flavour, match: str) -> Tally:
    sources = _sources(('include', 'src'), ('.c', '.cpp', '.h'), '')
    commands = {
        'clang-format': ['clang-format', '--dry-run', '--Werror', *sources],
        'flake8': [sys.executable, '-m', 'flake8', 'bin', 'bin/mesa-sched'],
        'mypy': [sys.executable, '-m', 'mypy', 'bin/mesa-sched', 'bin/mesa_sched'],
    }
    return Tally().add_commands({name: command for name, command in commands.items() if match in name})


def tidy(flavour: build.Flavour, match: str) -> Tally:
    build.ensure(flavour)
    build.ensure_tool('mesa-sched-runner')
    with paths.locked(flavour.tree):
        build.prepare_tree(flavour)
        build.ninja(flavour.tree, flavour.build_dir, ['build.ninja'])
        built = clangd.write_database(flavour.tree, flavour.build_dir)
        sources = [name for name in _sources(('src',), ('.c', '.cpp'), match) if str(paths.ROOT / name) in built]
        if not sources and not match:
            raise UserError(f'{clangd.DATABASE} lists none of our files')
        return Tally().add_commands({f'clang-tidy {name}': ['clang-tidy', '--quiet', '-p', '.', name]
                                     for name in sources})
