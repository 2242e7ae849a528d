# SPDX-License-Identifier: MIT
"""What each variant changes in a Mesa tree, and keeping a build tree in step with that."""
import hashlib
import json
import re
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import paths
from .errors import UserError

VARIANTS = ('ours', 'stock', 'checked-stock')


@dataclass(frozen=True)
class Patch:
    name: str
    diffs: dict[str, str]  # by the name that Mesa gives the file

    @property
    def names(self) -> list[str]:
        return list(self.diffs)

    @property
    def text(self) -> str:
        return ''.join(self.diffs.values())


def _diffs(path: Path) -> dict[str, str]:
    text = path.read_text()
    start = '^diff --git a/' if '\ndiff --git ' in f'\n{text}' else '^--- a/'
    return {re.split(r'\s', diff.partition(' a/')[2])[0]: diff
            for diff in re.split(f'(?={start})', text, flags=re.M)[1:]}


def _patch(path: Path, version: str) -> Patch:
    """A file of the same name in patches/VERSION/ replaces the diffs of the files it names, or with none all."""
    override = path.parent / version / path.name
    if not override.exists():
        return Patch(path.name, _diffs(path))
    replaced = _diffs(override)
    return Patch(path.name, {**_diffs(path), **replaced} if replaced and path.exists() else replaced)


@dataclass(frozen=True)
class Overlay:
    files: dict[str, Path]  # ours, by their path inside Mesa
    patches: list[Patch]

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for name, path in self.files.items():
            digest.update(name.encode() + hashlib.sha256(path.read_bytes()).digest())
        for patch in self.patches:
            digest.update(patch.text.encode())
        return digest.hexdigest()

    def patched_names(self) -> list[str]:
        return sorted({name for patch in self.patches for name in patch.names})

    def patched(self, original: Callable[[str], bytes]) -> dict[str, bytes]:
        """The content of each of Mesa's files that the patches change or move."""
        with tempfile.TemporaryDirectory() as directory:
            for name in self.patched_names():
                paths.write_atomically(Path(directory, name), original(name))
            for patch in self.patches:
                result = subprocess.run(['patch', '-p1', '--force', '--fuzz=0', '--no-backup-if-mismatch'], cwd=directory,
                                        input=patch.text, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
                if result.returncode:
                    raise UserError(f'{patch.name} does not apply:\n{result.stdout.strip()}')
            return {path.relative_to(directory).as_posix(): path.read_bytes()
                    for path in Path(directory).rglob('*') if path.is_file()}


def select(version: str, variant: str, root: Path = paths.ROOT) -> Overlay:
    """Stock has only the shim's patch. Checked stock adds the checkers and their hooks, patches 10 to 29."""
    def wants_patch(number: int) -> bool:
        return variant == 'ours' or number == 0 or (variant == 'checked-stock' and (number < 3 or 10 <= number < 30))

    def wants_file(name: str) -> bool:
        if name.startswith('src/tools/') or not name.endswith(('.c', '.cpp', '.h', '/meson.build')):
            return False
        for_checkers = name.startswith(('include/', 'src/util/sched/')) or '/check/' in name
        return variant == 'ours' or (variant == 'checked-stock' and for_checkers)

    patches = {patch.name for directory in (root / 'patches', root / 'patches' / version)
               for patch in directory.glob('*.patch')}
    files = {path.relative_to(root).as_posix(): path for top in ('include', 'src')
             for path in sorted((root / top).rglob('[!.]*')) if path.is_file()}
    return Overlay({name: path for name, path in files.items() if wants_file(name)},
                   [_patch(root / 'patches' / name, version) for name in sorted(patches) if wants_patch(int(name[:2]))])


def sync(tree: Path, overlay: Overlay) -> list[str]:
    """Link our files into a build tree and patch it, undoing any other overlay and leaving alone what is current.

    Returns the names of Mesa's files that have just become links. Their targets may be older than
    their object files, so ninja would not notice.
    """
    originals = tree / '.overlay' / 'originals'
    manifest = tree / '.overlay' / 'paths.json'

    def original(name: str) -> bytes:
        if not (originals / name).exists():
            paths.write_atomically(originals / name, (tree / name).read_bytes())
        return (originals / name).read_bytes()

    contents = overlay.patched(original)
    touched = set(json.loads(manifest.read_text())) if manifest.exists() else set()
    touched |= {*overlay.files, *contents}
    paths.write_atomically(manifest, json.dumps(sorted(touched)).encode())

    replaced = []
    for name in touched:
        path = tree / name
        if name in overlay.files:
            if path.is_symlink() and path.readlink() == overlay.files[name]:
                continue
            if path.exists() and not path.is_symlink():
                original(name)
                replaced.append(name)
            path.unlink(missing_ok=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(overlay.files[name])
        elif name in contents or (originals / name).exists():
            content = contents[name] if name in contents else original(name)
            if path.is_symlink() or not path.exists() or path.read_bytes() != content:
                paths.write_atomically(path, content)
        else:
            path.unlink(missing_ok=True)
    return replaced
