# SPDX-License-Identifier: MIT
"""Figures that expose a false win, read from Mesa's own dumps so that stock needs no patch."""

from collections.abc import Iterator, Mapping

from ..base import targets
from ..isa import listings
from . import figures_adreno, figures_v3d, log
from .worker import DRIVER_OUTPUT, Transcript

FAMILIES = {'v3d': figures_v3d.measure, 'adreno': figures_adreno.measure}


def dumping(family: str, environment: Mapping[str, str], vulkan: bool) -> dict[str, str]:
    # On Turnip only a stage's dump shows where its output ends, and that of a partner that we supplied is left out.
    return listings.dumping(family, environment, 'fs,cs' if family == 'adreno' and not vulkan else '')


def measure(target: targets.Target, transcript: Transcript) -> Iterator[log.Statistics]:
    """The figures of each shader in a transcript, in order."""
    lines: list[str] = []
    for kind, text in transcript.events:
        if shader := kind == 'message' and target.family in FAMILIES and log.parse_shader(text):
            yield FAMILIES[target.family](target.name, *shader, lines)
            lines = []
        elif kind in (DRIVER_OUTPUT, 'message'):
            lines.append(listings.without_logger(text))
