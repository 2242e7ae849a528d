# SPDX-License-Identifier: MIT
"""The GPU of this machine, as the kernel describes it. This is known before any Mesa is built."""
import ctypes
import os
import platform
from pathlib import Path

from ..base.errors import UserError

# The kernel's drivers of the GPUs that we have schedulers for.
WITH_VULKAN = ('v3d', 'msm')
DRIVERS = (*WITH_VULKAN, 'lima', 'i915')

_NODES = Path('/dev/dri')
_ADVICE = '--software runs on softpipe, and `env --target` on a shim'


class _DrmVersion(ctypes.Structure):
    """The start of libdrm's drmVersion."""
    _fields_ = [('numbers', ctypes.c_int * 3), ('name_length', ctypes.c_int), ('name', ctypes.c_char_p)]


def _kernel_driver(node: Path) -> str:
    """Mesa chooses its driver by this name. sysfs has another for Adreno, which varies with the display."""
    try:
        descriptor = os.open(node, os.O_RDWR)
    except OSError as error:
        raise UserError(f'cannot open {node}: {error.strerror}; on Debian, join the group "render"') from error
    libdrm = ctypes.CDLL('libdrm.so.2')
    libdrm.drmGetVersion.restype = ctypes.POINTER(_DrmVersion)
    version = libdrm.drmGetVersion(descriptor)
    os.close(descriptor)
    return str(version.contents.name.decode()) if version else 'unknown'


def kernel_drivers() -> list[str]:
    try:
        names = sorted(os.listdir(_NODES))
    except FileNotFoundError:
        return []
    return [_kernel_driver(_NODES / name) for name in names if name.startswith('renderD')]


def find_gpu() -> str:
    """The kernel driver of the first GPU that has a scheduler of ours."""
    if 'drm_shim' in Path('/proc/self/maps').read_text(errors='replace'):
        raise UserError('a drm-shim is preloaded. It stands in for a GPU and runs nothing; unset LD_PRELOAD')
    names = kernel_drivers()
    if not names:
        raise UserError(f'no GPU: /dev/dri has no render node, so only a software renderer could run. {_ADVICE}')
    for name in names:
        if name in DRIVERS:
            return name
    raise UserError(f'no GPU of ours: this machine has {", ".join(names)}, and the schedulers are for '
                    f'{", ".join(DRIVERS)}. {_ADVICE}')


def describe_machine() -> str:
    model = Path('/proc/device-tree/model')
    return ', '.join([*([model.read_text().rstrip('\0')] if model.exists() else []),
                      f'Linux {platform.release()} {platform.machine()}'])
