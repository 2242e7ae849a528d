# SPDX-License-Identifier: MIT
"""The work that the estimate needs, and figures that expose a false win. They are read from Mesa's own dumps."""

from collections.abc import Iterator, Mapping

from ..base import targets
from ..isa import listings
from . import figures_adreno, figures_v3d, log
from .worker import DRIVER_OUTPUT, Transcript

FAMILIES = {'v3d': figures_v3d.measure, 'adreno': figures_adreno.measure}


def dumping(family: str, environment: Mapping[str, str]) -> dict[str, str]:
    return listings.dumping(family, environment, 'nir,qpu' if family == 'v3d' else '')


def measure(target: targets.Target, transcript: Transcript) -> Iterator[log.Statistics]:
    """The figures of each shader in a transcript, in order."""
    splitter, fallbacks = listings.Splitter(listings.FORMATS[target.family]), 0
    for kind, text in transcript.events if target.family in FAMILIES else ():
        if kind == DRIVER_OUTPUT:
            splitter.feed(listings.without_logger(text))
        elif kind == 'message' and (shader := log.parse_shader(text)):
            splitter.in_code = False
            printed = listings.take(target.family, splitter.printed, *shader)
            figures = FAMILIES[target.family](target.name, *shader, printed) if printed else {}
            # v3dv passes on no such message, and gives the strategy that it kept.
            if figures and target.family == 'v3d' and 'strategy' not in shader[1]:
                figures['fallbacks'] = fallbacks
            yield figures
            fallbacks = 0
        fallbacks += text.startswith('Falling back to strategy')
