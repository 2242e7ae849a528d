# SPDX-License-Identifier: MIT
"""Pairs stock's variants with ours and fills in the template. The page has no script and loads nothing."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..base import pages, targets
from ..inputs.limits import Limits
from ..inputs.stages import stage_of
from ..isa import listings
from ..measure import figures, log, scoring, session
from ..measure.worker import DRIVER_OUTPUT
from ..report import terms
from . import chart, findings, transcript
from .final import elk, gp, ir3, qpu
from .final.timeline import Timeline

_TEMPLATE = Path(__file__).parent / 'templates/page.html'
_PASS_TITLES = {
    'nir': 'NIR, before register allocation', 'qpu': 'QPU, after register allocation',
    'ir3': 'ir3, before register allocation', 'ir3-post': 'ir3, after register allocation',
    'gp': 'GP, before register allocation', 'elk': 'elk',
}
_FAMILIES = {family.name: family for family in (scoring.V3D, scoring.ADRENO, scoring.MALI, scoring.INTEL)}


class Side(NamedTuple):
    variants: list[transcript.Variant]
    problems: list[str]
    release: str  # of Mesa


def compile_side(driver: session.Driver, name: Path, limits: Limits) -> Side:
    family = driver.target.family
    # Any other output of the engine would land in the middle of Mesa's.
    variables = figures.dumping(family, driver.environment) | {'MESA_SCHED_DEBUG': 'explain'}
    with closing(session.Compiler(replace(driver, environment=variables), limits)) as compiler:
        events = compiler.compile(name).events
    problems = [f'{kind}: {text}' for kind, text in events if kind in log.PROBLEMS]
    problems += [f'{log.REJECTED}: {text}' for kind, text in events
                 if kind == DRIVER_OUTPUT and text.startswith('Failed to compile')]
    return Side(transcript.variants(family, events), problems, driver.header['mesa'])


def timeline_of(variant: transcript.Variant, target: targets.Target, release: str) -> Timeline | None:
    # A vec4 program's registers are laid out in another way, and no scheduler of ours touches it.
    if not variant.printed.code or 'vec4' in variant.stage:
        return None
    if target.family == 'v3d':
        return Timeline(qpu.read(variant.printed, target.name))
    if target.family == 'adreno':
        return Timeline(ir3.read(variant.printed, target.name, release))
    if target.family == 'mali':
        return Timeline(gp.read(variant.printed))
    return Timeline(elk.read(variant.printed, variant.statistics['cycles']))


def estimate_of(variant: transcript.Variant | None, target: targets.Target) -> float | None:
    """None where it is the cost."""
    if not (variant and variant.printed.code and (time := _FAMILIES[target.family].time)):
        return None
    more = figures.FAMILIES[target.family](target.name, variant.stage, variant.statistics, variant.printed)
    return time(variant.stage, variant.statistics | more, True).estimate


def render(name: str, source: str, target: targets.Target, setting: str, stock: Side, ours: Side) -> str:
    by_key = [{(variant.stage, variant.number): variant for variant in side.variants} for side in (stock, ours)]
    pairs = [tuple(variants.get(key) for variants in by_key) for key in {**by_key[0], **by_key[1]}]
    family = _FAMILIES[target.family]
    shown = [name for variant in (*stock.variants, *ours.variants) for name in (variant.stage, *(
        measure.name for measure in (family.cost, *family.others) if measure.applies_to(variant.statistics)))]
    return pages.render(
        _TEMPLATE, name=name, source=source, target=target, setting=setting, pairs=pairs,
        sides={'Stock': stock, 'Ours': ours}, family=family, form=listings.FORMATS[target.family],
        titles=_PASS_TITLES, chart=chart, findings=findings, listings=listings, stage_of=stage_of,
        terms=terms.shown_in(shown, [family.name]), timeline_of=timeline_of, estimate_of=estimate_of)
