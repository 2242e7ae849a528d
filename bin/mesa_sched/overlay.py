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
class Overlay:
    files: dict[str, Path]  # ours, by their path inside Mesa
    patches: list[Path]

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for name, path in [*self.files.items(), *((patch.name, patch) for patch in self.patches)]:
            digest.update(name.encode() + hashlib.sha256(path.read_bytes()).digest())
        return digest.hexdigest()

    def patched_names(self) -> list[str]:
        return sorted({name for patch in self.patches for name in re.findall(r'^--- a/(\S+)', patch.read_text(), re.M)})

    def patched(self, original: Callable[[str], bytes]) -> dict[str, bytes]:
        """The content of each of Mesa's files that the patches change."""
        names = self.patched_names()
        with tempfile.TemporaryDirectory() as directory:
            for name in names:
                paths.write_atomically(Path(directory, name), original(name))
            for patch in self.patches:
                result = subprocess.run(['patch', '-p1', '--force', '--fuzz=0', '-d', directory, '-i', patch],
                                        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
                if result.returncode:
                    raise UserError(f'{patch} does not apply:\n{result.stdout.strip()}')
            return {name: Path(directory, name).read_bytes() for name in names}


def select(version: str, variant: str, root: Path = paths.ROOT) -> Overlay:
    """Stock has only the shim's patch. Checked stock adds the checkers and their hooks, patches 10 to 29."""
    def wants_patch(number: int) -> bool:
        return variant == 'ours' or number == 0 or (variant == 'checked-stock' and (number < 3 or 10 <= number < 30))

    def wants_file(name: str) -> bool:
        if name.startswith('src/tools/') or not name.endswith(('.c', '.cpp', '.h', '/meson.build')):
            return False
        for_checkers = name.startswith(('include/', 'src/util/sched/')) or '/check/' in name
        return variant == 'ours' or (variant == 'checked-stock' and for_checkers)

    # A patch in patches/VERSION/ takes the place of the one with its name. One without hunks only cancels it.
    patches = {patch.name: patch for directory in (root / 'patches', root / 'patches' / version)
               for patch in directory.glob('*.patch')}
    files = {path.relative_to(root).as_posix(): path for top in ('include', 'src')
             for path in sorted((root / top).rglob('[!.]*')) if path.is_file()}
    return Overlay({name: path for name, path in files.items() if wants_file(name)},
                   [patch for name, patch in sorted(patches.items())
                    if wants_patch(int(name[:2])) and '\n@@ ' in patch.read_text()])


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
        elif (originals / name).exists():
            content = contents.get(name, original(name))
            if path.is_symlink() or not path.exists() or path.read_bytes() != content:
                paths.write_atomically(path, content)
        elif path.is_symlink():
            path.unlink()
    return replaced
