# SPDX-License-Identifier: MIT
"""What `compare` would say of a program, on the very drivers that time it."""
import contextlib
import dataclasses
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..base import targets
from ..base.errors import UserError
from ..inputs.translation import Translation
from ..measure import comparison, drivers, log, session
from . import timing
from .bisection import Settings

# By the renderer's name. The first that matches is taken, unless the name has an Adreno's number.
_TARGETS = (('V3D 7', 'v3d71'), ('V3D', 'v3d42'), ('FD|Adreno', 'a630'), ('Mali', 'mali400'), ('Intel', 'hsw'))
_ONCE = session.Settings(timed=False, figures=True, progress=False, forward_output=False)


def target_of(renderer: str) -> targets.Target | None:
    names = [f'a{number}' for number in re.findall(r'(?:FD|Adreno\D*)(\d+)', renderer)]
    names += [name for pattern, name in _TARGETS if re.search(pattern, renderer)]
    return next((targets.ALL[name] for name in names if name in targets.ALL), None)


def ratios(renderer: str, sides: Sequence[Settings], name: Path, translation: Translation,
           vulkan: bool) -> Iterator[tuple[str, list[float]]]:
    """For each workload, ours over stock: the estimate, and with waits hidden and exposed. No failure is a verdict."""
    if not (target := target_of(renderer)):
        return
    with contextlib.suppress(UserError):
        header = {'variant': '', **(log.VULKAN if vulkan else {})}
        logs = [session.collect(drivers.on(target, variables, header, {name: translation}), [name], _ONCE)
                for variables in sides]
        for workload in {timing.workload_of(key.stage) for key in logs[0].shaders}:
            before, after = (dataclasses.replace(one, shaders={
                key: row for key, row in one.shaders.items() if timing.workload_of(key.stage) == workload})
                for one in logs)
            found = comparison.compare(before, after).estimate
            if found.total.before:
                yield workload, [total.ratio or 1 for total in (found.total, found.hidden, found.exposed)]
