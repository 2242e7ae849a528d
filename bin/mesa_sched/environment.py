# SPDX-License-Identifier: MIT
"""The variables that make a program use a built Mesa."""
import os
from pathlib import Path

from . import targets
from .errors import UserError


def _prepend(variables: dict[str, str], name: str, value: str) -> None:
    variables[name] = ':'.join(filter(None, (value, variables.get(name))))


def for_libraries(libdir: Path) -> dict[str, str]:
    """The caller's environment, with the built EGL and GBM in place of the system's."""
    variables = dict(os.environ)
    _prepend(variables, 'LD_LIBRARY_PATH', str(libdir))
    variables['GBM_BACKENDS_PATH'] = str(libdir)
    return variables


def for_target(target: targets.Target | str, libdir: Path) -> dict[str, str]:
    """The same, on the target's drm-shim."""
    if isinstance(target, str):
        target = targets.lookup(target)
    if not (libdir / target.shim).exists():
        raise UserError(f'this Mesa build has no {target.driver} driver, so it cannot run {target.name}')
    variables = for_libraries(libdir)
    # By name, through the library path: LD_PRELOAD cannot hold a path with a space.
    _prepend(variables, 'LD_PRELOAD', target.shim)
    variables['MESA_LOADER_DRIVER_OVERRIDE'] = target.driver
    variables.update(target.variables)
    return variables
