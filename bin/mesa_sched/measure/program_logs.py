# SPDX-License-Identifier: MIT
"""Makes logs of two runs of a program, in which the same variants have the same places.

A program does not do the same twice, least of all one that is stopped by the clock. So only the calls that both runs
made are kept, and both sides get the draws of the first.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ..base import child
from ..base.errors import harmless
from . import log
from .capture import Recording

_Messages = Sequence[str]


def _code(messages: _Messages) -> tuple[str, ...]:
    return tuple(message for message in messages if not message.startswith(log.SCHED_STATS))


def _shared_calls(before: Recording, after: Recording) -> dict[str, list[tuple[_Messages, _Messages]]]:
    """By name. A program that is linked again gives the same code again, which counts once."""
    pairs: dict[str, dict[object, tuple[_Messages, _Messages]]] = defaultdict(dict)
    for call, old in before.calls.items():
        if (new := after.calls.get(call)) is not None:
            pairs[call.name].setdefault((_code(old), _code(new)), (old, new))
    return {name: list(its.values()) for name, its in sorted(pairs.items())}


def _weight(draws: int, calls: Iterable[_Messages]) -> int:
    """Which variant a draw took is not known, so they share the draws."""
    stages = Counter(shader[0] for messages in calls for message in messages if (shader := log.parse_shader(message)))
    return -(-draws // max(stages.values(), default=1))


def remarks(before: Recording, after: Recording) -> list[str]:
    notes = []
    for side, own, other in (('stock', before, after), ('ours', after, before)):
        if alone := len(own.calls.keys() - other.calls.keys()):
            notes.append(f'{alone} of the {len(own.calls)} calls that compiled under {side} were not made in the '
                         'other run, and are left out.')
        if own.status:
            notes.append(f'Under {side} the program ended with {child.describe_status(own.status)}.')
    if None in (before.status, after.status):
        notes.append('The program was stopped at the time limit (--seconds).')
    return notes


def lines(before: Recording, after: Recording, vulkan: bool, headers: Sequence[Mapping[str, str]],
          directory: Path) -> list[list[str]]:
    """Both logs for one of the two interfaces, or none if the program did not use it."""
    names = {call.name for call in (*before.calls, *after.calls)}
    if not any((before.is_vulkan(name) or after.is_vulkan(name)) == vulkan for name in names):
        return []

    shared = {name: pairs for name, pairs in _shared_calls(before, after).items() if before.is_vulkan(name) == vulkan}
    logs = []
    for side, recording in enumerate((before, after)):
        entries = [(directory / 'program', log.format_problem(*fault)) for fault in dict.fromkeys(recording.faults)]
        if side and after.status and after.status > 0 and not before.status:
            entries.append((directory / 'program', log.format_problem(log.CRASHED, ': '.join(
                [child.describe_status(after.status), *after.last_words[-1:]]))))
        for name, pairs in shared.items():
            messages = [message for pair in pairs for message in pair[side]]
            if any(before.draws.values()):
                messages.append(f'{log.WEIGHT}: {_weight(before.draws[name], (old for old, _ in pairs))}')
            entries += [(directory / before.path(name), message) for message in messages]
        logs.append([log.format_header({**headers[side], 'timed': 'no'}),
                     *(f'{log.printable(path)} - {harmless(message)}' for path, message in entries),
                     log.format_trailer(0, sum(bool(log.parse_shader(message)) for _, message in entries), 0)])
    return logs
