# SPDX-License-Identifier: MIT
"""Builds what a run needs."""

import os
import re
from pathlib import Path
from typing import Mapping

from .. import build
from ..base import targets
from ..base.errors import UserError
from ..build import environment
from ..inputs.translation import Translations
from ..inputs.workload import Workload
from ..system import git, packages
from . import executables, log
from .session import Driver


# The drivers' switches that change the code, by their names in a log's header.
SWITCHES = {'policy': 'MESA_SCHED_POLICY', 'shader_lo': 'MESA_SCHED_SHADER_BISECT_LO',
            'shader_hi': 'MESA_SCHED_SHADER_BISECT_HI', 'block_lo': 'MESA_SCHED_BLOCK_BISECT_LO',
            'block_hi': 'MESA_SCHED_BLOCK_BISECT_HI'}


def _provenance(flavour: build.Flavour) -> dict[str, str]:
    fields = {} if flavour.is_release else {'commit': git.commit_of(Path(flavour.mesa)) or 'none'}
    for name, variable in SWITCHES.items() if flavour.variant == 'ours' else ():
        if words := re.findall(r'[^,\s]+', os.environ.get(variable, '')):
            fields[name] = ','.join(words)
    return fields


def header_for(target: targets.Target, flavour: build.Flavour) -> dict[str, str]:
    return {'target': target.name, **(log.VULKAN if flavour.vulkan else {}), 'mesa': flavour.layout.version,
            'variant': flavour.variant, 'build': 'debug' if flavour.debug else 'release', **_provenance(flavour)}


def on(target: targets.Target, variables: Mapping[str, str], header: Mapping[str, str],
       translations: Translations) -> Driver:
    """Whichever build and device the variables choose."""
    vulkan = log.is_vulkan(header)
    runner = build.ensure_tool('mesa-sched-vulkan-runner', True) if vulkan else build.ensure_tool('mesa-sched-runner')
    if vulkan and not runner.exists():
        raise UserError('this copy was installed with -Dvulkan=false; install it again without that')
    return Driver(target, runner, executables.environment(target.family, variables) if vulkan else variables, header,
                  header['variant'] == 'ours', translations)


def prepare(target: targets.Target, flavour: build.Flavour, workload: Workload = Workload([], False)) -> Driver:
    """Without a workload, it takes only .shader_test files, for OpenGL."""
    flavour.require_knowledge_of(target)
    packages.require('measure')
    return on(target, environment.for_target(target, build.ensure(flavour)),
              header_for(target, flavour) | workload.header, workload.translations)
