# SPDX-License-Identifier: MIT
"""compile_commands.json for the checkout, so that clangd and clang-tidy see our files with Mesa's flags."""
import json
import shlex
from pathlib import Path

from ..base import paths

DATABASE = paths.ROOT / 'compile_commands.json'
GCC_ONLY = ('-mtls-dialect', '-flifetime-dse', '-fdiagnostics-color')


def write_database(tree: Path, build_dir: Path) -> set[str]:
    """Returns the files that it lists."""
    entries: dict[str, dict[str, object]] = {}
    for directory in (paths.WORK / 'tools', build_dir):
        database = directory / 'compile_commands.json'
        for entry in json.loads(database.read_text()) if database.exists() else ():
            linked = Path(entry['directory'], entry['file'])
            source = linked.resolve()
            if source.is_relative_to(tree) or not source.is_relative_to(paths.ROOT / 'src'):
                continue
            arguments = [str(source) if word == entry['file'] else word for word in shlex.split(entry['command'])
                         if Path(word).name != 'ccache' and not word.startswith(GCC_ONLY)]
            # Beside the link are the headers of Mesa's that the file includes by name.
            arguments[1:1] = ['-iquote', str(linked.parent), '-Wno-unknown-warning-option']
            entries.setdefault(str(source), {'directory': entry['directory'], 'file': str(source),
                                             'arguments': arguments})
    paths.write_atomically(DATABASE, json.dumps(list(entries.values()), indent=1).encode())
    return set(entries)
