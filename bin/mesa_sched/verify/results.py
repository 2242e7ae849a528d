# SPDX-License-Identifier: MIT
"""What is known of one file. These classes are the format of the JSON report and of the journal."""
from dataclasses import dataclass, field, replace
from typing import Any

from .bisection import Finding

SAME, CLOSE = 'same', 'close'
MISMATCH, HANG, CRASH = 'mismatch', 'hang', 'crash'
UNSTABLE, UNDEFINED, BLANK, SKIPPED, REFUSED = 'unstable', 'undefined', 'blank', 'skipped', 'refused'

PASSES = (SAME, CLOSE)
FAILURES = (MISMATCH, HANG, CRASH)
MEANINGS = {
    MISMATCH: 'ours differs from stock',
    HANG: 'it never finished',
    CRASH: 'ours crashed, or a checker stopped it',
    REFUSED: 'the file cannot be read',
    UNSTABLE: 'not compared: stock differs from itself',
    UNDEFINED: 'not compared: it differs only in the mipmap level, which a branch can leave undefined',
    BLANK: 'not compared: it draws nothing',
    SKIPPED: 'not compared: it cannot be run here',
    CLOSE: 'equal within the tolerance',
    SAME: 'equal in every bit',
}


@dataclass
class Difference:
    output: str
    detail: str
    images: dict[str, str] = field(default_factory=dict)  # data URIs by caption


@dataclass
class Timing:
    """Ratios are ours over stock. Each sample is a batch on each side, one straight after the other."""
    workload: str
    clock: str
    stock_seconds: list[float]
    our_seconds: list[float]
    ratio: float  # the samples' median
    least: float
    greatest: float
    static_ratio: float | None = None


@dataclass
class Result:
    path: str
    verdict: str
    reason: str = ''
    blocks_scheduled: int = 0
    differences: list[Difference] = field(default_factory=list)
    timings: list[Timing] = field(default_factory=list)
    culprit: Finding | None = None
    source: str = ''  # of a shader that failed

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> 'Result':
        return replace(cls(**fields), differences=[Difference(**one) for one in fields['differences']],
                       timings=[Timing(**one) for one in fields['timings']],
                       culprit=fields['culprit'] and Finding(**fields['culprit']))
