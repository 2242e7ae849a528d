# SPDX-License-Identifier: MIT
"""Where a program is to run: on a shim, on this machine's GPU, or on softpipe."""
import argparse
from dataclasses import dataclass, replace
from pathlib import Path

from .. import build
from ..base import paths, targets
from ..base.errors import UserError, say
from ..build import environment
from ..system import board, packages
from .drawing import Drawing

PROBE = Path(__file__).with_name('probe.shader_test')
PROBE_SECONDS = 60
_SOFTWARE_RENDERERS = ('softpipe', 'llvmpipe', 'swrast')


@dataclass(frozen=True)
class Device:
    """With no GPU and no target, it is softpipe."""
    flavour: build.Flavour
    target: targets.Target | None = None
    gpu: str = ''  # its kernel driver

    def libdir(self, variant: str) -> Path:
        return build.ensure(replace(self.flavour, variant=variant))

    def variables(self, variant: str) -> dict[str, str]:
        if self.target:
            self.flavour.require_knowledge_of(self.target)
            return environment.for_target(self.target, self.libdir(variant))
        return (environment.for_libraries if self.gpu else environment.for_softpipe)(self.libdir(variant))

    def for_program(self, variant: str) -> dict[str, str]:
        """For a program of the user's, which would not say if it got another Mesa, or softpipe in place of the GPU."""
        variables = build.guarded(self.variables(variant), self.libdir(variant))
        return {**variables, 'GALLIUM_DRIVER': 'none'} if self.gpu else variables


def add_arguments(parser: argparse.ArgumentParser, required: bool) -> None:
    group = parser.add_mutually_exclusive_group(required=required)
    group.add_argument('--target', metavar='T', help=f'one of: {" ".join(targets.ALL)}')
    group.add_argument('--hardware', action='store_true', help="no shim: use this machine's GPU")
    group.add_argument('--software', action='store_true', help='softpipe, with our NIR pass hooked in')
    build.add_vulkan_argument(parser)
    build.add_desktop_argument(parser)


def probe(variables: dict[str, str]) -> Drawing:
    """Draws a few triangles with Mesa's own schedulers."""
    with Drawing(PROBE, 0, {**variables, 'MESA_SCHED_POLICY': 'stock'}, PROBE_SECONDS) as drawing:
        return drawing


def require_drawing(drawing: Drawing, allow_software: bool) -> None:
    renderer = drawing.text('renderer')
    if renderer.startswith(_SOFTWARE_RENDERERS) and not allow_software:
        raise UserError(f'no GPU: Mesa loaded {renderer}, a software renderer. Unset LIBGL_ALWAYS_SOFTWARE, '
                        'or ask for it with --software')
    if drawing.problem:
        raise UserError(f'the driver cannot draw on {renderer or "this GPU"}: {drawing.problem.reason}')
    if not drawing.wrote('pixels'):
        raise UserError(f'no GPU: {renderer} takes commands and draws nothing, as a drm-shim does')


def find_gpu(args: argparse.Namespace, vulkan: bool) -> Device:
    if not paths.PACKAGED:
        packages.require('build')
    gpu = board.find_gpu()
    if vulkan and gpu not in board.WITH_VULKAN:
        raise UserError(f'--vulkan is for v3dv and Turnip, and neither drives this {gpu} GPU')
    return Device(replace(build.desktop_from(args, intel=gpu == 'i915'), vulkan=vulkan), gpu=gpu)


def open_gpu(gpu: Device) -> Device:
    variables = gpu.variables(gpu.flavour.variant)
    # The Vulkan loader is shown no drivers but ours, so it has nothing to fall back to.
    renderer = f'{gpu.gpu}, through Vulkan'
    if not gpu.flavour.vulkan:
        drawing = probe(variables)
        require_drawing(drawing, allow_software=False)
        renderer = drawing.text('renderer')
    say(f'GPU: {renderer} ({board.describe_machine()})')
    return gpu


def chosen_from(args: argparse.Namespace) -> Device | None:
    if args.hardware:
        return open_gpu(find_gpu(args, args.vulkan))
    if args.software:
        if args.vulkan:
            raise UserError('--software is softpipe, which has no Vulkan')
        return Device(build.flavour_from(args))
    if args.target is None:
        return None
    target = targets.lookup(args.target)
    return Device(build.desktop_from(args, target.family == 'intel') if args.desktop else build.flavour_from(args),
                  target)


def variables_from(args: argparse.Namespace) -> dict[str, str] | None:
    """The environment for the chosen device, if one was chosen."""
    chosen = chosen_from(args)
    return chosen.for_program(chosen.flavour.variant) if chosen else None
