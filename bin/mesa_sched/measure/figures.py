# SPDX-License-Identifier: MIT
"""Figures that expose a false win, read from Mesa's own dumps so that stock needs no patch."""

from typing import Iterator

from ..base import targets
from . import dumps, figures_adreno, figures_v3d, log
from .worker import DRIVER_OUTPUT, Transcript

DUMP_SWITCHES = {'v3d': ('V3D_DEBUG', 'qpu'), 'adreno': ('IR3_SHADER_DEBUG', 'fs,cs')}
# Only its dump shows where a stage's output ends, and that of a partner that we supplied must be left out.
VULKAN_DUMP_SWITCHES = DUMP_SWITCHES | {'adreno': ('IR3_SHADER_DEBUG', 'vs,tcs,tes,gs,fs,cs')}


def measure(target: targets.Target, transcript: Transcript) -> Iterator[log.Statistics]:
    """The figures of each shader in a transcript, in order."""
    lines: list[str] = []
    for kind, text in transcript.events:
        shader = log.parse_shader(text) if kind == 'message' else None
        if not shader:
            if kind in (DRIVER_OUTPUT, 'message'):
                lines.append(dumps.without_logger(text))
            continue

        if target.family == 'v3d':
            yield figures_v3d.measure(*shader, lines)
        elif target.family == 'adreno':
            yield figures_adreno.measure(target.name, *shader, lines)
        lines = []
