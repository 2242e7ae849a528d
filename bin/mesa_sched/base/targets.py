# SPDX-License-Identifier: MIT
"""The GPUs that Mesa's drm-shims can stand in for."""
import re
from dataclasses import dataclass

from .errors import UserError


@dataclass(frozen=True)
class Target:
    name: str
    gpu: str  # for people
    aliases: tuple[str, ...]
    family: str  # v3d, adreno, mali or intel
    driver: str
    shim: str
    variables: tuple[tuple[str, str], ...] = ()
    vulkan_driver: str = ''  # for people; empty if Mesa has none that uses our schedulers
    first_branch: tuple[int, ...] = ()  # of Mesa, if the oldest that we take does not know it


ADRENO_IDS = (305, 307, 320, 330, 420, 430, 510, 530, 540, 610, 618, 619, 630, 640, 650, 660, 690, 702, 730, 735, 740,
              741, 750, 810, 830, 840)
_ADRENOS_FROM_26_1 = (702, 810, 830, 840)
# The kernel knows these by their numbers.
_ADRENOS_SOLD_AS = {307: '306', 741: 'X1-85'}
_FIRST_ADRENO_WITH_TURNIP = 600


def _raspberry_pi(model: int, version: str, videocore: str) -> Target:
    number = version.replace('.', '')
    return Target(f'v3d{number}', f'Raspberry Pi {model} (V3D {version})',
                  (f'pi{model}', f'rpi{model}', f'raspberrypi{model}', f'pi{model}00', videocore),
                  'v3d', 'v3d', 'libv3d_noop_drm_shim.so', (('V3D_SHIM_VERSION', number),), 'v3dv')


def _adreno(number: int) -> Target:
    sold_as = _ADRENOS_SOLD_AS.get(number, str(number))
    aliases = (*[sold_as.lower()] * (not sold_as.isdecimal()), f'adreno{sold_as.lower()}', f'adreno{number}')
    return Target(f'a{number}', f'Adreno {sold_as}', tuple(dict.fromkeys(aliases)),
                  'adreno', 'msm', 'libfreedreno_noop_drm_shim.so', (('FD_GPU_ID', str(number)),),
                  'Turnip' if number >= _FIRST_ADRENO_WITH_TURNIP else '', (26, 1) * (number in _ADRENOS_FROM_26_1))


def _intel(name: str, code_name: str, generation: str) -> Target:
    return Target(name, f'Intel {code_name} (gen{generation})',
                  (code_name.lower().replace(' ', ''), f'gen{generation}'),
                  'intel', 'crocus', 'libintel_noop_drm_shim.so', (('INTEL_STUB_GPU_PLATFORM', name),))


ALL = {target.name: target for target in (
    _raspberry_pi(4, '4.2', 'videocore6'), _raspberry_pi(5, '7.1', 'videocore7'),
    *map(_adreno, ADRENO_IDS),
    Target('mali400', 'Mali-400', ('lima', 'utgard'), 'mali', 'lima', 'liblima_noop_drm_shim.so'),
    _intel('ilk', 'Ironlake', '5'), _intel('snb', 'Sandy Bridge', '6'), _intel('hsw', 'Haswell', '7.5'),
)}

# What `compare` shows when no target is named.
DEFAULT = ('v3d42', 'v3d71', 'a630', 'a750', 'mali400', 'hsw')
# One GPU of each generation: what the tests cover.
TESTED = ('v3d42', 'v3d71', 'a307', 'a420', 'a530', 'a630', 'a750', 'mali400', 'ilk', 'snb', 'hsw')


def _spelling(name: str) -> str:
    return re.sub(r'[-_. ]', '', name.lower())


_BY_SPELLING = {_spelling(name): target for target in ALL.values() for name in (target.name, *target.aliases)}


def lookup(name: str) -> Target:
    """By its name or an alias, whatever the case and punctuation."""
    if target := _BY_SPELLING.get(_spelling(name)):
        return target
    rows = [f'  {target.name:<9}{target.gpu:<27}also {target.aliases[0]}' for target in ALL.values()]
    raise UserError('\n'.join([f'unknown target "{name}"; the targets are:', *rows]))


def require_vulkan(target: Target) -> None:
    if not target.vulkan_driver:
        raise UserError(f'{target.name} ({target.gpu}) has no Vulkan driver here, which --vulkan and SPIR-V need; '
                        f'these have: {" ".join(name for name, other in ALL.items() if other.vulkan_driver)}')
