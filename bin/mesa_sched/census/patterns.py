# SPDX-License-Identifier: MIT
"""The kinds of pattern, worded alike for every GPU. The stored census and the excuses match this text."""

import functools
import itertools
from collections.abc import Iterable, Iterator

# A pattern, and the address of the instruction that completes it.
Found = Iterator[tuple[str, int]]


def does(description: str) -> str:
    return f'does: {description}'


def shared(operations: Iterable[Iterable[str]]) -> set[str]:
    """Each trait of one operation with each of another, for the operations of one instruction."""
    return {'shares: {} + {}'.format(*sorted(traits))
            for pair in itertools.combinations(operations, 2) for traits in itertools.product(*pair)}


@functools.cache
def slot(place: str, trait: str) -> str:
    return f'slot: {place} holds {trait}'


@functools.cache
def timing(producer: str, consumer: str, verb: str, distance: int | str, across_branch: bool) -> str:
    return f'timing: {producer}, then {consumer} {verb} it{" across a branch" * across_branch} at distance {distance}'
