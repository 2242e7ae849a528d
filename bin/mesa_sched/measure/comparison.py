# SPDX-License-Identifier: MIT
"""Compares two logs. The result is plain data: `--json` prints it as it is, so the fields are an interface."""

import os
import re
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Iterable, Optional, Sequence

from ..errors import UserError
from . import log, pairing, scoring
from .log import Log, ShaderKey, Statistics

JSON_VERSION = 1
# Helped and hurt mean a change in cost of more than this.
SIGNIFICANT_PERCENT = 2


@dataclass
class Shader:
    path: str
    stage: str
    variant: int
    before: Optional[Statistics]
    after: Optional[Statistics]
    cost_before: Optional[int] = None
    cost_after: Optional[int] = None
    verdict: str = ''  # helped, hurt, same, lost, gained, widened, narrowed or unscored

    def name(self) -> str:
        return f'{self.path} {self.stage.removeprefix("MESA_SHADER_")}' + (f' #{self.variant}' if self.variant else '')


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
class Application:
    name: str
    shaders: int
    cost: Total
    helped: int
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
class Comparison:
    target: str
    family: str
    root: str  # the directory that the paths are relative to
    notes: list[str]
    failures: list[str]
    counts: dict[str, int]
    cost: Total
    totals: list[Total]
    widths: list[Width]
    applications: list[Application]
    before: Side
    after: Side
    shaders: list[Shader]

    def with_verdict(self, verdict: str) -> list[Shader]:
        return [shader for shader in self.shaders if shader.verdict == verdict]


def ratio(before: Optional[float], after: Optional[float]) -> Optional[float]:
    if before is None or after is None:
        return None
    return after / before if before else None if after else 1.0


def _total(measure: scoring.Measure, shaders: Iterable[Shader]) -> Total:
    pairs = [(shader.before, shader.after) for shader in shaders if shader.before and shader.after
             and measure.applies_to(shader.before) and measure.applies_to(shader.after)]

    def value(side: Sequence[Statistics]) -> float:
        total = sum(map(measure.of, side))
        return total / max(1, sum(one.get(measure.divisor, 0) for one in side)) if measure.divisor else total

    values = [(value([old]), value([new])) for old, new in pairs]
    ratios = [new / old for old, new in values if old > 0 and new > 0]
    fell, rose = sum(new < old for old, new in values), sum(new > old for old, new in values)
    better, worse = (rose, fell) if measure.higher_is_better else (fell, rose)
    before, after = value([old for old, _ in pairs]), value([new for _, new in pairs])
    return Total(measure.name, before, after, ratio(before, after),
                 statistics.geometric_mean(ratios) if ratios else None,
                 better, worse, measure.higher_is_better, measure.guarded)


def _simd_width(stage: str) -> int:
    match = re.search(r'SIMD(\d+)$', stage)
    return int(match[1]) if match else 0


def _why_missing(key: ShaderKey, before: Log, after: Log) -> str:
    width = _simd_width(key.stage)

    def at(other: int) -> ShaderKey:
        return key._replace(stage=key.stage.replace(f'SIMD{width}', f'SIMD{other}'))

    # Intel keeps one width of a compute shader, so the narrow program goes when a wider one fits.
    if any(at(width * times) in after.shaders and at(width * times) not in before.shaders for times in (2, 4)):
        return 'widened'
    # It also discards a fragment shader's SIMD32 program unless that beats the SIMD16 one.
    return 'narrowed' if key.stage == 'FS SIMD32' and at(16) in after.shaders else 'lost'


def _judge(family: scoring.Family, key: ShaderKey, before: Log, after: Log) -> Shader:
    old, new = before.shaders.get(key), after.shaders.get(key)
    shader = Shader(*key, old, new)
    if old is None:
        shader.verdict = 'gained'
    elif new is None:
        shader.verdict = _why_missing(key, before, after)
    elif family.only_stage not in (None, key.stage):
        shader.verdict = 'unscored'
    else:
        for one, values in ((before, old), (after, new)):
            if not family.cost.applies_to(values):
                raise UserError(f'{one.name}: the line for {shader.name()} lacks {family.cost.name}; is it cut off?')
        shader.cost_before, shader.cost_after = family.cost.of(old), family.cost.of(new)
        change, margin = 100 * (shader.cost_after - shader.cost_before), SIGNIFICANT_PERCENT * shader.cost_before
        occupancy = new.get(family.occupancy, 0) - old.get(family.occupancy, 0) if family.occupancy else 0
        shader.verdict = ('hurt' if change > margin and occupancy <= 0 else
                          'helped' if change < -margin and occupancy >= 0 else 'same')
    return shader


def _totals(family: scoring.Family, scored: Sequence[Shader], notes: list[str]) -> list[Total]:
    totals, one_sided = [], []
    for measure in family.others:
        known = [(measure.applies_to(shader.before or {}), measure.applies_to(shader.after or {})) for shader in scored]
        if any(map(all, known)):
            totals.append(_total(measure, scored))
        if any(old != new for old, new in known):
            one_sided.append(measure.name)
    if one_sided:
        notes.append(f'Left out where only one side has them: {", ".join(one_sided)}.')
    if family is scoring.MALI and (spills := _total(scoring.SPILLS, scored).after):
        notes.append(f'Vertex spills + fills after: {spills}. Stock Mesa always prints zero.')
    if family is scoring.INTEL:
        # The vec4 back end has a scheduler of its own.
        scalar = [shader for shader in scored if _simd_width(shader.stage)]
        totals.append(_total(scoring.SPILLS._replace(name='SIMD spills + fills', guarded=False), scalar))
    return totals


