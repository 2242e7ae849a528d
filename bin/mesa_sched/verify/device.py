# SPDX-License-Identifier: MIT
"""Where a program is to run: on a shim, on this machine's GPU, or on softpipe."""
import argparse
from dataclasses import dataclass, replace
from pathlib import Path

from .. import build
from ..base import targets
from ..base.errors import UserError, say
from ..build import environment
from ..system import board, packages
from .drawing import Drawing

PROBE = Path(__file__).with_name('probe.shader_test')
PROBE_SECONDS = 60
_SOFTWARE_RENDERERS = ('softpipe', 'llvmpipe', 'swrast')


@dataclass(frozen=True)
class Device:
    """With no board and no target, it is softpipe."""
    flavour: build.Flavour
    target: targets.Target | None = None

    def libdir(self, variant: str) -> Path:
        return build.ensure(replace(self.flavour, variant=variant))

    def variables(self, variant: str) -> dict[str, str]:
        if self.target:
            return environment.for_target(self.target, self.libdir(variant))
        return (environment.for_libraries if self.flavour.board else environment.for_softpipe)(self.libdir(variant))


def add_arguments(parser: argparse.ArgumentParser, required: bool) -> None:
    group = parser.add_mutually_exclusive_group(required=required)
    group.add_argument('--target', metavar='T', help=f'one of: {" ".join(targets.ALL)}')
    group.add_argument('--hardware', action='store_true', help="no shim: use this machine's GPU")
    group.add_argument('--software', action='store_true', help='softpipe, with our NIR pass hooked in')
    build.add_vulkan_argument(parser)
    add_window_arguments(parser)


def add_window_arguments(parser: argparse.ArgumentParser) -> None:
    for name, what in (('x11', 'X11, through EGL and GLX'), ('wayland', 'Wayland')):
        parser.add_argument(f'--{name}', dest='windows', action='append_const', const=name,
                            help=f'on a GPU, use a build with {what}')


def flavour_from(args: argparse.Namespace, on_gpu: bool) -> build.Flavour:
    if args.windows and not on_gpu:
        raise UserError(f'--{args.windows[0]} is for a GPU, not for a shim or softpipe')
    return replace(build.flavour_from(args), windows=tuple(sorted(set(args.windows or ()))))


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


def find_gpu(flavour: build.Flavour) -> Device:
    packages.require('build')
    flavour = replace(flavour, board=board.find_gpu())
    if flavour.vulkan and not board.DRIVERS[flavour.board].vulkan:
        raise UserError(f'--vulkan builds v3dv and Turnip, and neither drives this {flavour.board} GPU')
    if flavour.board == 'i915' and not flavour.has_crocus:
        raise UserError(f'Mesa {flavour.mesa} builds crocus only with its OpenCL C compiler: see docs/building.md')
    return Device(flavour)


def open_gpu(flavour: build.Flavour) -> Device:
    gpu = find_gpu(flavour)
    variables = gpu.variables(flavour.variant)
    # The Vulkan loader is shown no driver but the GPU's, so it has nothing to fall back to.
    renderer = f'{gpu.flavour.board}, through Vulkan'
    if not flavour.vulkan:
        drawing = probe(variables)
        require_drawing(drawing, allow_software=False)
        renderer = drawing.text('renderer')
    say(f'GPU: {renderer} ({board.describe_machine()})')
    return gpu


def chosen_from(args: argparse.Namespace) -> Device | None:
    flavour = flavour_from(args, args.hardware)
    if args.hardware:
        return open_gpu(flavour)
    if args.software:
        if flavour.vulkan:
            raise UserError('--software is softpipe, which has no Vulkan')
        return Device(flavour)
    return None if args.target is None else Device(flavour, targets.lookup(args.target))


def variables_from(args: argparse.Namespace) -> dict[str, str] | None:
    """The environment for the chosen device, if one was chosen."""
    chosen = chosen_from(args)
    return chosen.variables(chosen.flavour.variant) if chosen else None
