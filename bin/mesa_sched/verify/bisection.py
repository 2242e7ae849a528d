# SPDX-License-Identifier: MIT
"""Narrows a failure to the shader, pass and block whose schedule causes it, or else to one of our patches.

Each run gives a part of the work to our schedulers and the rest to Mesa's. The drivers' statistics
say which shaders, passes and blocks there are, so each step halves what exists and not what could.
"""
import bisect
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

POLICY = 'MESA_SCHED_POLICY'
# The build under test, for a command that chooses its own. It also says that the policy is no oversight.
VARIANT = 'MESA_SCHED_VARIANT'
FELL_BACK = 'mesa-sched fell back:'
SHADER_RANGE = ('MESA_SCHED_SHADER_BISECT_LO', 'MESA_SCHED_SHADER_BISECT_HI')
BLOCK_RANGE = ('MESA_SCHED_BLOCK_BISECT_LO', 'MESA_SCHED_BLOCK_BISECT_HI')
PASSES = ('nir', 'qpu', 'ir3', 'ir3-post', 'gp', 'elk')

# For a command that hides its stderr. Among 10,000 shaders, one in 1,700 shares this much of its hash.
_BLIND_DIGITS = 6
_BLIND_BLOCKS = 4096

Settings = dict[str, str]


class Call(NamedTuple):
    """One run of a scheduler on one shader."""
    name: str
    shader: str
    stage: str
    blocks: int
    our_blocks: int


class Trial(NamedTuple):
    failed: bool
    output: str


def as_assignments(settings: Settings) -> str:
    return ' '.join(f'{name}={shlex.quote(value)}' for name, value in settings.items())


@dataclass
class Finding:
    """Ranges are inclusive. They hold more than one item only if the failure needs both ends."""
    settings: Settings  # the variables that show the failure
    shaders: list[str] = field(default_factory=list)
    stage: str = ''
    passes: list[str] = field(default_factory=list)
    blocks: list[int] = field(default_factory=list)  # none, if the passes fail with every block in source order
    runs: int = 0
    is_confirmed: bool = False
    is_outside_schedulers: bool = False

    @property
    def assignments(self) -> str:
        return as_assignments(self.settings)

    def __str__(self) -> str:
        if not self.is_confirmed:
            return 'the failure comes and goes, so it could not be narrowed'
        if self.is_outside_schedulers:
            return ("it needs none of our schedulers. `mesa-sched bisect --hardware -- mesa-sched verify FILE`, or the "
                    'same with --software twice, finds the patch')
        shader = (f'{self.stage} shader {self.shaders[0]}'.strip() if len(self.shaders) == 1 else
                  f'shaders {" and ".join(self.shaders)} together')
        blocks = ('with every block in source order' if not self.blocks else f'block {self.blocks[0]}'
                  if len(self.blocks) == 1 else f'blocks {self.blocks[0]} and {self.blocks[1]} together')
        return f'{shader}, pass {" with ".join(self.passes)}, {blocks}'


def read_calls(output: str) -> list[Call]:
    lines = [dict(re.findall(r'(\w+)=(\S+)', line)) for line in re.findall(r'sched stats: (.* ir_blocks=\d+)', output)]
    return [Call(line['pass'], line['shader'], line['stage'], int(line['ir_blocks']), int(line['blocks']))
            for line in lines if line.keys() >= {'pass', 'shader', 'stage', 'blocks'}]


def our_policy(variables: Settings) -> str:
    """It is always spelt out, or driconf could make both sides stock."""
    return variables.get(POLICY) or 'best'


def with_debug_flags(variables: Settings, flags: str) -> Settings:
    return {**variables, 'MESA_SCHED_DEBUG': ','.join(filter(None, (variables.get('MESA_SCHED_DEBUG'), flags)))}


def _narrow(count: int, fails: Callable[[int, int], bool]) -> list[int]:
    """The first and last of a least range that fails, or its one item. All of range(count) is known to fail."""
    last = bisect.bisect_left(range(count - 1), True, key=lambda end: fails(0, end))
    if last == 0 or fails(last, last):
        return [last]
    return [bisect.bisect_left(range(1, last), True, key=lambda start: not fails(start, last)), last]


def find_patch(names: Sequence[str], fails_through: Callable[[str], bool]) -> str:
    """The first with which the series fails. It is known to pass with none of them, and to fail with all."""
    return names[bisect.bisect_left(names[:-1], True, key=fails_through)]


class Bisector:
    """`run` adds the settings to its environment, and must have the drivers print their statistics."""

    def __init__(self, run: Callable[[Settings], Trial], policy: str) -> None:
        self._run = run
        self._calls: set[Call] = set()
        self._finding = Finding({POLICY: policy})

    def fails(self, settings: Settings) -> bool:
        trial = self._run({**self._finding.settings, **settings})
        self._finding.runs += 1
        self._calls.update(read_calls(trial.output))
        return trial.failed

    def _suspects(self) -> list[Call]:
        return [call for call in self._calls if call.shader in self._finding.shaders]

    def _find_shaders(self) -> None:
        known = sorted({call.shader for call in self._calls})

        def name(index: int) -> str:
            return known[index] if known else f'{index:0{_BLIND_DIGITS}x}'

        def within(ends: Sequence[int]) -> Settings:
            return dict(zip(SHADER_RANGE, (name(ends[0]), name(ends[-1]))))

        ends = _narrow(len(known) or 16 ** _BLIND_DIGITS, lambda *ends: self.fails(within(ends)))
        self._finding.settings |= within(ends)
        self._finding.shaders = [name(end) for end in ends]
        self._finding.stage = '/'.join(sorted({call.stage for call in self._suspects()}))

    def _find_passes(self) -> None:
        seen = {call.name for call in self._suspects()}
        needed = self._finding.passes = [name for name in PASSES if name in seen or not seen]
        for name in needed.copy():
            without = {POLICY: f'{self._finding.settings[POLICY]},{name}=stock'}
            if len(needed) > 1 and self.fails(without):
                needed.remove(name)
                self._finding.settings |= without

    def _find_blocks(self) -> None:
        def within(ends: Sequence[int]) -> Settings:
            return dict(zip(BLOCK_RANGE, (str(ends[0]), str(ends[-1]))))

        if self.fails(no_block := within([1, 0])):
            self._finding.settings |= no_block
            return
        count = max((call.blocks for call in self._suspects() if call.name in self._finding.passes),
                    default=_BLIND_BLOCKS)
        self._finding.blocks = _narrow(count, lambda *ends: self.fails(within(ends)))
        self._finding.settings |= within(self._finding.blocks)

    def narrow(self) -> Finding:
        """After fails() has shown that stock passes and that ours fails."""
        self._find_shaders()
        self._find_passes()
        self._find_blocks()
        self._finding.is_confirmed = self.fails({})
        return self._finding
