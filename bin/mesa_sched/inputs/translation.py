# SPDX-License-Identifier: MIT
"""What becomes of one program on its way to a runner."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .stages import Stage

_MESA_POSITION = re.compile(r'\b(\d{1,9}):(\d+)\(\d+\): (?:error: )?')


class Untranslatable(Exception):
    """The program reaches no driver. This costs only its own line of the log."""
    kind: str  # in the log


class Skipped(Untranslatable):
    kind = 'skipped'


class Failed(Untranslatable):
    kind = 'failed'


class Refused(Untranslatable):
    kind = 'refused'


@dataclass(frozen=True)
class Translation:
    file: Path  # for the runner
    stages: frozenset[Stage] = frozenset()  # the user's, without the partners that we supply
    source_names: Mapping[int, str] = field(default_factory=dict)  # by the source string number in Mesa's errors
    hint: str = ''  # for when the driver does not take it
    remarks: Sequence[str] = ()

    def reword(self, reason: str) -> str:
        """The driver's reason for a skip or a failure, in terms of the user's files."""
        def position(match: re.Match[str]) -> str:
            name = self.source_names.get(int(match[1]))
            return f'{name}:{match[2]}: ' if name else match[0]

        return _MESA_POSITION.sub(position, reason, count=1) + f' ({self.hint})' * bool(self.hint)


Translations = Mapping[Path, Translation | Untranslatable]  # by the program's name
