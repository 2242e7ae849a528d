# SPDX-License-Identifier: MIT
"""`apply`, `patch` and `--mesa PATH`, on the real release's files."""
import hashlib
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from command import mesa_sched
from mesa_sched import cli
from mesa_sched.base import paths, releases
from mesa_sched.base.errors import UserError
from mesa_sched.build import workspace
from mesa_sched.overlay import fork, install, merge, series
from mesa_sched.system import download, git

RELEASE = releases.base(releases.DEFAULT)
OURS = series.select(RELEASE, 'ours')
REPLACED = 'src/compiler/nir/nir_schedule.c'
MOVED = 'src/compiler/nir/nir_schedule_stock.c'
PATCHED = 'src/broadcom/compiler/vir.c'
PATCHED_LINE = b'v3d_attempt_compile(struct v3d_compile *c)'
FIX = next(commit for commit in OURS.commits if commit.name == 'fixes/gp-negated-select')
AUTHOR = git.as_person('test', 'test@invalid')
MINE = b'# define MINE\n'


@pytest.fixture(scope='module')
def pristine():
    return download.files(RELEASE, OURS.names)


@pytest.fixture
def tree(tmp_path, pristine, monkeypatch):
    """The files of the release that the overlay touches."""
    monkeypatch.setattr(download, 'files', lambda version, names: pristine)
    root = tmp_path / 'my mesa'
    for name, content in {**pristine, 'VERSION': f'{RELEASE}\n'.encode(), 'meson.build': b'',
                          'include/other.h': b''}.items():
        paths.write_atomically(root / name, content, 0o664)
    return root


@pytest.fixture
def own_tree(tree, pristine):
    """Another version, with a line added at the top of each file that we touch."""
    (tree / 'VERSION').write_text(RELEASE.rpartition('.')[0] + '.99-devel\n')
    for name, content in pristine.items():
        (tree / name).write_bytes(MINE + content)
    return tree


def snapshot(tree):
    return {str(path.relative_to(tree)): path.is_file() and (path.read_bytes(), path.stat().st_mode)
            for path in tree.rglob('*')}


