# SPDX-License-Identifier: MIT
import argparse
import os

from .. import build
from ..base import paths, releases
from ..base.errors import UserError, say
from ..selftest import expectations
from ..system import packages

HELP = "compare each shader's results on shaders/ with the checked-in table, or refresh the table"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--refresh', action='store_true', help='write the results to expectations/VERSION.txt')
    build.add_arguments(parser, variants=False)


def main(args: argparse.Namespace) -> int:
    if paths.INSTALLED:
        raise UserError('the expectations are not installed; use a checkout or a source tarball')
    if args.refresh and os.environ.get('MESA_SCHED_POLICY'):
        raise UserError('the table holds the default policy; unset MESA_SCHED_POLICY to refresh it')
    flavour = build.flavour_from(args)
    if not expectations.has_table(flavour):
        raise UserError(f'Mesa {flavour.mesa} has no table; only {" and ".join(releases.BASES)} do')
    packages.require('measure')
    if args.refresh:
        say(f'wrote {expectations.refresh(flavour)}')
        return 0
    outcomes = expectations.check(flavour)
    print(f'{sum(outcomes.values())} of {len(outcomes)} targets are as expected')
    return int(not all(outcomes.values()))
