# SPDX-License-Identifier: MIT
"""Compares two logs. `--json` prints the result field by field, so the fields are an interface."""

import itertools
import math
import os
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Optional, Sequence

from ..base.errors import UserError
from . import estimate, log, pairing, scoring
from .log import Log, Statistics
from .matching import Change, Figures, Matches, name_of, simd_width
from .shader_table import column

JSON_VERSION = 1
MOST_CAUSES = 1000
_ESTIMATE, _HIDDEN, _EXPOSED = (scoring.Measure(name, ()) for name in estimate.Time._fields)
_POLICY = re.compile(r'([^,:]+):(\d+)')


@dataclass
class Total:
    name: str
    before: float
    after: float
    ratio: Optional[float]
    geomean: Optional[float]
    better: int
    worse: int
    higher_is_better: bool
    guarded: bool


@dataclass
class Estimate:
    total: Total
    hidden: Total
    exposed: Total
    helped: int
    hurt: int
    worst: Optional[Change]


@dataclass
class Application:
    name: str
    shaders: int
    estimate: Estimate
    cost: Total
    helped: int  # in cost
    hurt: int


@dataclass
class Width:
    simd: int
    before: int
    after: int
    gained: int
    lost: int


@dataclass
class Pass:
    name: str
    calls: int
    blocks: int
    optimal: int
    cost: int
    bound: int
    policies: Statistics


@dataclass
class Side:
    name: str
    header: dict[str, str]
    cpu_seconds: Optional[float]
    peak_kb: Optional[int]
    problems: list[dict[str, str]]
    passes: list[Pass]


@dataclass
class Cause:
    """A total that is over the threshold, and the shaders that are worse in it, the largest change first."""
    name: str
    shaders: list[Change]


@dataclass
class Comparison:
    target: str
    family: str
    root: str  # the directory that the paths are relative to
    notes: list[str]
    failures: list[str]
    estimate: Estimate
    counts: dict[str, int]  # helped and hurt are in cost
    cost: Total
    totals: list[Total]
    widths: list[Width]
    applications: list[Application]
    before: Side
    after: Side
    worst: Optional[Change]  # in cost
    starved: list[Change]  # in occupancy
    newly_spilling: list[Change]  # in spills
    causes: list[Cause]
    shaders: Matches


def ratio(before: Optional[float], after: Optional[float]) -> Optional[float]:
    if before is None or after is None:
        return None
    return after / before if before else None if after else 1.0


def _total(measure: scoring.Measure, figures: Figures) -> Total:
    fell, rose, positive, logarithms = 0, 0, 0, []
    for (old, new), shaders in Counter(zip(figures.before, figures.after)).items():
        fell += shaders * (new < old)
        rose += shaders * (new > old)
        if old > 0 and new > 0:
            positive += shaders
            logarithms.append(shaders * math.log2(new / old))
    better, worse = (rose, fell) if measure.higher_is_better else (fell, rose)
    before, after = figures.totals()
    return Total(measure.name, before, after, ratio(before, after),
                 2 ** (math.fsum(logarithms) / positive) if positive else None,
                 better, worse, measure.higher_is_better, measure.guarded)


def _estimate(matches: Matches, places: Sequence[int]) -> Estimate:
    verdicts = Counter([matches.verdicts[place] for place in places])
    return Estimate(_total(_ESTIMATE, matches.estimate.part(places)), _total(_HIDDEN, matches.hidden.part(places)),
                    _total(_EXPOSED, matches.exposed.part(places)), verdicts['helped'], verdicts['hurt'],
                    matches.worst(matches.estimate, places))


def _estimate_notes(matches: Matches) -> list[str]:
    notes = ['The total estimate weighs each shader by how often it was used.'] * bool(matches.weights)
    if matches.without_figures:
        notes.append(f'For {matches.without_figures:,} shaders a log lacks what `run --figures` adds, so the estimate '
                     "counts loops once and guesses at waits.")
    if keys := matches.trips_on_one_side:
        notes.append(f"In {len(keys):,} shaders, such as {name_of(keys[0])}, one side alone shows a loop's trips, so "
                     'the estimate counts their loops once.')
    return notes


