# SPDX-License-Identifier: MIT
"""The man page and the shells' completion scripts, generated from the parser."""
import argparse
import functools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from .base import paths, releases, targets

SHELLS = ('bash', 'zsh')
# readline would take the verb `build` for the directory of that name, and add a slash.
_BASH_EPILOGUE = '''
_mesa_sched() {
  _shtab_mesa_sched "$@"
  ((COMP_CWORD > 1)) || compopt +o filenames
}
complete -o filenames -F _mesa_sched mesa-sched
'''


def _parsers(parser: argparse.ArgumentParser) -> Iterator[argparse.ArgumentParser]:
    yield parser
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            yield from action.choices.values()


def man_page(parser: argparse.ArgumentParser) -> str:
    from build_manpages.manpage import Manpage

    for one in _parsers(parser):
        # man breaks the lines, for its reader's width.
        one.formatter_class = functools.partial(argparse.HelpFormatter, width=10_000)
    vars(parser).update(man_short_description="measure and check new instruction schedulers for Mesa", _manpage=[
        {'heading': 'see also', 'content': 'The manual is in docs/ of the sources, and is installed in '
                                           'share/doc/mesa-sched. It gives the variables and the exit statuses.'}])
    _, _, body = str(Manpage(parser)).partition('\n')
    # A help text such as ".shader_test files" would be taken for a request, and dropped. Hyphenation splits flags.
    body = re.sub(r"^(?!\.(?:[A-Z]{1,2}|br)(?: |$))(?=[.'])", r'\\&', body, flags=re.MULTILINE)
    return f'.TH MESA-SCHED 1 "" "mesa-sched {paths.version()}" "User Commands"\n.nh\n.ad l\n{body}'


def _words(action: argparse.Action) -> Sequence[str]:
    if action.dest == 'target':
        return [name for target in targets.ALL.values() for name in (target.name, *target.aliases[:1])]
    if '--mesa' in action.option_strings:
        return list(releases.RELEASES)
    return list(map(str, action.choices or ()))


def completion(parser: argparse.ArgumentParser, shell: str) -> str:
    import shtab

    # Each list of words gets a function, since Debian 12's shtab has bash offer only the first of the choices.
    functions: dict[str, str] = {}
    for action in (action for one in _parsers(parser) for action in one._actions):
        action.help = action.help and action.help.replace('%(default)s', str(action.default))
        takes_tree = action.metavar == 'VERSION|PATH'
        if words := ' '.join(_words(action)):
            body = f"compgen {'-d ' * takes_tree}-W '{words}' -- \"$1\""
            vars(action)['complete'] = {
                'bash': functions.setdefault(body, f'_mesa_sched_words_{len(functions)}'),
                'zsh': f'{{compadd {words}; _files -/}}' if takes_tree else f'({words})'}
        elif action.type is Path or action.dest == 'command':
            vars(action)['complete'] = shtab.FILE
    preamble = ''.join(f'{name}() {{ local IFS=" "; {body}; }}\n' for body, name in functions.items())
    return str(shtab.complete(parser, shell, preamble={'bash': preamble})) + _BASH_EPILOGUE * (shell == 'bash')
