# SPDX-License-Identifier: MIT
"""Holds our patterns against stock's: the stored ones first, and then those of a stock build."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from ..base.errors import UserError, say
from ..measure import drivers, log, session
from . import evidence, survey


@dataclass
class Inquiry:
    target: str
    version: str
    driver: Callable[[str], session.Driver]  # of a variant
    files: list[Path]
    settings: session.Settings

    def _take(self, variant: str, files: list[Path], policy: str = '') -> survey.Survey:
        driver = self.driver(variant)
        if policy:
            driver = replace(driver, environment={**driver.environment, drivers.SWITCHES['policy']: policy})
        say(f'compiling {len(files)} files for {self.target} with {variant}' + f', policy {policy}' * bool(policy))
        return survey.take(driver, files, self.settings)

    def _take_all(self, variant: str) -> survey.Survey:
        found = self._take(variant, self.files)
        if not found.programs and not found.faults:
            raise UserError(f'these files give no code on {self.target}; `mesa-sched run` says why')
        return found

    def _sound_patterns(self, of_stock: survey.Survey, known: set[str]) -> set[str]:
        """What goes away with our fixes of Mesa may be the very fault, and must not become evidence."""
        doubted = of_stock.first.keys() - known
        files = sorted(set().union(*(of_stock.files_with[pattern] for pattern in doubted)))
        return doubted & self._take('ours', files, 'stock').first.keys() if files else set()

    def record(self, path: Path) -> int:
        stored = evidence.read_census(path) if path.exists() else defaultdict(set)
        patterns = self._sound_patterns(self._take_all('stock'), stored[self.version, self.target])
        say(f'added {evidence.record(path, self.version, self.target, patterns)} patterns of stock {self.version} '
            f'to {path}')
        return 0

    def judge(self, path: Path, stored_only: bool) -> int:
        stored = evidence.read_census(path)
        counted = evidence.releases_for(stored, self.version, self.target)
        stock = set[str]().union(*(stored[release, self.target] for release in counted))
        ours = self._take_all('ours')
        for release in (release for release in counted if release != self.version):
            say(f'counting the stored patterns {f"of stock {release}" if release else "that name no release"}')
        excuses = evidence.read_excuses()

        def new_patterns() -> dict[str, evidence.Excuse | None]:
            return {pattern: evidence.excuse_for(pattern, self.target, stock, excuses)
                    for pattern in sorted(ours.first.keys() - stock)}

        new, shared_faults = new_patterns(), set[Path]()
        # If stock has a pattern at all, it most likely has it in the same files.
        suspects = set(ours.faults).union(*(ours.files_with[pattern] for pattern in new if not new[pattern]))
        for asked in () if stored_only or not suspects else (suspects, set(self.files) - suspects):
            if asked:
                for pattern in (pattern for pattern in new if not new[pattern]):
                    say(f'looking in stock for "{pattern}", of {ours.first[pattern]}')
                theirs = self._take('stock', sorted(asked))
                stock.update(self._sound_patterns(theirs, stock))
                shared_faults.update(theirs.faults)
            if all((new := new_patterns()).values()):
                break

        for pattern, excuse in sorted(new.items(), key=lambda item: item[1] is None):
            print(f'{f"excused ({excuse.name})" if excuse else "NOT EXCUSED"}: {pattern}\n   {ours.first[pattern]}')
        for file, fault in ours.faults.items():
            print(f'no code{", nor from stock" * (file in shared_faults)}: {log.printable(file)}: {fault}')
        unexcused = sum(excuse is None for excuse in new.values())
        print(f'{self.target}: {len(ours.first)} patterns in {ours.programs} distinct programs; '
              f'{len(ours.first) - len(new)} are in stock, {len(new) - unexcused} excused, {unexcused} not excused')
        return int(bool(unexcused or ours.faults.keys() - shared_faults))