def _totals(family: scoring.Family, matches: Matches, notes: list[str]) -> list[Total]:
    totals, one_sided = [], []
    for measure in family.others:
        figures = matches.figures(measure)
        if figures.places:
            totals.append(_total(measure, figures))
        if figures.one_sided and not measure.at_equal_occupancy:
            one_sided.append(measure.name)
    if one_sided:
        notes.append(f'Left out where only one side has them: {", ".join(one_sided)}.')
    if family is scoring.MALI and (spills := matches.figures(scoring.SPILLS).totals()[1]):
        notes.append(f'Vertex spills + fills after: {spills}. Stock Mesa always prints zero.')
    if family is scoring.INTEL:
        # The vec4 back end has a scheduler of its own.
        figures = matches.figures(scoring.SPILLS)
        scalar = [index for index, place in enumerate(figures.places) if simd_width(matches.scored[place].stage)]
        totals.append(_total(scoring.SPILLS._replace(name='SIMD spills + fills', guarded=False), figures.part(scalar)))
    return totals


def _widths(matches: Matches) -> list[Width]:
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for stage, count in Counter([key.stage for key in matches.scored]).items():
        counts[simd_width(stage)]['same'] += count
    for key, verdict in matches.unscored.items():
        counts[simd_width(key.stage)][verdict] += 1
    return [Width(width, count.total() - count['gained'],
                  count.total() - count['lost'] - count['narrowed'] - count['widened'],
                  count['gained'], count['lost'] + count['narrowed'])
            for width, count in sorted(counts.items()) if width]


def _width_notes(counts: Counter[str]) -> list[str]:
    """The table of widths shows programs going that the count of lost shaders leaves out."""
    reasons = {'narrowed': 'Mesa dropped a SIMD32 program that did not beat the SIMD16 one, which remains',
               'widened': 'a program gave way to a wider one'}
    return [f'{counts[verdict]} {verdict}, and not counted as lost shaders: {reason}.'
            for verdict, reason in reasons.items() if counts[verdict]]


def _applications(family: scoring.Family, matches: Matches, root: str) -> list[Application]:
    groups = defaultdict(list)
    for place, key in enumerate(matches.scored):
        top, slash, _ = key.path.removeprefix(root).lstrip('/').partition('/')
        groups[top if slash else '.'].append(place)
    applications = []
    for name, places in sorted(groups.items()):
        verdicts = Counter([matches.verdicts_by_cost[place] for place in places])
        applications.append(Application(name, len(places), _estimate(matches, places),
                                        _total(family.cost, matches.cost.part(places)),
                                        verdicts['helped'], verdicts['hurt']))
    return applications


def _newly_spilling(family: scoring.Family, matches: Matches) -> list[Change]:
    if family is scoring.MALI:
        return []
    spills = matches.figures(family.spills)
    return sorted((matches.change(spills, index) for index, (old, new) in enumerate(zip(spills.before, spills.after))
                   if new and not old), key=lambda change: -change.after)


def _side(one: Log, root: str) -> Side:
    passes: dict[str, Pass] = {}
    for call in one.calls:
        fields = call.fields()
        name = fields.get('pass', '?')
        total = passes.get(name) or passes.setdefault(name, Pass(name, 0, 0, 0, 0, 0, {}))
        total.calls += 1
        for count in ('blocks', 'optimal', 'cost', 'bound'):
            if (value := fields.get(count, '')).isdecimal():
                setattr(total, count, getattr(total, count) + int(value))
        for policy, wins in _POLICY.findall(fields.get('policy', '')):
            total.policies[policy] = total.policies.get(policy, 0) + int(wins)
    for total in passes.values():
        total.policies = dict(Counter(total.policies).most_common())
    return Side(one.name, one.header, one.cpu_seconds, one.peak_kb,
                [problem._replace(path=problem.path.removeprefix(root))._asdict() for problem in one.problems],
                list(passes.values()))


def _causes(family: scoring.Family, matches: Matches, threshold: float) -> list[Cause]:
    guarded = ((measure, matches.unrolled_alike(matches.figures(measure)))
               for measure in family.others if measure.guarded)
    causes = []
    for measure, figures in itertools.chain([(_ESTIMATE, matches.estimate)], guarded):
        sign, (before, after) = -1 if measure.higher_is_better else 1, figures.totals()
        if 100 * sign * (after - before) > threshold * before:
            losses = [sign * weight * (new - old) for old, new, weight in
                      zip(figures.before, figures.after, figures.weights or itertools.repeat(1))]
            worse = sorted((index for index, loss in enumerate(losses) if loss > 0), key=lambda index: -losses[index])
            causes.append(Cause(measure.name, [matches.change(figures, index) for index in worse[:MOST_CAUSES]]))
    return causes


