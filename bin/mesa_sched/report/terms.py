# SPDX-License-Identifier: MIT
"""What each term of a report means. The definitions are the glossary's."""

import re
from typing import Collection, Iterable, NamedTuple

from ..base import paths
from ..measure.matching import SIGNIFICANT_PERCENT


class Term(NamedTuple):
    names: str  # separated by " / "; a closing N after "#" or "SIMD" stands for a number
    meaning: str
    family: str  # empty, unless only that family's reports use it


_GLOSSARY = (paths.ROOT / 'docs/glossary.md').read_text(encoding='utf-8').partition('## In a report')[2]
_TERMS = [Term(*row) for row in re.findall(r'^\| (?!Term |---)(.+) \| (.+) \| (\w*) ?\|$', _GLOSSARY, re.M)]
_BY_NAME = {name: term for term in _TERMS for name in term.names.split(' / ')}

# One line each, by any of a term's names. The terminal's screen leaves out the terms that have none.
_BRIEFS = {
    'helped': f'Shaders over {SIGNIFICANT_PERCENT}% faster or slower, by the estimate.',
    'starved': 'It runs fewer threads, and saves too little to pay for that.',
    'newly spilling': 'It now keeps values in memory, for lack of registers.',
    'compile': 'The change in CPU time to compile; it varies from run to run.',
    'BVERT': 'A vertex shader cut down to positions, for tiling.',
    'TCS': 'A tessellation control shader.',
    'TES': 'A tessellation evaluation shader.',
    'GEOMETRY_BIN': 'A geometry shader cut down to positions, for tiling.',
    'CL': 'A compute shader.',
    'SIMDN': 'A program that runs N pixels or invocations at once.',
    'vec4': "From Intel's vec4 back end, which keeps Mesa's scheduler.",
    'variant': 'A further variant: the same shader, compiled for other state.',
    'estimate': 'Cycles of run time, summed over the shaders. Nothing ran on a GPU.',
    'range': 'The change if other waves hide every wait, and if they hide none.',
}


def _spelling(name: str) -> str:
    if name in ('#N', 'SIMDN'):
        return rf'{name[:-1]}\d+'
    return f'[{name[0]}{name[0].upper()}]{re.escape(name[1:])}' if name[0].islower() else re.escape(name)


# The longest first, so that "lookups a batch" is not taken for "lookups". A part of a path is no term.
_ANY_NAME = re.compile(r'(?<![\w/.-])(?:{})(?![\w/-]|\.\w)'.format(
    '|'.join(map(_spelling, sorted(_BY_NAME, key=len, reverse=True)))))


def names_in(text: str) -> set[str]:
    found = {re.sub(r'^(#|SIMD)\d+$', r'\1N', word) for word in set(_ANY_NAME.findall(text))}
    return {word if word in _BY_NAME else word[0].lower() + word[1:] for word in found}


def _select(names: Collection[str], families: Collection[str]) -> list[Term]:
    """In the table's order, each under those of its names that are wanted."""
    return [term._replace(names=' / '.join(wanted)) for term in _TERMS
            if term.family in ('', *families) and (wanted := [one for one in term.names.split(' / ') if one in names])]


def shown_in(texts: Iterable[str], families: Collection[str]) -> list[Term]:
    return _select(names_in('\n'.join(texts)), families)


def legend(texts: Iterable[str], families: Collection[str]) -> list[str]:
    briefs = {_BY_NAME[name].meaning: brief for name, brief in _BRIEFS.items()}
    return [f'{term.names}: {briefs[term.meaning]}' for term in shown_in(texts, families) if term.meaning in briefs]


def needed_for(texts: Iterable[str], families: Collection[str]) -> list[Term]:
    """Those that are shown, and those that their definitions use."""
    names = names_in('\n'.join(texts))
    # In a definition these are everyday words.
    plain = {'time', 'compile', 'memory', 'skipped', 'failed', 'full'}
    while more := names_in('\n'.join(term.meaning for term in _select(names, families))) - names - plain:
        names |= more
    return _select(names, families)


def meaning(label: str) -> str:
    """Of a label that is one term, or a sum of them; otherwise nothing."""
    terms = [_BY_NAME.get(name) for name in ([label] if label in _BY_NAME else label.split(' + '))]
    return ' '.join(dict.fromkeys(term.meaning for term in terms if term)) if all(terms) else ''
