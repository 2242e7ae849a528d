# SPDX-License-Identifier: MIT
"""The two drivers that `verify` compares, and the checks that they are what they should be."""
import os
from dataclasses import dataclass
from pathlib import Path

from ..base import paths
from ..base.errors import UserError, say
from ..build import environment
from ..system import board, packages
from . import bisection, device
from .bisection import Settings
from .shaders import Shader

_LAVAPIPE = Path('/usr/share/vulkan/icd.d'), 'lvp_icd*.json'
_LIBRARY_PATHS = ('LD_LIBRARY_PATH', 'GBM_BACKENDS_PATH', 'LIBGL_DRIVERS_PATH', 'VK_DRIVER_FILES',
                  '__EGL_VENDOR_LIBRARY_FILENAMES')


@dataclass(frozen=True)
class Sides:
    stock: Settings
    ours: Settings
    setup: dict[str, str]  # for people
    stamps: tuple[str, ...]  # change with the builds
    needs_our_code: bool


def _installed(software: bool) -> Settings:
    """The caller's environment, less any build of ours that `env` or `bisect` put there."""
    variables = dict(os.environ)
    variables.pop(environment.GUARDED_DIRECTORY, None)
    for name in _LIBRARY_PATHS:
        if kept := [entry for entry in variables.pop(name, '').split(':')
                    if entry and not {paths.WORK, paths.CACHE} & set(Path(entry).parents)]:
            variables[name] = ':'.join(kept)
    return variables | (environment.SOFTPIPE if software else {})


def _lavapipe() -> Settings:
    """With one thread, so that a shader that races with itself has one result."""
    packages.require('vulkan', 'lavapipe')
    manifests = sorted(_LAVAPIPE[0].glob(_LAVAPIPE[1]))
    if not manifests:
        raise UserError(f'lavapipe is not installed: {_LAVAPIPE[0]} has no {_LAVAPIPE[1]}')
    return {**_installed(False), 'VK_DRIVER_FILES': ':'.join(map(str, manifests)), 'LP_NUM_THREADS': '1'}


def _refuse_idle(probe: Shader, ours: Settings) -> None:
    """Before the long run. A probe that fails is left to the files, which will say more."""
    run = probe.run(bisection.with_debug_flags(ours, 'stats'))
    if not (run.problem or any(call.our_blocks for call in bisection.read_calls(run.driver_output))):
        raise UserError(f'with {bisection.POLICY}={ours[bisection.POLICY]}, our schedulers order nothing on '
                        f'{run.drawing.text("renderer")}, so nothing would be verified')


def choose(chosen: device.Device, against: str, probe: Shader) -> Sides:
    flavour, software = chosen.flavour, not chosen.gpu
    needs_our_code = bisection.VARIANT not in os.environ
    stamps: tuple[str, ...] = ()
    if software and flavour.vulkan:
        stock = ours = _lavapipe()
        needs_our_code = False
        built = 'none: both sides are lavapipe, which has none of our code, so this tests `verify` alone'
    else:
        variants = [*['stock'] * (against == 'stock'), os.environ.get(bisection.VARIANT) or 'ours']
        stock = chosen.variables('stock') if against == 'stock' else _installed(software)
        ours = chosen.variables(variants[-1])
        stamps = tuple((chosen.libdir(variant) / '.stamp').read_text() for variant in variants)
        built = str(flavour).replace('(ours', f'({variants[-1]}')

    drawing = probe.run(stock).drawing
    device.require_drawing(drawing, allow_software=software)
    if 'mesa-sched' in drawing.text('version'):
        raise UserError(f'the installed driver, {drawing.text("version")}, is ours; compare with --against stock')
    say(f'GPU: {drawing.text("renderer")} ({board.describe_machine()})')

    ours = {**ours, bisection.POLICY: bisection.our_policy(ours)}
    if needs_our_code and not ours.keys() & {*bisection.SHADER_RANGE, *bisection.BLOCK_RANGE}:
        _refuse_idle(probe, ours)
    setup = {'GPU': drawing.text('renderer'), 'Driver': probe.run(ours).drawing.text('version'), 'Build': built,
             'Against': f'{"the stock build" if len(stamps) == 2 else "the installed driver"}, '
                        f'{drawing.text("version")}'}
    return Sides(stock, ours, setup, stamps, needs_our_code)
