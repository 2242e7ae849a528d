# SPDX-License-Identifier: MIT
"""The options of the verbs that compile a corpus."""

import argparse
import math
import os
from typing import Callable

from .. import build
from ..base import targets
from .corpus import Shard
from .limits import Limits

_SMALLEST_LIMIT = 0.001
_TARGET_HELP = f'one of: {" ".join(targets.ALL)}, or a name such as pi5, adreno630 or haswell'


def at_least(kind: Callable[[str], float], minimum: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        value = kind(text)
        if not minimum <= value < math.inf:
            raise argparse.ArgumentTypeError(f'must be {minimum:g} or more, not {text}')
        return value
    return number


def _shard(text: str) -> Shard:
    try:
        return Shard.parse(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def add_target(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--target', required=True, metavar='T', help=_TARGET_HELP)


def add_targets(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--target', action='append', metavar='T',
                        help=f'{_TARGET_HELP}; may be repeated (default: {" ".join(targets.DEFAULT)})')


def target_named(name: str, vulkan: bool) -> targets.Target:
    target = targets.lookup(name)
    if vulkan:
        targets.require_vulkan(target)
    return target


def targets_from(args: argparse.Namespace, default: tuple[str, ...] = targets.DEFAULT,
                 vulkan: bool = False) -> list[targets.Target]:
    """Those named, or else the default ones that the chosen Mesa has a driver for."""
    names = args.target or [name for name in build.Flavour(args.mesa).offered(default)
                            if targets.ALL[name].vulkan_driver or not vulkan]
    return list(dict.fromkeys(target_named(name, vulkan) for name in names))


def add_limits(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group('limits for each file')
    defaults, limit = Limits(), at_least(float, _SMALLEST_LIMIT)
    group.add_argument('--time-limit', type=limit, default=defaults.seconds, metavar='SECONDS',
                       help='CPU time (default: %(default)s)')
    group.add_argument('--memory-limit', type=limit, default=defaults.memory_mb, metavar='MIB',
                       help="the compiling process's resident memory (default: %(default)s)")
    group.add_argument('--size-limit', type=limit, default=defaults.size_mb, metavar='MIB',
                       help='larger files are refused unread (default: %(default)s)')


def limits_from(args: argparse.Namespace) -> Limits:
    return Limits(args.time_limit, args.memory_limit, args.size_limit)


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--jobs', '-j', type=at_least(int, 1), default=len(os.sched_getaffinity(0)), metavar='N',
                        help='files to compile at once (default: one for each core)')


def add_distribution(parser: argparse.ArgumentParser) -> None:
    add_jobs(parser)
    parser.add_argument('--shard', type=_shard, metavar='I/N', help='take only the I-th of N parts, counting from 1')
