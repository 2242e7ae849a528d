# SPDX-License-Identifier: MIT
"""The checked-in results for shaders/, which make any change to a schedule's quality show in a commit."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Mapping, NamedTuple

from .. import build
from ..base import paths, targets
from ..base.errors import UserError
from ..build.environment import with_flag
from ..inputs import corpus
from ..measure import drivers, log, scoring, session
from ..report import tables, text_report

_TITLE = """\
# Each shader of shaders/ with our schedulers on Mesa {mesa}. docs/measuring.md defines the columns.
# In a row of (work), the cost is the engine's count of its work in that pass, over all the files.
# Written by `{command}`.
"""


class Result(NamedTuple):
    cost: str
    spills: str
    occupancy: str  # "-" where the driver prints none


Shaders = dict[tuple[str, str], Result]  # by file and stage


def refresh_command(mesa: str) -> str:
    return f'bin/mesa-sched expectations --refresh --mesa {mesa}'


def path_for(mesa: str) -> Path:
    return paths.ROOT / 'expectations' / f'{mesa}.txt'


def has_table(flavour: build.Flavour) -> bool:
    """A user's tree is held against the table of the release that it comes from."""
    return not flavour.is_release or flavour.mesa == flavour.release


def measure(target: str, flavour: build.Flavour) -> Shaders:
    driver = drivers.prepare(targets.lookup(target), flavour)
    driver = replace(driver, environment=with_flag(driver.environment, 'MESA_SCHED_DEBUG', 'stats'))
    # In one process, since each schedules the driver's own shaders again.
    result = session.collect(driver, corpus.find([paths.SHADERS]),
                             session.Settings(progress=False, forward_output=False))
    for problem in result.problems:
        if problem.kind in log.FAULTS:
            raise UserError(f'{target}: {": ".join(problem)}')

    family = scoring.family_of(result.shaders.values()) or scoring.OTHER
    shaders = {}
    for key, values in result.shaders.items():
        if family.only_stage in (None, key.stage):
            file = key.path.removeprefix(f'{log.printable(paths.SHADERS)}/').removesuffix(corpus.SUFFIX)
            stage = key.stage.removeprefix('MESA_SHADER_').replace(' ', '-') + f'#{key.variant}' * bool(key.variant)
            shaders[file, stage] = Result(str(family.cost.of(values)),
                                          str(family.spills.of(values)) if family.spills.applies_to(values) else '-',
                                          str(values.get(family.occupancy or '', '-')))
    work: Counter[str] = Counter()
    for call in result.calls:
        work[call.name] += call.counts['work']
    return shaders | {('(work)', name): Result(str(total), '-', '-') for name, total in work.items()}


def read(path: Path) -> dict[str, Shaders]:
    table: dict[str, Shaders] = {}
    for number, line in enumerate(path.read_text(encoding='utf-8-sig').splitlines() if path.exists() else [], 1):
        match line.split():
            case words if not words or words[0].startswith('#'):
                pass
            case [target, file, stage, cost, spills, occupancy]:
                table.setdefault(target, {})[file, stage] = Result(cost, spills, occupancy)
            case _:
                raise UserError(f'{path}:{number}: expected a target, a file, a stage and three figures')
    return table


def write(path: Path, mesa: str, table: Mapping[str, Shaders]) -> None:
    """The columns have fixed widths, so that a change to one row touches no other."""
    rows = [('# target', 'file', 'stage', *Result._fields),
            *((target, *key, *result) for target in targets.TESTED
              for key, result in sorted(table.get(target, {}).items()))]
    lines = ['{:8} {:30} {:14} {:>6} {:>6} {:>9}\n'.format(*row) for row in rows]
    paths.write_atomically(path, ''.join([_TITLE.format(mesa=mesa, command=refresh_command(mesa)), *lines]).encode())


def difference(target: str, expected: Shaders, found: Shaders) -> tables.Table:
    """A row for each shader that differs, with "expected -> found" under each figure that does."""
    absent = Result('none', 'none', 'none')
    rows = [[' '.join(key), *(old if old == new else f'{old} -> {new}'
                              for old, new in zip(expected.get(key, absent), found.get(key, absent)))]
            for key in sorted(expected.keys() | found.keys()) if expected.get(key) != found.get(key)]
    return tables.Table([f'{target}, expected -> found', *Result._fields], rows)


def check(flavour: build.Flavour, match: str = '') -> dict[str, bool]:
    """Prints the differences, and returns whether each target is as expected."""
    expected, outcomes = read(path_for(flavour.release)), {}
    for target in flavour.offered(name for name in targets.TESTED if match in name):
        table = difference(target, expected.get(target, {}), measure(target, flavour))
        outcomes[target] = not table.rows
        if table.rows:
            print(text_report.format_table(table), end='\n\n', flush=True)
    if not all(outcomes.values()):
        print(f'If the change is meant, run `{refresh_command(flavour.release)}` and commit the table with it.')
    return outcomes


def refresh(flavour: build.Flavour) -> Path:
    """A target that this build has no driver for keeps its rows."""
    path, offered = path_for(flavour.release), flavour.offered(targets.TESTED)
    kept = read(path) if len(offered) < len(targets.TESTED) else {}
    write(path, flavour.release, kept | {target: measure(target, flavour) for target in offered})
    return path
