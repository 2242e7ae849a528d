# SPDX-License-Identifier: MIT
"""The GPUs that Mesa's drm-shims can stand in for."""
from dataclasses import dataclass

from .errors import UserError


@dataclass(frozen=True)
class Target:
    name: str
    family: str  # v3d, adreno, mali or intel
    driver: str
    shim: str
    variables: tuple[tuple[str, str], ...] = ()


ADRENO_IDS = (305, 307, 320, 330, 420, 430, 510, 530, 540, 618, 630, 650, 660, 690, 730, 740, 750)

ALL = {target.name: target for target in (
    *(Target(f'v3d{version}', 'v3d', 'v3d', 'libv3d_noop_drm_shim.so', (('V3D_SHIM_VERSION', str(version)),))
      for version in (42, 71)),
    *(Target(f'a{gpu}', 'adreno', 'msm', 'libfreedreno_noop_drm_shim.so', (('FD_GPU_ID', str(gpu)),))
      for gpu in ADRENO_IDS),
    Target('mali400', 'mali', 'lima', 'liblima_noop_drm_shim.so'),
    *(Target(name, 'intel', 'crocus', 'libintel_noop_drm_shim.so', (('INTEL_STUB_GPU_PLATFORM', name),))
      for name in ('ilk', 'snb', 'hsw')),
)}

# What `compare` shows when no target is named.
DEFAULT = ('v3d42', 'v3d71', 'a630', 'a750', 'mali400', 'hsw')
# One GPU of each generation: what the tests cover.
TESTED = ('v3d42', 'v3d71', 'a307', 'a420', 'a530', 'a630', 'a750', 'mali400', 'ilk', 'snb', 'hsw')


def lookup(name: str) -> Target:
    if name not in ALL:
        raise UserError(f'unknown target "{name}"; the targets are {" ".join(ALL)}')
    return ALL[name]
