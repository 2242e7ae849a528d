# SPDX-License-Identifier: MIT
"""What is known of one file. These classes are the format of the JSON report and of the journal."""
from dataclasses import dataclass, field, replace
from typing import Any

from .bisection import Finding

SAME, CLOSE = 'same', 'close'
MISMATCH, HANG, CRASH, FALLBACK = 'mismatch', 'hang', 'crash', 'fallback'
UNSTABLE, UNDEFINED, BLANK, SKIPPED, REFUSED = 'unstable', 'undefined', 'blank', 'skipped', 'refused'
UNTOUCHED = 'untouched'
FASTER, SLOWER, UNCLEAR = 'faster', 'slower', 'unclear'

PASSES = (SAME, CLOSE)
FAILURES = (MISMATCH, HANG, CRASH, FALLBACK)
MEANINGS = {
    MISMATCH: 'ours differs from stock',
    HANG: 'it never finished',
    CRASH: 'ours crashed, or a checker stopped it',
    FALLBACK: 'our code failed its proof, and the driver compiled the shader another way',
    REFUSED: 'the file cannot be read',
    UNSTABLE: 'not compared: stock differs from itself',
    UNDEFINED: 'not compared: it differs only in pixels that take a derivative in divergent flow',
    UNTOUCHED: 'not compared: our schedulers ordered none of it',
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
    """Ratios are ours over stock. The control is stock again, over stock."""
    workload: str
    clock: str
    stock_seconds: list[float]
    our_seconds: list[float]
    ratio: float  # the samples' geometric mean
    least: float
    greatest: float
    static_ratio: float | None = None
    control_seconds: list[float] = field(default_factory=list)
    # These depend on how many timings the report has.
    interval: list[float] | None = None
    control_interval: list[float] | None = None
    verdict: str = UNCLEAR
    estimate: list[float] | None = None  # its ratio, and those with every wait hidden and with none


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
