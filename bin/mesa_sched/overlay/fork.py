# SPDX-License-Identifier: MIT
"""Turn a user's own Mesa tree into the fork and back, or give the same change as a patch or as commits."""
import difflib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..base import paths, releases
from ..base.errors import UserError, say
from ..system import download, git
from . import install, merge, series


def _content(file: bytes | Path) -> bytes:
    return file.read_bytes() if isinstance(file, Path) else file


def before_overlay(tree: Path) -> merge.Reader:
    record = install.record_of(tree)
    return lambda name: merge.reader(Path())(str(install.original_path(tree, record, name)))


def has_the_commits(tree: Path) -> bool:
    """Whether the schedulers came in some other way than by `apply`."""
    return before_overlay(tree)('include/sched/options.h') is not None


def steps_for(tree: Path, original: merge.Reader, variant: str = 'ours') -> list[merge.Step]:
    version = releases.version_of(tree)
    base = releases.base_for(version)
    if has_the_commits(tree):
        raise UserError(f'{tree} already has mesa-sched, from a patch or from commits; take those out first')
    if version not in releases.RELEASES:
        say(f'warning: Mesa {version} is untested; merging the overlay for {base}')
    return merge.onto(original, base, variant)


def _refuse_edits(tree: Path) -> None:
    if names := install.edited(tree):
        raise UserError('\n  '.join([f'{tree} is unchanged, because these files have been edited since the overlay '
                                     'was applied, and the edits would be lost:', *names]))


def check(tree: Path) -> list[merge.Step]:
    """All that apply() does, short of writing."""
    releases.version_of(tree)
    _refuse_edits(tree)
    steps = steps_for(tree, before_overlay(tree))
    if dropped := [Path(step.commit.name).name for step in steps if step.commit.is_fix and not step.changes]:
        say(f'leaving out the fixes that the tree has: {", ".join(dropped)}')
    return steps


def apply(tree: Path) -> bool:
    """Apply the overlay, in place of any earlier one. Returns whether the tree changed."""
    wanted = {name: _content(file) for name, file in merge.outcome(check(tree)).items()}
    return bool(install.install(tree, releases.version_of(tree), wanted))


def revert(tree: Path) -> bool:
    """Returns whether there was an overlay to remove."""
    if not (tree / install.RECORD).exists():
        releases.version_of(tree)
    _refuse_edits(tree)
    return install.uninstall(tree)


def _steps(mesa: str) -> tuple[merge.Reader, list[merge.Step]]:
    if mesa not in releases.RELEASES:
        original = before_overlay(Path(mesa))
        return original, steps_for(Path(mesa), original)
    original = download.files(mesa, series.select(releases.base(mesa), 'ours').names).get
    return original, merge.for_release(mesa, original, 'ours')


def as_patch(mesa: str) -> Iterator[bytes]:
    """A plain diff, since Debian's source format takes no renames."""
    original, steps = _steps(mesa)
    for name, file in merge.outcome(steps).items():
        before = original(name)
        old_name = '/dev/null' if before is None else f'a/{name}'
        for line in difflib.diff_bytes(difflib.unified_diff, (before or b'').splitlines(True),
                                       _content(file).splitlines(True), old_name.encode(), f'b/{name}'.encode()):
            yield line if line.endswith(b'\n') else line + b'\n\\ No newline at end of file\n'


def write_series(mesa: str, directory: Path, author: dict[str, str]) -> int:
    """Returns the number of commits."""
    if any(directory.glob('*.patch')):
        raise UserError(f'{directory} already holds patches, which `git am` would mix with the new ones')
    original, steps = _steps(mesa)
    steps = [step for step in steps if step.changes or step.commit.files]

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)

        def commit(message: str, files: dict[str, bytes | None]) -> None:
            for file, content in files.items():
                if content is None:
                    (scratch / file).unlink(missing_ok=True)
                else:
                    paths.write_atomically(scratch / file, content)
            git.must(scratch, 'add', '--all')
            git.must(scratch, 'commit', '--no-verify', '--cleanup=whitespace', '--file=-', text=message.encode(),
                     author=author)

        git.must(scratch, 'init')
        commit('Mesa', {file: original(file) for step in steps for file in step.changes})
        for step in steps:
            ours = {file: path.read_bytes() for file, path in step.commit.files.items()}
            commit(step.commit.message, step.changes | ours)
        git.must(scratch, 'format-patch', '--no-signature', '--full-index', f'-{len(steps)}',
                 f'--output-directory={directory.absolute()}')
    return len(steps)
