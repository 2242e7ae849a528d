# SPDX-License-Identifier: MIT
"""The ways in which we build Mesa: the options of each, and the libraries that it gives."""
import functools
import hashlib
import re
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..base import paths, releases, targets
from ..base.errors import UserError
from . import cross

# Everything optional is off, so that what happens to be installed does not change the build.
OPTIONS = ('--prefix={prefix}', '--libdir=lib', '--wrap-mode=nofallback', '-Dplatforms={platforms}',
           '-Dglx={glx}', '-Degl=enabled', '-Dgbm=enabled', '-Dglvnd={glvnd}', '-Dgles1=disabled',
           '-Dvalgrind=disabled', '-Dlibunwind=disabled', '-Dlmsensors=disabled', '-Dzstd=disabled',
           '-Dgallium-va=disabled', '-Dvideo-codecs=')
# Nothing is installed under the prefix. It is where the drivers look for drirc, which must not change a measurement
# of files, and holds the workarounds that real programs need.
HEADLESS = {'prefix': '/usr/local', 'platforms': '', 'glx': 'disabled', 'glvnd': 'disabled'}
DESKTOP = {'prefix': '/usr', 'platforms': 'x11,wayland', 'glx': 'dri', 'glvnd': 'enabled'}
DESKTOP_OPTIONS = ('-Dxmlconfig=enabled', '-Dxlib-lease=enabled')
# The compositors of Debian 12 call eglBindWaylandDisplayWL(), which earlier releases always have.
DESKTOP_OPTIONS_FROM_26_1 = ('-Dlegacy-wayland=bind-wayland-display', '-Ddisplay-info=disabled')
# A Raspberry Pi's display is a vc4 device, which reaches v3d only through the vc4 driver.
WITH_CROCUS = ('-Dgallium-drivers=v3d,vc4,freedreno,lima,crocus,softpipe', '-Dtools=drm-shim,intel')
WITHOUT_CROCUS = ('-Dgallium-drivers=v3d,vc4,freedreno,lima,softpipe', '-Dtools=drm-shim')
VULKAN_DRIVERS = ('broadcom', 'freedreno')
# From 26.1, Mesa builds crocus only together with its OpenCL C compiler, which needs all of these.
OPENCL_C_LIBRARIES = ('LLVMSPIRVLib >= 15', 'SPIRV-Tools >= 2024.1', 'libclc')
RELEASE_OPTIONS = ('-Dbuildtype=release', '-Db_ndebug=true')
# Mesa's validators need buildtype=debug. Line tables alone keep the build fast.
DEBUG_OPTIONS = ('-Dbuildtype=debug', '-Doptimization=1', '-Dc_args=-g1', '-Dcpp_args=-g1', '-Dbuild-tests=true')


@functools.cache
def _has_opencl_c() -> bool:
    return shutil.which('pkg-config') is not None and not subprocess.run(['pkg-config', *OPENCL_C_LIBRARIES]).returncode


