# SPDX-License-Identifier: MIT
"""Decides which logs, and which paths in them, are to be compared with which."""

import itertools
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Callable, Collection, Optional, Sequence

from ..base.errors import UserError
from ..base.paths import write_atomically
from ..base.targets import Target
from ..inputs.corpus import Shard
from ..inputs.workload import HEADER_FIELDS, Workload
from . import log
from .log import Log
from .shader_table import ShaderKey

_MOST_VOTERS = 2000


def label(target: str, vulkan: bool) -> str:
    """OpenGL's and Vulkan's drivers for one GPU are two targets to a report."""
    return target + '-vulkan' * vulkan


def keep(directory: Path, variant: str, name: str, lines: Sequence[str]) -> None:
    side = 'ours' if variant == 'ours' else 'stock'
    write_atomically(directory / side / f'{name}.log', '\n'.join([*lines, '']).encode())


def read_by_target(paths: Sequence[Path], allow_partial: bool = False) -> dict[str, list[Log]]:
    """Reads logs and directories of them. shader-db's logs name no target, and go under ''."""
    logs = defaultdict(list)
    for path in paths:
        files = sorted(path.glob('*.log')) if path.is_dir() else [path]
        if not files:
            raise UserError(f'{path}: no .log files in this directory')
        for file in files:
            one = log.read(file, allow_partial)
            logs[label(one.header.get('target', ''), log.is_vulkan(one.header))].append(one)
    return dict(logs)


def _require_every_shard(logs: Sequence[Log]) -> None:
    try:
        shards = {Shard.parse(one.header['shard']) for one in logs if 'shard' in one.header}
    except ValueError as error:
        raise UserError(f'{logs[0].name}: {error}') from error
    totals = {shard.total for shard in shards}
    if len(totals) > 1:
        raise UserError(f'the logs beside {logs[0].name} split the corpus in different ways')
    for total in totals:
        if len(shards) < total:
            missing = next(number for number in range(1, total + 1) if (number, total) not in shards)
            raise UserError(f'shard {missing}/{total} is missing beside {logs[0].name}; '
                            'add its log, or pass --allow-partial')


def _require_one_run(logs: Sequence[Log]) -> None:
    """Shards of different builds or policies would add up to a result that nothing gave."""
    first = logs[0]
    for other in logs[1:]:
        for field in sorted({*first.header, *other.header} - {'shard', 'timed'}):
            if first.header.get(field) != other.header.get(field):
                values = (one.header.get(field, 'not given') for one in (first, other))
                raise UserError(f'{first.name} and {other.name} are not shards of one run: '
                                f'their {field} is {" and ".join(values)}')


def merge(logs: Sequence[Log]) -> Log:
    """It takes the shaders away from the logs."""
    if len(logs) == 1:
        return logs[0]

    _require_one_run(logs)
    merged = Log(f'{logs[0].name} and {len(logs) - 1} more', dict(logs[0].header))
    merged.header.pop('shard', None)
    owners: dict[str, str] = {}
    for one in logs:
        for path in sorted(one.paths()):
            if path in owners:
                raise UserError(f'{path} is in both {owners[path]} and {one.name}, so they are not shards of one run')
            owners[path] = one.name
        merged.shaders |= one.shaders
        one.shaders.clear()
        merged.problems += one.problems
        merged.remarks += one.remarks
        merged.calls += one.calls
        merged.weights |= one.weights

    if all(one.cpu_seconds is not None for one in logs):
        merged.cpu_seconds = sum(one.cpu_seconds or 0 for one in logs)
    if all(one.peak_kb for one in logs):
        merged.peak_kb = max(one.peak_kb or 0 for one in logs)
    return merged