def edit(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


def under_git(tree):
    git.must(tree, 'init')
    git.must(tree, 'add', '--all')
    git.must(tree, 'commit', '--message=Mesa', author=AUTHOR)
    return tree


def same_files(one, other):
    return subprocess.run(['diff', '-r', f'--exclude={install.HOME}', '--exclude=.git', one, other]).returncode == 0


def test_apply_is_idempotent_and_revert_is_exact(tree):
    before = snapshot(tree)
    assert fork.apply(tree)
    assert (tree / REPLACED).read_bytes() == (paths.ROOT / REPLACED).read_bytes()
    assert not any(path.is_symlink() for path in tree.rglob('*'))
    applied = snapshot(tree)
    assert not fork.apply(tree) and snapshot(tree) == applied
    assert fork.revert(tree) and snapshot(tree) == before
    assert not fork.revert(tree)


def test_a_tree_of_ones_own_keeps_its_edits_and_gets_a_warning(own_tree, pristine, capsys):
    before = snapshot(own_tree)
    fork.check(own_tree)
    assert snapshot(own_tree) == before and '.99-devel is untested' in capsys.readouterr().err

    fork.apply(own_tree)
    for name, content in merge.outcome(merge.exactly(OURS, pristine.get)).items():
        assert (own_tree / name).read_bytes() == (content.read_bytes() if isinstance(content, Path) else MINE + content)
    assert (own_tree / MOVED).read_bytes().startswith(MINE)
    assert fork.revert(own_tree) and snapshot(own_tree) == before


def test_a_tested_release_with_no_patches_of_its_own_is_merged_with_no_warning(own_tree, capsys):
    version = next(name for name in releases.RELEASES if name != RELEASE == releases.base_for(name))
    (own_tree / 'VERSION').write_text(version)
    by_name = merge.outcome(merge.for_release(version, merge.reader(own_tree), 'ours'))
    fork.apply(own_tree)
    assert 'untested' not in capsys.readouterr().err
    assert by_name[PATCHED].startswith(MINE) and by_name[PATCHED] == (own_tree / PATCHED).read_bytes()


@pytest.mark.parametrize('words', [['apply'], ['apply', '--check'], ['patch', '--mesa'], ['build', '--mesa'],
                                   ['compare', '--mesa'], ['test', '--mesa']])
def test_a_later_branch_than_any_tested_is_refused(tree, words):
    (tree / 'VERSION').write_text('26.10.0-devel\n')
    before = snapshot(tree)
    run = mesa_sched(*words, tree, MESA_SCHED_UNTESTED='')
    assert (run.returncode, run.stdout) == (2, '') and '26.10.0-devel' in run.stderr and '--untested' in run.stderr
    assert snapshot(tree) == before


def test_untested_takes_a_later_branch_and_reverting_needs_no_flag(tree, monkeypatch, capsys):
    def status(*words):
        monkeypatch.setenv('MESA_SCHED_UNTESTED', '')
        monkeypatch.setattr(sys, 'argv', ['mesa-sched', *words, str(tree)])
        return cli.main()

    monkeypatch.setattr(releases, 'NEWEST', '24.3.0')
    before = snapshot(tree)
    assert status('apply') == status('patch', '--mesa') == 2
    assert status('patch', '--untested', '--mesa') == 0 and f'+++ b/{PATCHED}' in capsys.readouterr().out
    assert status('apply', '--untested') == 0 and (tree / MOVED).exists()
    assert status('apply', '--revert') == 0 and snapshot(tree) == before


@pytest.mark.parametrize('version', ['24.3.4', '25.3.0-rc1', '26.1.99'])
def test_no_other_branch_needs_the_flag(tree, version):
    (tree / 'VERSION').write_text(version)
    assert releases.refuse_untested(str(tree)) is None


@pytest.mark.parametrize('action', [fork.apply, fork.check])
def test_a_conflict_names_every_file_and_hunk_and_changes_nothing(own_tree, action):
    edit(own_tree / PATCHED, PATCHED_LINE, PATCHED_LINE + b' /* mine */')
    (own_tree / 'src/util/meson.build').unlink()
    before = snapshot(own_tree)
    with pytest.raises(UserError) as error:
        action(own_tree)
    assert re.search(rf'{PATCHED}, in patches/v3d-ladder.patch: near line \d+:\n<<<<<<< your tree\n.*mine',
                     str(error.value))
    assert 'src/util/meson.build, in patches/engine.patch: the file is missing' in str(error.value)
    assert snapshot(own_tree) == before


def test_a_fix_that_the_tree_has_is_left_out(own_tree, tmp_path, capsys):
    git.must(own_tree, 'apply', str(paths.PATCHES / f'{FIX.name}.patch'))
    # Mesa's own fix of this one is not ours, so only its sign can tell.
    other = next(commit for commit in OURS.commits if commit.name == 'fixes/ir3-jp-end')
    (name, sign), = other.signs.items()
    (own_tree / name).write_bytes(sign.encode() + (own_tree / name).read_bytes())

    fork.apply(own_tree)
    assert {'gp-negated-select', 'ir3-jp-end'} <= set(re.findall(r'[\w-]+', capsys.readouterr().err))
    assert b'move_jp_off_end' not in (own_tree / name).read_bytes()
    fork.write_series(str(own_tree), tmp_path / 'series', AUTHOR)
    assert not any(FIX.message.splitlines()[0] in patch.read_text() for patch in (tmp_path / 'series').iterdir())


def test_a_file_that_is_already_as_in_a_later_release_gets_that_releases_diff(own_tree):
    header = own_tree / 'src/compiler/nir/nir_schedule.h'
    header.write_bytes(header.read_bytes().replace(b'void nir_schedule(', b'bool nir_schedule('))
    fork.apply(own_tree)
    assert b'bool nir_schedule_stock(' in header.read_bytes()


def test_a_later_releases_diff_fits_a_file_that_is_only_partly_as_in_that_release(own_tree):
    sources = own_tree / 'src/freedreno/ir3/meson.build'
    moved = b"  'ir3_postsched.c',\n"
    sources.write_bytes(sources.read_bytes().replace(moved, moved + b"  'ir3_preamble.c',\n"))
    fork.apply(own_tree)
    assert b"'ir3_postsched_stock.c',\n  'ir3_preamble.c'" in sources.read_bytes()


def test_the_record_stays_out_of_git(tree):
    fork.apply(under_git(tree))
    git.must(tree, 'add', '--all')
    listed = git.run(tree, 'ls-files').stdout.decode()
    assert MOVED in listed and install.HOME not in listed


def test_the_patch_makes_the_same_tree(tree, tmp_path):
    patched = shutil.copytree(tree, tmp_path / 'patched')
    subprocess.run(['patch', '-p1', '--fuzz=0', '-s'], input=b''.join(fork.as_patch(RELEASE)), cwd=patched, check=True)
    fork.apply(tree)
    assert same_files(tree, patched)
    with pytest.raises(UserError, match='already has mesa-sched'):
        fork.apply(patched)


def test_the_series_makes_the_same_tree_with_git_am(tree, tmp_path):
    (tmp_path / 'gitconfig').write_text('[user]\nname=From Config\nemail=config@invalid\n[format]\nsignOff=true\n')
    run = mesa_sched('patch', '--series', 'out', '--mesa', RELEASE, cwd=tmp_path,
                     GIT_CONFIG_GLOBAL=str(tmp_path / 'gitconfig'))
    assert run.returncode == 0, run.stderr
    patches = sorted((tmp_path / 'out').iterdir())
    assert patches[0].name.startswith('0001-')

    committed = under_git(shutil.copytree(tree, tmp_path / 'committed'))
    git.must(committed, 'am', '--whitespace=error', *map(str, patches), author=AUTHOR)
    fork.apply(tree)
    assert same_files(tree, committed)
    log = git.run(committed, 'log', f'-{len(patches)}').stdout.decode()
    assert log.count('Author: From Config <config@invalid>') == len(patches)
    assert 'Signed-off-by' not in log and 'Not needed if' not in log

    with pytest.raises(UserError, match='already holds patches'):
        fork.write_series(RELEASE, tmp_path / 'out', AUTHOR)


def test_a_series_invents_no_author(tmp_path):
    run = mesa_sched('patch', '--series', 'out', cwd=tmp_path, GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM='1',
                     GIT_AUTHOR_NAME='')
    assert run.returncode == 2 and 'user.name' in run.stderr and not (tmp_path / 'out').exists()


def test_every_patch_is_in_the_series_in_mesas_style_and_fixes_come_first():
    assert {path.stem for path in paths.PATCHES.rglob('*.patch')} == {Path(commit.name).name for commit in OURS.commits}
    for commit in OURS.commits:
        assert re.match(r'[a-z0-9/-]+: [a-z].*[^.]\n\n\S', commit.message), commit.name
        assert max(map(len, commit.message.splitlines())) <= 80, commit.name
        assert not commit.is_fix or 'Affects ' in commit.message, commit.name
    assert [is_fix for is_fix, _ in itertools.groupby(commit.is_fix for commit in OURS.commits)] == [True, False]


def test_each_fix_applies_alone(pristine):
    for commit in OURS.commits:
        if commit.is_fix:
            step, = merge.exactly(series.Overlay([commit]), pristine.get)
            assert step.changes or RELEASE != releases.OLDEST, commit.name


def test_no_patch_edits_the_lines_of_another(pristine):
    text = b'\n' + b'\n'.join(pristine.values())
    for commit in OURS.commits:
        for diff in commit.diffs.values() if not commit.signs or RELEASE == releases.OLDEST else ():
            for removed in re.findall(r'^-(?!-- a/)(.*\n)', diff.text, re.M):
                assert f'\n{removed}'.encode() in text, (commit.name, removed)


def applied_by_version_0_1(tree):
    """It kept no scheduler of Mesa's, and had a file that has since gone."""
    files = {REPLACED: b'older', PATCHED: b'older too', 'src/util/sched/beam.c': b'gone'}
    for name, content in files.items():
        if (tree / name).exists():
            paths.write_atomically(tree / '.mesa-sched/originals' / name, (tree / name).read_bytes())
        paths.write_atomically(tree / name, content, 0o664)
    (tree / '.mesa-sched/applied.json').write_text(json.dumps({'format': 1, 'mesa': RELEASE, 'files': {
        name: hashlib.sha256(content).hexdigest() for name, content in files.items()}}))


@pytest.mark.parametrize('upgrade', [False, True])
def test_an_older_overlay_upgrades_and_reverts(tree, tmp_path, upgrade):
    before, fresh = snapshot(tree), shutil.copytree(tree, tmp_path / 'fresh')
    applied_by_version_0_1(tree)
    if upgrade:
        assert fork.apply(tree) and fork.apply(fresh) and same_files(tree, fresh)
    assert fork.revert(tree) and snapshot(tree) == before


@pytest.mark.parametrize('name, content, cause', [
    ('VERSION', b'next\n', 'not a version of Mesa'),
    ('include/sched/graph.h', b'mine', 'include/sched/graph.h: the tree has a file of its own'),
    (MOVED, b'mine', f'{MOVED}, is taken'),
    (install.RECORD, b'{"form', 'is damaged'),
    (install.RECORD, b'{"format": 1, "files": {"../other": ""}}', 'outside the tree'),
    (install.RECORD, b'{"format": 2}', 'needs a newer'),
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


OLDER = {'src/both.c': b'older', 'src/dropped.c': b'older', 'src/gone/old.c': b'older'}
NEWER = {'src/both.c': b'newer', 'src/taken.c': b'newer', 'src/new/deep/new.c': b'newer'}
CHANGES = {'apply': ({}, NEWER), 'upgrade': (OLDER, NEWER), 'revert': (OLDER, {})}


def change(tree, wanted):
    assert not install.edited(tree)
    return install.install(tree, RELEASE, wanted) if wanted else install.uninstall(tree)


def small_tree(path, installed):
    for name in ('both', 'dropped', 'taken'):
        paths.write_atomically(path / f'src/{name}.c', name.encode(), 0o600)
    change(path, installed)
    return path


def stopped_at(point, stop, tree, wanted):
    """Calls `stop` in place of the change's `point`th write to the disk. Returns False if there are fewer."""
    calls = itertools.count()

    def counted(function):
        return lambda *words, **options: stop() if next(calls) == point else function(*words, **options)

    if not (child := os.fork()):
        status = 3
        try:
            for name in ('mkdir', 'rmdir', 'unlink', 'replace', 'chmod'):
                setattr(os, name, counted(getattr(os, name)))
            change(tree, wanted)
            status = int(next(calls) > point)
        except InterruptedError:
            status = 1
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, 1)
    return status == 1


@pytest.mark.parametrize('kind', CHANGES)
@pytest.mark.parametrize('then', [NEWER, {}], ids=['finished', 'reverted'])
def test_killed_at_any_point_it_leaves_no_litter(tmp_path, kind, then):
    installed, wanted = CHANGES[kind]
    expected = snapshot(small_tree(tmp_path / 'expected', then))
    for point in itertools.count():
        tree = small_tree(tmp_path / str(point), installed)
        if not stopped_at(point, lambda: os._exit(1), tree, wanted):
            break
        change(tree, then)
        assert snapshot(tree) == expected, point
    assert point > 10


@pytest.mark.parametrize('kind', CHANGES)
def test_a_failure_at_any_point_changes_all_or_nothing(tmp_path, kind):
    def fail():
        raise InterruptedError

    def files(tree):
        return {name: state for name, state in snapshot(tree).items() if not name.startswith(install.HOME)}

    installed, wanted = CHANGES[kind]
    either = [files(small_tree(tmp_path / name, each)) for name, each in (('old', installed), ('new', wanted))]
    for point in itertools.count():
        tree = small_tree(tmp_path / str(point), installed)
        if not stopped_at(point, fail, tree, wanted):
            break
        assert files(tree) in either, point
    assert point > 10


def times(tree):
    return {str(path.relative_to(tree)): path.lstat().st_mtime_ns for path in tree.rglob('*.[ch]')
            if install.HOME not in path.parts}


def test_an_own_tree_is_built_from_a_copy_that_follows_its_edits(own_tree, tmp_path):
    paths.write_atomically(own_tree / 'out/meson-private/coredata.dat', b'')
    copy, before = tmp_path / 'copy', snapshot(own_tree)
    workspace.sync(copy, str(own_tree), 'stock')
    assert (copy / REPLACED).read_bytes() == (own_tree / REPLACED).read_bytes() and not (copy / 'out').exists()
    workspace.sync(copy, str(own_tree), 'ours')
    assert (copy / REPLACED).resolve() == paths.ROOT / REPLACED and snapshot(own_tree) == before

    old_times, old_print = times(copy), workspace.fingerprint(str(own_tree), 'ours')
    edit(own_tree / PATCHED, MINE, b'edited\n')
    (own_tree / 'include/other.h').unlink()
    (own_tree / REPLACED).touch()
    assert workspace.fingerprint(str(own_tree), 'ours') != old_print
    workspace.sync(copy, str(own_tree), 'ours')
    assert (copy / PATCHED).read_bytes().startswith(b'edited') and b'v3d_ladder' in (copy / PATCHED).read_bytes()
    assert {name for name, _ in times(copy).items() ^ old_times.items()} == {PATCHED, 'include/other.h'}


def test_stock_of_an_applied_tree_has_the_edits_made_since(own_tree, pristine, tmp_path):
    fork.apply(own_tree)
    for name in (PATCHED, MOVED):
        edit(own_tree / name, MINE, b'edited\n')
    (own_tree / REPLACED).write_text('tuned')
    copy = tmp_path / 'copy'
    for _ in range(2):
        workspace.sync(copy, str(own_tree), 'stock')
        assert all((copy / name).read_bytes() == b'edited\n' + pristine[name] for name in (PATCHED, REPLACED))
        workspace.sync(copy, str(own_tree), 'ours')
        assert all((copy / name).read_bytes() == (own_tree / name).read_bytes() for name in (PATCHED, REPLACED))


def test_a_trees_commit_is_read_without_writing_to_it(tree):
    assert git.commit_of(tree) is None
    commit = git.run(under_git(tree), 'rev-parse', 'HEAD').stdout.decode()[:12]
    assert git.commit_of(tree) == commit
    (tree / PATCHED).write_text('edited')
    (tree / REPLACED).touch()
    before = snapshot(tree)
    assert git.commit_of(tree) == f'{commit}-dirty' and snapshot(tree) == before


@pytest.mark.parametrize('version, base', [('24.3.4', '25.0.7'), ('25.0.6', '25.0.7'), ('25.3.0-rc1', '25.0.7'),
                                           ('25.2.6', '25.0.7'), ('26.1.2', '26.1.6'), ('26.10.0-devel', '26.1.6')])
def test_a_tree_is_merged_from_the_release_before_it(version, base):
    assert releases.base_for(version) == base