def digest(*parts: str) -> str:
    return hashlib.sha256('\0'.join(parts).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Flavour:
    mesa: str = releases.DEFAULT  # a release's version, or the path of a source tree
    debug: bool = False
    variant: str = 'ours'
    vulkan: bool = False  # v3dv and Turnip are wanted. Only the desktop build has OpenGL beside them
    desktop: bool = False  # for running programs: every interface and window system, under glvnd
    intel: bool = False  # adds crocus to the desktop build, which is otherwise for ARM's GPUs
    arch: str = ''  # Debian's name of the architecture, if the desktop build is for a package

    @property
    def layout(self) -> releases.Layout:
        return releases.layout(self.mesa)

    @property
    def version(self) -> str:
        return self.layout.version

    @property
    def release(self) -> str:
        """The release whose patches it gets."""
        return releases.base(self.mesa)

    @property
    def is_release(self) -> bool:
        return self.mesa in releases.RELEASES

    @property
    def name(self) -> str:
        return self.mesa if self.is_release else f'tree-{digest(self.mesa)}'

    @property
    def needs_llvm(self) -> bool:
        wants_crocus = self.intel if self.desktop else not self.vulkan
        return wants_crocus and self.layout.crocus_needs_opencl_c and _has_opencl_c()

    @property
    def has_crocus(self) -> bool:
        return (self.intel or not self.desktop) and (not self.layout.crocus_needs_opencl_c or self.needs_llvm)

    @property
    def tree(self) -> Path:
        kind = ('desktop', 'intel' * self.intel, self.arch) if self.desktop else ('vulkan' * self.vulkan,)
        return paths.WORK / '-'.join(filter(None, (self.name, 'debug' if self.debug else 'release', *kind)))

    @property
    def build_dir(self) -> Path:
        return self.tree / '_build'

    @property
    def vulkan_drivers(self) -> tuple[str, ...]:
        return VULKAN_DRIVERS * (self.vulkan or self.desktop)

    @property
    def is_26_1_or_later(self) -> bool:
        return releases.branch(self.version) >= (26, 1)

    @property
    def options(self) -> tuple[str, ...]:
        desktop = DESKTOP_OPTIONS + DESKTOP_OPTIONS_FROM_26_1 * self.is_26_1_or_later
        return (*(option.format_map(DESKTOP if self.desktop else HEADLESS) for option in OPTIONS),
                *desktop * self.desktop,
                *(f'--cross-file={cross.cross_file(self.arch)}',
                  f'-Dgbm-backends-path={paths.PACKAGED_DRIVERS / "ours"}') * bool(self.arch),
                *(f'-D{name}=disabled' for name in self.layout.old_features),
                *(WITH_CROCUS if self.has_crocus else WITHOUT_CROCUS),
                *(('-Dllvm=enabled', '-Ddraw-use-llvm=false') if self.needs_llvm else ('-Dllvm=disabled',)),
                f'-Dvulkan-drivers={",".join(self.vulkan_drivers)}',
                *(DEBUG_OPTIONS if self.debug else RELEASE_OPTIONS))

    @property
    def libraries(self) -> dict[str, str]:
        """Each library's name for the loader, and its ninja target."""
        shims = ['broadcom/drm-shim/libv3d', 'freedreno/drm-shim/libfreedreno']
        drivers = [f'src/{name}/vulkan/libvulkan_{name}.so' for name in self.vulkan_drivers]
        if self.desktop or not self.vulkan:
            shims += ['broadcom/drm-shim/libvc4', 'gallium/drivers/lima/drm-shim/liblima',
                      *['intel/tools/libintel'] * self.has_crocus]
            drivers += [f'src/gallium/targets/dri/libgallium-{self.layout.version}.so',
                        'src/gbm/backends/dri/dri_gbm.so', 'src/gbm/libgbm.so.1.0.0']
            drivers += (['src/egl/libEGL_mesa.so.0.0.0', 'src/glx/libGLX_mesa.so.0.0.0',
                         'src/gallium/targets/dril/libdril_dri.so'] if self.desktop else
                        ['src/egl/libEGL.so.1.0.0', f'{self.layout.gles_directory}/libGLESv2.so.2.0.0'])
        return {re.sub(r'\.\d\.0$', '', Path(target).name): target
                for target in (*drivers, *(f'src/{shim}_noop_drm_shim.so' for shim in shims))}

    def offered(self, names: Iterable[str]) -> list[str]:
        """Those of the named targets that this build has a driver for."""
        return [name for name in names if (target := targets.lookup(name)).shim in self.libraries
                and target.first_branch <= releases.branch(self.version)]

    def require_knowledge_of(self, target: targets.Target) -> None:
        if target.first_branch > releases.branch(self.version):
            raise UserError(f'Mesa {self.version} does not know the {target.gpu}; give --mesa {releases.NEWEST}')

    def __str__(self) -> str:
        kind = f', {self.arch or "desktop"}' if self.desktop else ', Vulkan' * self.vulkan
        return f'Mesa {self.mesa} ({self.variant}, {"debug" if self.debug else "release"}{kind})'