def _failures(counts: Counter[str], before: Log, after: Log) -> list[str]:
    failures = [f'{counts["lost"]} lost'] if counts['lost'] else []

    # A file that both sides crash on is not a regression, but one that neither could read is a mistake.
    # A failed proof always counts.
    known = {(problem.path, problem.kind) for problem in before.problems
             if problem.kind not in (log.REFUSED, log.FELL_BACK)}
    faults = Counter(problem.kind for problem in after.problems
                     if problem.kind in log.FAULTS and (problem.path, problem.kind) not in known)
    failures += [f'{count} {kind}' for kind, count in faults.items()]

    if not before.shaders and not after.shaders:
        failures.append('neither side compiled a shader')
    return failures


def _throughput_notes(matches: Matches, before: Log, after: Log) -> list[str]:
    """Intel's widths come and go, so compare each shader's best: its width over its cycles."""
    if not any(simd_width(key.stage) for key in matches.scored):
        return []
    best: dict[tuple[str, str, int], list[float]] = defaultdict(lambda: [0, 0])
    for side, one in enumerate((before, after)):
        for key, cycles in zip(one.shaders, column(one.shaders.values(), 'cycles')):
            if cycles and (width := simd_width(key.stage)):
                sides = best[matches.relative(key).path, key.stage.split()[0], key.variant]
                sides[side] = max(sides[side], width / cycles)
    slower = sorted((new / old, *key) for key, (old, new) in best.items() if 0 < new < 0.95 * old)
    return [f'The best width has over 5% less throughput in {len(slower)} shaders; the lowest is {path} {stage}, '
            f'at {ratio:.2f}.' for ratio, path, stage, _ in slower[:1]]


def _family(before: Log, after: Log) -> scoring.Family:
    old, new = scoring.family_of([before.statistic_names()]), scoring.family_of([after.statistic_names()])
    if old and new and old is not new:
        raise UserError(f'{before.name} and {after.name} are from different drivers ({old.name} and {new.name})')
    return old or new or scoring.OTHER


def _align_paths(before: Log, after: Log, notes: list[str]) -> str:
    """Returns the directory that holds them all."""
    old_paths, new_paths = before.paths(), after.paths()
    old_prefix, new_prefix = pairing.find_prefixes(old_paths, new_paths)
    if old_prefix != new_prefix:
        notes.append(f'Paths under {old_prefix or "./"} are matched with those under {new_prefix or "./"}.')
        old_paths.clear()
        pairing.move(before, old_prefix, new_prefix)
        old_paths = before.paths()
    return ''.join(os.path.commonprefix(list(old_paths | new_paths)).rpartition('/')[:2])


def compare(before: Log, after: Log, threshold: Optional[float] = None) -> Comparison:
    """If the paths in the logs differ, those of `before` are changed to match."""
    family = _family(before, after)
    notes = after.remarks_in_brief()
    if shard := after.header.get('shard'):
        notes.append(f'Shard {shard} only.')
    if len({one.header['mesa'] for one in (before, after) if 'mesa' in one.header}) > 1:
        notes.append(f'The sides use different releases of Mesa: {before.header["mesa"]} and {after.header["mesa"]}.')
    if after.header.get('api') == 'vulkan':
        notes.append('These are Vulkan pipelines.')
    if 'debug' in (before.header.get('build'), after.header.get('build')):
        notes.append('Times and memory are those of a debug build.')

    root = _align_paths(before, after, notes)
    matches = Matches(family, before, after, root)
    notes += _throughput_notes(matches, before, after)
    counts = Counter(matches.verdicts_by_cost) + Counter(matches.unscored.values())
    notes += _width_notes(counts)
    notes += _estimate_notes(matches)
    totals = _totals(family, matches, notes)
    causes = [] if threshold is None else _causes(family, matches, threshold)
    starved, newly_spilling = matches.starved(), _newly_spilling(family, matches)

    return Comparison(
        target=after.header.get('target') or before.header.get('target') or family.name,
        family=family.name,
        root=root,
        notes=notes,
        failures=[*_failures(counts, before, after),
                  *(f'{cause.name} is more than {threshold:g}% worse' for cause in causes)],
        estimate=_estimate(matches, range(len(matches.scored))),
        counts={'compared': len(matches.scored),
                **{name: counts[name] for name in ('helped', 'hurt', 'lost', 'gained', 'narrowed', 'widened')},
                'starved': len(starved), 'newly_spilling': len(newly_spilling)},
        cost=_total(family.cost, matches.cost),
        totals=totals,
        widths=_widths(matches),
        applications=_applications(family, matches, root),
        before=_side(before, root),
        after=_side(after, root),
        worst=matches.worst(matches.cost, (place for place, gain in enumerate(matches.gains) if gain <= 0)),
        starved=starved,
        newly_spilling=newly_spilling,
        causes=causes,
        shaders=matches)