def _widths(shaders: Sequence[Shader]) -> list[Width]:
    by_width = defaultdict(list)
    for shader in shaders:
        by_width[_simd_width(shader.stage)].append(shader)
    return [Width(width, sum(shader.before is not None for shader in group),
                  sum(shader.after is not None for shader in group),
                  sum(shader.verdict == 'gained' for shader in group),
                  sum(shader.verdict in ('lost', 'narrowed') for shader in group))
            for width, group in sorted(by_width.items()) if width]


def _applications(family: scoring.Family, scored: Sequence[Shader]) -> list[Application]:
    groups = defaultdict(list)
    for shader in scored:
        top, slash, _ = shader.path.lstrip('/').partition('/')
        groups[top if slash else '.'].append(shader)
    return [Application(name, len(group), _total(family.cost, group),
                        sum(shader.verdict == 'helped' for shader in group),
                        sum(shader.verdict == 'hurt' for shader in group))
            for name, group in sorted(groups.items())]


def _side(one: Log) -> Side:
    sums: dict[str, Counter[str]] = defaultdict(Counter)
    policies: dict[str, Counter[str]] = defaultdict(Counter)
    for call in one.calls:
        sums[call.name].update({**call.counts, 'calls': 1})
        policies[call.name].update(call.policies)
    passes = [Pass(name, total['calls'], total['blocks'], total['optimal'], total['cost'], total['bound'],
                   dict(policies[name].most_common())) for name, total in sums.items()]
    return Side(one.name, one.header, one.cpu_seconds, one.peak_kb,
                [problem._asdict() for problem in one.problems], passes)


def _failures(counts: Counter[str], before: Log, after: Log, totals: Sequence[Total],
              threshold: Optional[float]) -> list[str]:
    failures = [f'{counts["lost"]} lost'] if counts['lost'] else []

    # A file that both sides crash on is not a regression, but one that neither could read is a mistake.
    known = {(problem.path, problem.kind) for problem in before.problems if problem.kind != log.REFUSED}
    faults = Counter(problem.kind for problem in after.problems
                     if problem.kind in log.FAULTS and (problem.path, problem.kind) not in known)
    failures += [f'{count} {kind}' for kind, count in faults.items()]

    if not before.shaders and not after.shaders:
        failures.append('neither side compiled a shader')
    for total in totals:
        worse_by = total.before - total.after if total.higher_is_better else total.after - total.before
        if threshold is not None and 100 * worse_by > threshold * total.before:
            failures.append(f'{total.name} is more than {threshold:g}% worse')
    return failures


def _family(before: Log, after: Log) -> scoring.Family:
    old, new = scoring.family_of(before.shaders.values()), scoring.family_of(after.shaders.values())
    if old and new and old is not new:
        raise UserError(f'{before.name} and {after.name} are from different drivers ({old.name} and {new.name})')
    return old or new or scoring.OTHER


def compare(before: Log, after: Log, threshold: Optional[float] = None) -> Comparison:
    family = _family(before, after)
    notes = []
    if shard := after.header.get('shard'):
        notes.append(f'Shard {shard} only.')
    if len({one.header['mesa'] for one in (before, after) if 'mesa' in one.header}) > 1:
        notes.append(f'The sides use different releases of Mesa: {before.header["mesa"]} and {after.header["mesa"]}.')
    if 'debug' in (before.header.get('build'), after.header.get('build')):
        notes.append('Times and memory are those of a debug build.')

    old_prefix, new_prefix = pairing.find_prefixes(before.paths(), after.paths())
    if old_prefix != new_prefix:
        notes.append(f'Paths under {old_prefix or "./"} are matched with those under {new_prefix or "./"}.')
        before = pairing.move(before, old_prefix, new_prefix)
    root = ''.join(os.path.commonprefix(sorted(before.paths() | after.paths())).rpartition('/')[:2])
    before, after = pairing.move(before, root, ''), pairing.move(after, root, '')

    shaders = [_judge(family, key, before, after) for key in sorted(before.shaders.keys() | after.shaders.keys())]
    scored = [shader for shader in shaders if shader.cost_before is not None]
    counts = Counter(shader.verdict for shader in shaders)
    cost, totals = _total(family.cost, scored), _totals(family, scored, notes)

    return Comparison(
        target=after.header.get('target') or before.header.get('target') or family.name,
        family=family.name,
        root=root,
        notes=notes,
        failures=_failures(counts, before, after, [cost, *(total for total in totals if total.guarded)], threshold),
        counts={'compared': len(scored), **{name: counts[name] for name in ('helped', 'hurt', 'lost', 'gained')}},
        cost=cost,
        totals=totals,
        widths=_widths(shaders),
        applications=_applications(family, scored),
        before=_side(before),
        after=_side(after),
        shaders=shaders)
