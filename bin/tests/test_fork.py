# SPDX-License-Identifier: MIT
"""`apply` and `patch`, on the real release's files."""
import shutil
import subprocess

import pytest

from mesa_sched import download, fork, paths
from mesa_sched.errors import UserError

REPLACED = 'src/compiler/nir/nir_schedule.c'
PATCHED = 'src/util/meson.build'


@pytest.fixture(scope='module')
def changes():
    return fork.changes(download.DEFAULT_VERSION)


@pytest.fixture
def tree(tmp_path, changes, monkeypatch):
    """The files of the release that the overlay touches."""
    monkeypatch.setattr(fork, 'changes', lambda version: changes)
    root = tmp_path / 'my mesa'
    paths.write_atomically(root / 'VERSION', f'{download.DEFAULT_VERSION}\n'.encode())
    paths.write_atomically(root / 'include/other.h', b'')
    for name, change in changes.items():
        if change.before is not None:
            paths.write_atomically(root / name, change.before, 0o664)
    return root


def snapshot(tree):
    return {str(path.relative_to(tree)): path.is_file() and (path.read_bytes(), path.stat().st_mode)
            for path in tree.rglob('*')}


def test_apply_is_idempotent_and_revert_is_exact(tree):
    before = snapshot(tree)
    assert fork.apply(tree)
    assert (tree / REPLACED).read_bytes() == (paths.ROOT / REPLACED).read_bytes()
    assert not any(path.is_symlink() for path in tree.rglob('*'))
    applied = snapshot(tree)
    assert not fork.apply(tree) and snapshot(tree) == applied
    assert fork.revert(tree) and snapshot(tree) == before
    assert not fork.revert(tree)


def test_the_patch_makes_the_same_tree(tree, tmp_path):
    patched = shutil.copytree(tree, tmp_path / 'patched')
    subprocess.run(['patch', '-p1', '--fuzz=0', '-s'], input=b''.join(fork.as_patch('')), cwd=patched, check=True)
    fork.apply(tree)
    assert subprocess.run(['diff', '-r', '--exclude=.mesa-sched', tree, patched]).returncode == 0


def test_a_newer_overlay_replaces_an_older(tree, changes, monkeypatch):
    before = snapshot(tree)
    monkeypatch.setattr(fork, 'changes', lambda version: {**changes, 'src/gone/old.c': fork.Change(None, b'old')})
    fork.apply(tree)
    monkeypatch.setattr(fork, 'changes', lambda version: changes)
    assert fork.apply(tree) and not (tree / 'src/gone').exists()
    fork.revert(tree)
    assert snapshot(tree) == before


@pytest.mark.parametrize('name, content, cause', [
    ('VERSION', b'24.3.1\n', 'is Mesa 24.3.1'),
    (PATCHED, b'mine', f'differ from .*\n  {PATCHED}'),
    ('include/sched/graph.h', b'mine', 'include/sched/graph.h'),
    (fork.RECORD, b'{"form', 'is damaged'),
    (fork.RECORD, b'{"format": 2}', 'needs a newer'),
])
def test_apply_refuses_with_the_reason(tree, name, content, cause):
    paths.write_atomically(tree / name, content)
    before = snapshot(tree)
    with pytest.raises(UserError, match=cause):
        fork.apply(tree)
    assert snapshot(tree) == before


@pytest.mark.parametrize('action', [fork.apply, fork.revert])
def test_edits_to_an_applied_tree_are_never_lost(tree, action):
    fork.apply(tree)
    (tree / REPLACED).write_text('tuned')
    before = snapshot(tree)
    with pytest.raises(UserError, match=f'would be lost:\n  {REPLACED}'):
        action(tree)
    assert snapshot(tree) == before


def fail_at(monkeypatch, victim):
    write = paths.write_atomically

    def failing(path, *rest):
        if path == victim:
            raise OSError('No space left on device')
        write(path, *rest)
    monkeypatch.setattr(paths, 'write_atomically', failing)


def test_a_failure_halfway_changes_nothing(tree, monkeypatch):
    before = snapshot(tree)
    fail_at(monkeypatch, tree / PATCHED)
    with pytest.raises(OSError, match='No space'):
        fork.apply(tree)
    assert snapshot(tree) == before


@pytest.mark.parametrize('action', [fork.apply, fork.revert])
def test_a_killed_apply_can_be_finished_or_reverted(tree, changes, action):
    before = snapshot(tree)
    fork.apply(tree)
    after = snapshot(tree)
    (tree / PATCHED).write_bytes(changes[PATCHED].before)
    (tree / 'src/util/sched/search.c').unlink()
    assert action(tree)
    assert snapshot(tree) == (after if action is fork.apply else before)
