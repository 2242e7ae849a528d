# SPDX-License-Identifier: MIT
"""Git as a tool for patching and merging scratch files, where the user's configuration must make no difference."""
import os
import subprocess
from pathlib import Path

from ..base.errors import UserError


def run(directory: Path, *words: str, text: bytes = b'',
        author: dict[str, str] | None = None) -> subprocess.CompletedProcess[bytes]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith('GIT_')}
    environment |= {'GIT_CONFIG_GLOBAL': os.devnull, 'GIT_CONFIG_NOSYSTEM': '1', 'XDG_CONFIG_HOME': os.devnull,
                    'GIT_CEILING_DIRECTORIES': str(directory.resolve().parent), **(author or {})}
    return subprocess.run(['git', *words], cwd=directory, input=text, env=environment, capture_output=True)


def must(directory: Path, *words: str, text: bytes = b'', author: dict[str, str] | None = None) -> None:
    result = run(directory, *words, text=text, author=author)
    if result.returncode:
        raise UserError(f'git {words[0]} failed: {result.stderr.decode(errors="replace").strip()}')


def as_person(name: str, email: str) -> dict[str, str]:
    """The variables that make commits this person's."""
    return {f'GIT_{role}_{field}': value for role in ('AUTHOR', 'COMMITTER')
            for field, value in (('NAME', name), ('EMAIL', email))}


def identity() -> dict[str, str]:
    """The same for the user, as git is configured here. Nothing is guessed."""
    result = subprocess.run(['git', '-c', 'user.useConfigOnly=true', 'var', 'GIT_AUTHOR_IDENT'], capture_output=True,
                            text=True)
    if result.returncode:
        raise UserError("a series needs an author; set git's user.name and user.email")
    name, _, rest = result.stdout.partition(' <')
    return as_person(name, rest.partition('>')[0])


def commit_of(tree: Path) -> str | None:
    """What a user's tree has checked out, with "-dirty" if it is edited. This writes nothing, not even the index."""
    def ask(*words: str) -> str:
        return subprocess.run(['git', '--no-optional-locks', '-C', tree, *words], capture_output=True, text=True,
                              errors='replace').stdout.strip()
    commit = ask('rev-parse', '--verify', '--quiet', 'HEAD') if (tree / '.git').exists() else ''
    return commit[:12] + '-dirty' * bool(ask('status', '--porcelain', '--untracked-files=no')) if commit else None
