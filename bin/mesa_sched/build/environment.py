# SPDX-License-Identifier: MIT
"""The variables that make a program use a built Mesa."""
import json
import os
from collections.abc import Mapping
from pathlib import Path

from ..base import paths, targets
from ..base.errors import UserError

EGL_VENDOR = 'egl_vendor.json'
# The kernel's names for our GPUs, for the displays that are found beside them, and for none.
_X_DRIVERS = ('v3d', 'vc4', 'msm', 'lima', 'crocus', 'exynos', 'mcde', 'meson', 'rockchip', 'sun4i-drm', 'swrast',
              'kms_swrast')
GUARDED_DIRECTORY = 'MESA_GUARD_DIR'
# No server can share a buffer with a shim, so its driver takes the path of a software renderer. v3dv would ask
# the display for the memory of any but a linear image.
_WINDOWS_ON_A_SHIM = {'LIBGL_ALWAYS_SOFTWARE': 'true', 'DRM_SHIM_WINDOWS': 'true', 'MESA_VK_WSI_DEBUG': 'sw,linear'}
SOFTPIPE = {'LIBGL_ALWAYS_SOFTWARE': 'true', 'GALLIUM_DRIVER': 'softpipe'}


def write_manifest(path: Path, library: str) -> None:
    """Vulkan's loader and glvnd's EGL read the same form."""
    paths.write_atomically(path, json.dumps(
        {'file_format_version': '1.0.0', 'ICD': {'library_path': library, 'api_version': '1.3.0'}}).encode())


def write_vulkan_manifests(libdir: Path, drivers: tuple[str, ...]) -> None:
    """Mesa's own manifests name the build tree, which the next variant overwrites."""
    for name in drivers:
        write_manifest(libdir / f'{name}_icd.json', f'./libvulkan_{name}.so')


def write_desktop_files(libdir: Path) -> None:
    """What glvnd and the X server find the drivers by."""
    write_manifest(libdir / EGL_VENDOR, 'libEGL_mesa.so.0')
    links = {'libGLX_indirect.so.0': 'libGLX_mesa.so.0', **{f'{name}_dri.so': 'libdril_dri.so' for name in _X_DRIVERS}}
    for name, library in links.items():
        if not (libdir / name).is_symlink():
            (libdir / name).symlink_to(library)


def with_flag(environment: Mapping[str, str], variable: str, flag: str) -> dict[str, str]:
    return {**environment, variable: ','.join(filter(None, [environment.get(variable), flag]))}


def _prepend(variables: dict[str, str], name: str, value: str) -> None:
    variables[name] = ':'.join(filter(None, (value, variables.get(name))))


def for_libraries(libdir: Path) -> dict[str, str]:
    """The caller's environment, with the built drivers in place of the system's."""
    variables = dict(os.environ)
    _prepend(variables, 'LD_LIBRARY_PATH', str(libdir))
    variables['GBM_BACKENDS_PATH'] = str(libdir)
    variables.pop(GUARDED_DIRECTORY, None)  # of an `env` that this command runs under
    if (libdir / EGL_VENDOR).exists():
        variables.update(__EGL_VENDOR_LIBRARY_FILENAMES=str(libdir / EGL_VENDOR), __GLX_VENDOR_LIBRARY_NAME='mesa',
                         LIBGL_DRIVERS_PATH=str(libdir))
    if manifests := sorted(libdir.glob('*_icd.json')):
        variables['VK_DRIVER_FILES'] = ':'.join(map(str, manifests))
    return variables


def for_softpipe(libdir: Path) -> dict[str, str]:
    """The same, on softpipe with our NIR pass hooked in."""
    return {**for_libraries(libdir), **SOFTPIPE, 'MESA_SCHED_SOFTPIPE': 'true'}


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
    if (libdir / EGL_VENDOR).exists():
        variables.update(_WINDOWS_ON_A_SHIM)
    return variables