def pair(before: dict[str, list[Log]], after: dict[str, list[Log]], allow_partial: bool) -> list[tuple[Log, Log]]:
    any_vulkan = any(log.is_vulkan(logs[0].header) for logs in (*before.values(), *after.values()))
    if len(before) == len(after) == 1 and '' in (*before, *after) and not any_vulkan:
        groups = [(*before.values(), *after.values())]
    elif before.keys() == after.keys():
        groups = [(before[target], after[target]) for target in after]
    else:
        raise UserError('the two sides are for different targets: ' + ' against '.join(
            ', '.join(target or 'an unnamed one' for target in side) for side in (before, after)))

    pairs = []
    for old, new in groups:
        same_single_shard = len(old) == len(new) == 1 and old[0].header.get('shard') == new[0].header.get('shard')
        if not allow_partial and not same_single_shard:
            _require_every_shard(old)
            _require_every_shard(new)
        pairs.append((merge(old), merge(new)))
    return pairs


def _suffixes(path: str) -> list[str]:
    """Longest first."""
    parts = path.split('/')
    return ['/'.join(parts[i:]) for i in range(len(parts))]


def find_prefixes(before: Collection[str], after: Collection[str]) -> tuple[str, str]:
    """The two directories that hold the same corpus.

    A sample of the paths votes, each with the longest tail that it shares with exactly one path on the other side.
    """
    if not set(before).isdisjoint(after):
        return '', ''

    voters = sorted(after)[::min(len(before), len(after)) // _MOST_VOTERS + 1]
    tails = {suffix for path in voters for suffix in _suffixes(path)}
    owners = defaultdict(list)
    for path in before:
        if path.rpartition('/')[2] in tails:
            for suffix in tails.intersection(_suffixes(path)):
                owners[suffix].append(path)

    votes: Counter[tuple[str, str]] = Counter()
    for path in voters:
        suffix = next((suffix for suffix in _suffixes(path) if suffix in owners), '')
        if len(owners.get(suffix, ())) == 1:
            votes[owners[suffix][0].removesuffix(suffix), path.removesuffix(suffix)] += 1
    return votes.most_common(1)[0][0] if votes else ('', '')


def _map_paths(one: Log, new_path: Callable[[str], Optional[str]]) -> None:
    one.shaders = {ShaderKey(path, key.stage, key.variant): row for key, row in one.shaders.items()
                   if (path := new_path(key.path))}
    one.problems, one.remarks = ([item._replace(path=path) for item in items if (path := new_path(item.path))]
                                 for items in (one.problems, one.remarks))
    one.calls = [item._replace(path=path) for item in one.calls if (path := new_path(item.path))]
    one.weights = {path: weight for old, weight in one.weights.items() if (path := new_path(old))}


def move(one: Log, old: str, new: str) -> None:
    if old != new:
        _map_paths(one, lambda path: sys.intern(new + path.removeprefix(old)) if path.startswith(old) else path)


def restrict(baseline: Log, paths: Collection[str]) -> Log:
    """Cuts a saved log down to the part that is about these files."""
    wanted = set(paths)
    move(baseline, *find_prefixes(baseline.paths(), wanted))
    if missing := sorted(wanted - baseline.paths()):
        raise UserError(f'the baseline {baseline.name} lacks {len(missing)} of the files, such as {missing[0]}')
    if wanted != baseline.paths():
        _map_paths(baseline, lambda path: path if path in wanted else None)
        baseline.cpu_seconds = baseline.peak_kb = None
    return baseline


def read_baselines(path: Path, chosen: Sequence[Target], work: Workload) -> dict[str, Log]:
    """By target, the part of some saved logs that this workload would have given."""
    logs = read_by_target([path])
    labels = {target.name: label(target.name, work.vulkan) for target in chosen}
    if list(logs) == [''] and len(chosen) == 1:
        logs = {chosen[0].name: logs['']}
    if missing := [its for its in labels.values() if its not in logs]:
        raise UserError(f'{path} has no log for {", ".join(missing)}; choose targets with --target')
    baselines = {name: merge(logs[its]) for name, its in labels.items()}
    for baseline, field in itertools.product(baselines.values(), HEADER_FIELDS):
        if baseline.header.get(field) != work.header.get(field):
            raise UserError(f'the baseline {baseline.name} has {field}={baseline.header.get(field, "")}, '
                            f'and this run has {field}={work.header.get(field, "")}')
    return {name: restrict(baseline, list(map(log.printable, work.files))) for name, baseline in baselines.items()}
