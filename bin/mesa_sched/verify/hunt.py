# SPDX-License-Identifier: MIT
"""A whole run of `bisect`: runs the user's command under each setting or build that the bisection asks for."""
import functools
import os

from ..base import child
from ..base.errors import UserError, say
from ..overlay import series
from . import bisection
from .device import Device


class Hunt:
    def __init__(self, command: child.Command, device: Device | None, repeat: int, seconds: float) -> None:
        self._command, self.device, self._repeat, self._seconds = command, device, repeat, seconds
        self.endings: list[child.Ending] = []

    def run(self, settings: bisection.Settings, variant: str = 'ours') -> bisection.Trial:
        variables = bisection.with_debug_flags(self._variables(variant), 'stats')
        fault = ''
        for _ in range(self._repeat):
            # Said first, since the run may take the machine down.
            say(f'run {len(self.endings) + 1}: ' + (bisection.as_assignments(settings) if variant == 'ours' else
                                                    'stock' if variant == 'stock' else f'the series up to {variant}'))
            ending = child.run(self._command, {**variables, **settings}, self._seconds)
            self.endings.append(ending)
            fault = (child.describe_status(ending.status) if ending.status != 0 else
                     'a shader fell back' * (bisection.FELL_BACK in ending.output))
            say(f'   fails: {fault}' if fault else '   passes')
            if fault:
                break
        return bisection.Trial(bool(fault), self.endings[-1].output)

    @functools.cache
    def _variables(self, variant: str) -> bisection.Settings:
        return {**(self.device.for_program(variant) if self.device else os.environ), bisection.VARIANT: variant}

    def refusal(self, reason: str) -> UserError:
        return UserError('\n   '.join([reason, *child.last_words(self.endings[-1].output, 5)]))

    def _find_patch(self) -> int:
        """Each step builds Mesa with the first so many of our patches."""
        if not self.device:
            raise self.refusal("the command fails with Mesa's own schedulers too")

        def fails_through(name: str) -> bool:
            return self.run({bisection.POLICY: 'stock'}, name).failed

        if fails_through('stock'):
            raise self.refusal("the command fails with Mesa's own schedulers too, and with none of our patches")
        stock, ours = ([commit.name for commit in series.select(self.device.flavour.release, variant).commits]
                       for variant in ('stock', 'ours'))
        name = bisection.find_patch([name for name in ours if name not in stock], fails_through)
        print(f'patch {name}\nfound in {len(self.endings)} runs; the command passes with the series before '
              f'patches/{name}.patch, and fails with it')
        return 0

    def find(self) -> int:
        bisector = bisection.Bisector(self.run, bisection.our_policy(dict(os.environ)))
        if bisector.fails({bisection.POLICY: 'stock'}):
            return self._find_patch()
        if not bisector.fails({}):
            raise UserError('the command passes with our schedulers, so there is nothing to find')
        if not any(bisection.read_calls(ending.output) for ending in self.endings):
            say("the command shows none of the drivers' stderr, so this takes about 30 runs more")

        finding = bisector.narrow()
        if not finding.is_confirmed:
            print(f'{finding}; try --repeat {self._repeat * 5}')
            return 1
        print(f'{finding}\nfound in {len(self.endings)} runs; it shows with\n   {finding.assignments}')
        return 0
