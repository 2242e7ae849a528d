# SPDX-License-Identifier: MIT
"""Builds what a run needs."""

import os
import re
from pathlib import Path
from typing import Optional

from .. import build, environment, git, packages, targets
from .corpus import Shard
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


def prepare(target: targets.Target, flavour: build.Flavour, shard: Optional[Shard] = None) -> Driver:
    packages.require('measure')
    header = {'target': target.name, 'mesa': flavour.layout.version, 'variant': flavour.variant,
              'build': 'debug' if flavour.debug else 'release', **_provenance(flavour)}
    if shard:
        header['shard'] = str(shard)
    return Driver(target=target,
                  environment=environment.for_target(target, build.ensure(flavour)),
                  runner=build.ensure_tool('mesa-sched-runner'),
                  header=header,
                  has_our_schedulers=flavour.variant == 'ours')
