# SPDX-License-Identifier: MIT
"""Compiles files, and notes where each pattern of their final code first turns up."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..isa import listings
from ..measure import log, session
from . import gp, ir3, qpu

FINDERS = {'v3d': qpu.find, 'adreno': ir3.find, 'mali': gp.find}

# Dumps are large, and the drivers print them faster than they are read.
_FILES_AT_ONCE = 200
# For each pattern, to ask stock about.
_FILES_KEPT = 20


class Sighting(NamedTuple):
    file: Path
    program: str
    address: int  # in instructions

    def __str__(self) -> str:
        return f'{log.printable(self.file)}, {self.program}, instruction {self.address}'


@dataclasses.dataclass
class Survey:
    first: dict[str, Sighting] = dataclasses.field(default_factory=dict)
    files_with: defaultdict[str, set[Path]] = dataclasses.field(default_factory=lambda: defaultdict(set))
    programs: int = 0
    faults: dict[Path, str] = dataclasses.field(default_factory=dict)


def programs(family: str, output: Iterable[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The name and the lines of each program that a driver printed for one file."""
    for number, printed in enumerate(listings.split(family, output)):
        stage = re.search(r'MESA_SHADER_\w+|\b[A-Z]+(?= shader)', printed.heading)
        yield f'program {number} ({stage[0] if stage else "vertex"})', tuple(printed.code)


def take(driver: session.Driver, files: Sequence[Path], settings: session.Settings) -> Survey:
    from tqdm import tqdm

    family = driver.target.family
    driver = dataclasses.replace(driver, environment=listings.dumping(family, driver.environment))
    results = (result for start in range(0, len(files), _FILES_AT_ONCE)
               for result in session.compile_files(driver, files[start:start + _FILES_AT_ONCE], settings))
    survey = Survey()
    read = set()
    for result in tqdm(results, total=len(files), unit='file', leave=False, disable=None):
        if faults := [message for message in result.messages if message.startswith(log.FAULTS)]:
            survey.faults[result.path] = faults[0]
            continue
        for name, lines in programs(family, result.driver_output):
            if hash(lines) in read:
                continue
            read.add(hash(lines))
            addresses = dict(FINDERS[family](lines, driver.target.name))
            survey.programs += 1
            for pattern, address in addresses.items():
                if len(survey.files_with[pattern]) < _FILES_KEPT:
                    survey.files_with[pattern].add(result.path)
                    survey.first.setdefault(pattern, Sighting(result.path, name, address))
    return survey
