# SPDX-License-Identifier: MIT
"""Fetch from any Debian suite, through the mirror that apt is configured with, without changing that configuration."""
import shutil
import subprocess
import tempfile
from pathlib import Path

from ..base import child
from ..base.errors import UserError

KEYRING = Path('/usr/share/keyrings/debian-archive-keyring.gpg')


def available() -> bool:
    return shutil.which('apt-get') is not None and KEYRING.exists()


def mirror() -> str:
    listing = subprocess.run(['apt-get', 'indextargets', '--no-release-info', '--format', '$(REPO_URI) $(RELEASE)'],
                             capture_output=True, text=True).stdout
    for line in listing.splitlines():
        uri, _, suite = line.rpartition(' ')
        if suite in ('bookworm', 'trixie', 'forky', 'sid', 'oldstable', 'stable', 'testing', 'unstable'):
            return uri
    raise UserError("apt's sources name no Debian mirror")


def fetch(kind: str, suite: str, request: list[str], directory: Path, settings: tuple[str, ...] = ()) -> None:
    """Run `apt-get REQUEST` in `directory`, with the one `kind` (deb or deb-src) source `suite`."""
    with tempfile.TemporaryDirectory() as name:
        state = Path(name)
        for part in ('lists/partial', 'cache/archives/partial', 'parts'):
            (state / part).mkdir(parents=True)
        (state / 'sources.list').write_text(f'{kind} [signed-by={KEYRING}] {mirror()} {suite} main\n')
        options = [f'-oDir::Etc::SourceList={state}/sources.list', f'-oDir::Etc::SourceParts={state}/parts',
                   f'-oDir::State::Lists={state}/lists', f'-oDir::Cache={state}/cache', '-oAcquire::Languages=none',
                   *settings]
        for command in (['update', '--error-on=any'], request):
            result = child.complete(['apt-get', *options, *command], cwd=directory, stdout=subprocess.PIPE,
                                    stderr=subprocess.PIPE, text=True)
            if result.returncode:
                raise UserError(f'apt-get {" ".join(command)} failed for {suite}: {result.stderr.strip()}')


def fetch_with_dependencies(suite: str, architectures: list[str], names: list[str], directory: Path) -> None:
    """Download all that a system with nothing installed would need for them."""
    (directory / 'partial').mkdir()
    (directory / 'status').touch()
    fetch('deb', suite, ['install', '--download-only', '--no-install-recommends', '--yes', *names], directory,
          (f'-oDir::State::status={directory}/status', f'-oDir::State::extended_states={directory}/extended_states',
           f'-oDir::Cache::archives={directory}', f'-oAPT::Architectures={",".join(dict.fromkeys(architectures))}'))
