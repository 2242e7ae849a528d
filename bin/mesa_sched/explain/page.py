# SPDX-License-Identifier: MIT
"""Pairs stock's variants with ours and fills in the template. The page has no script and loads nothing."""

from dataclasses import dataclass
from pathlib import Path

import jinja2

from ..base import targets
from ..isa import listings
from ..measure import scoring
from . import chart, findings
from .final import elk, gp, ir3, qpu, timeline
from .transcript import Variant

_TEMPLATES = Path(__file__).with_name('templates')
_PASS_TITLES = {
    'nir': 'NIR, before register allocation', 'qpu': 'QPU, after register allocation',
    'ir3': 'ir3, before register allocation', 'ir3-post': 'ir3, after register allocation',
    'gp': 'GP, before register allocation', 'elk': 'elk',
}
_FAMILIES = {family.name: family for family in (scoring.V3D, scoring.ADRENO, scoring.MALI, scoring.INTEL)}


@dataclass(frozen=True)
class Side:
    variants: list[Variant]
    problems: list[str]
    release: str  # of Mesa


@dataclass(frozen=True)
class Shown:
    variant: Variant
    timeline: timeline.Timeline | None  # if the driver printed the code


def timeline_of(variant: Variant, target: targets.Target, release: str) -> timeline.Timeline | None:
    printed = variant.program.printed
    # A vec4 program's registers are laid out in another way, and no scheduler of ours touches it.
    if not printed.code or 'vec4' in variant.stage:
        return None
    if target.family == 'v3d':
        return timeline.lay_out(qpu.read(printed, target.name))
    if target.family == 'adreno':
        return timeline.lay_out(ir3.read(printed, target.name, release))
    if target.family == 'mali':
        return timeline.lay_out(gp.read(printed))
    return timeline.lay_out(elk.read(printed, variant.statistics['cycles']))


def render(name: str, source: str, target: targets.Target, setting: str, stock: Side, ours: Side) -> str:
    by_key = [{(variant.stage, variant.number): Shown(variant, timeline_of(variant, target, side.release))
               for variant in side.variants} for side in (stock, ours)]
    pairs = [tuple(variants.get(key) for variants in by_key) for key in {**by_key[0], **by_key[1]}]
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(_TEMPLATES), autoescape=True,
                                     undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.globals.update(chart=chart, findings=findings, listings=listings, titles=_PASS_TITLES,
                               family=_FAMILIES[target.family], form=listings.FORMATS[target.family])
    return environment.get_template('page.html').render(
        name=name, source=source, target=target.name, setting=setting, pairs=pairs,
        problems={'Stock': stock.problems, 'Ours': ours.problems})
