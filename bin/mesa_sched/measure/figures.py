# SPDX-License-Identifier: MIT
"""Figures that expose a false win, read from Mesa's own dumps so that stock needs no patch."""

import re
from typing import Iterator

from .. import targets
from . import figures_adreno, figures_v3d, log
from .worker import DRIVER_OUTPUT, Transcript

DUMP_SWITCHES = {'v3d': ('V3D_DEBUG', 'qpu'), 'adreno': ('IR3_SHADER_DEBUG', 'fs,cs')}

_LOGGER_PREFIX = re.compile(r'^MESA: info: ?')


def measure(target: targets.Target, transcript: Transcript) -> Iterator[log.Statistics]:
    """The figures of each shader in a transcript, in order."""
    lines: list[str] = []
    for kind, text in transcript.events:
        shader = log.parse_shader(text) if kind == 'message' else None
        if not shader:
            if kind in (DRIVER_OUTPUT, 'message'):
                lines.append(_LOGGER_PREFIX.sub('', text))
            continue

        if target.family == 'v3d':
            yield figures_v3d.measure(*shader, lines)
        elif target.family == 'adreno':
            yield figures_adreno.measure(target.name, *shader, lines)
        lines = []
