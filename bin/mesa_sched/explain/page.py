# SPDX-License-Identifier: MIT
"""Pairs stock's variants with ours and fills in the template. The page has no script and loads nothing."""

from dataclasses import dataclass
from pathlib import Path

import jinja2

from .. import targets
from ..measure import scoring
from . import chart, listings
from .transcript import Variant

_PASS_TITLES = {
    'nir': 'NIR, before register allocation', 'qpu': 'QPU, after register allocation',
    'ir3': 'ir3, before register allocation', 'ir3-post': 'ir3, after register allocation',
    'gp': 'GP, before register allocation', 'elk': 'elk, before register allocation',
}
_FAMILIES = {family.name: family for family in (scoring.V3D, scoring.ADRENO, scoring.MALI, scoring.INTEL)}


@dataclass(frozen=True)
class Side:
    variants: list[Variant]
    problems: list[str]


def render(name: str, source: str, target: targets.Target, setting: str, stock: Side, ours: Side) -> str:
    by_key = [{(variant.stage, variant.number): variant for variant in side.variants} for side in (stock, ours)]
    pairs = [tuple(variants.get(key) for variants in by_key) for key in {**by_key[0], **by_key[1]}]
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True,
                                     undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return environment.get_template('page.html').render(
        name=name, source=source, target=target.name, setting=setting, pairs=pairs, family=_FAMILIES[target.family],
        problems={'Stock': stock.problems, 'Ours': ours.problems}, titles=_PASS_TITLES, chart=chart,
        marked=lambda line: listings.marked(line, listings.FORMATS[target.family]))
