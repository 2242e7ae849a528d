# SPDX-License-Identifier: MIT
"""Builds what a run needs."""

from typing import Optional

from .. import build, environment, packages, targets
from .corpus import Shard
from .session import Driver


def prepare(target: targets.Target, flavour: build.Flavour, shard: Optional[Shard] = None) -> Driver:
    packages.require('measure')
    header = {'target': target.name, 'mesa': flavour.mesa, 'variant': flavour.variant,
              'build': 'debug' if flavour.debug else 'release'}
    if shard:
        header['shard'] = str(shard)
    return Driver(target=target,
                  environment=environment.for_target(target, build.ensure(flavour)),
                  runner=build.ensure_tool('mesa-sched-runner'),
                  header=header,
                  has_our_schedulers=flavour.variant == 'ours')
