# SPDX-License-Identifier: MIT
"""Downloads, the overlay, and `env`."""
import argparse
import ast
import functools
import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
import tarfile

import pytest

from command import mesa_sched
from mesa_sched import build
from mesa_sched.base import paths, releases
from mesa_sched.base.errors import UserError
from mesa_sched.build import workspace
from mesa_sched.overlay import series
from mesa_sched.selftest import stages
from mesa_sched.system import apt, download, packages
from mesa_sched.verbs import test as verb_test


@pytest.fixture
def archive(tmp_path, monkeypatch):
    """A one-file release, in an archive that is a directory, on a machine without apt."""
    path = tmp_path / 'archive/mesa-1.0.tar.xz'
    path.parent.mkdir()
    with tarfile.open(path, 'w:xz') as tar:
        member = tarfile.TarInfo('mesa-1.0/VERSION')
        member.size = 3
        tar.addfile(member, io.BytesIO(b'1.0'))
    monkeypatch.setitem(releases.RELEASES, '1.0',
                        releases.Release(hashlib.sha256(path.read_bytes()).hexdigest(), (), None))
    monkeypatch.setattr(download, 'ARCHIVE', path.parent.as_uri())
    monkeypatch.setattr(paths, 'CACHE', tmp_path / 'cache')
    monkeypatch.setattr(apt, 'available', lambda: False)
    monkeypatch.delenv('MESA_SCHED_TARBALL', raising=False)
    return path


def test_a_bad_hash_is_named_and_a_rerun_recovers(archive):
    good = archive.read_bytes()
    archive.write_bytes(good[:-5])
    with pytest.raises(UserError, match='has SHA-256 .* but Mesa 1.0 has'):
        download.tarball('1.0')
    archive.write_bytes(good)
    assert download.tarball('1.0').read_bytes() == good


def test_a_failed_download_is_named_and_a_rerun_recovers(archive):
    moved = archive.rename(archive.with_name('away'))
    with pytest.raises(UserError, match='could not download Mesa 1.0'):
        download.tarball('1.0')
    moved.rename(archive)
    assert download.tarball('1.0').exists()


@pytest.mark.parametrize('superseded, asked', [('', 'mesa/a-suite'), ('1.0-1~bpo1', 'mesa=1.0-1~bpo1')])
def test_a_superseded_release_is_asked_for_by_its_version(archive, monkeypatch, superseded, asked):
    def fetch(kind, suite, request, directory):
        if (suite, request[-1]) == ('a-suite', asked):
            (directory / 'mesa_1.0.orig.tar.xz').write_bytes(content)

    content = archive.read_bytes()
    archive.unlink()
    monkeypatch.setitem(releases.RELEASES, '1.0',
                        releases.Release(hashlib.sha256(content).hexdigest(), ('a-suite',), None, superseded))
    monkeypatch.setattr(apt, 'available', lambda: True)
    monkeypatch.setattr(apt, 'fetch', fetch)
    assert download.tarball('1.0').read_bytes() == content


def test_a_named_tarball_is_checked_and_never_deleted(archive, monkeypatch):
    archive.write_bytes(b'not Mesa')
    monkeypatch.setenv('MESA_SCHED_TARBALL', str(archive))
    with pytest.raises(UserError, match='check MESA_SCHED_TARBALL'):
        download.tarball('1.0')
    assert archive.exists()


def test_an_interrupted_extraction_leaves_nothing_behind(archive, tmp_path):
    paths.write_atomically(tmp_path / 'tree.partial/half-written', b'')
    download.extract('1.0', tmp_path / 'tree')
    assert os.listdir(tmp_path / 'tree') == ['VERSION']


def test_other_distributions_are_told_what_to_install(tmp_path, monkeypatch):
    (tmp_path / 'some.txt').write_bytes(b'# A comment\r\n\r\ndash command:sh\r\nabsent-tool command:absent-tool\r\n')
    monkeypatch.setattr(packages, 'REQUIREMENTS', tmp_path)
    monkeypatch.setattr(apt, 'available', lambda: False)
    with pytest.raises(UserError, match='run again: absent-tool$'):
        packages.require('some')


def test_an_interrupted_configuration_starts_afresh(tmp_path):
    (tmp_path / 'meson.build').write_text("project('p')\n")
    paths.write_atomically(tmp_path / 'out/meson-private/coredata.dat', b'cut short')
    build.configure(tmp_path, tmp_path / 'out', ())
    assert (tmp_path / 'out/build.ninja').exists()


def one_line_patch(old, new):
    return f'diff --git a/src/b.c b/src/b.c\n--- a/src/b.c\n+++ b/src/b.c\n@@ -1 +1 @@\n-{old}\n+{new}\n'


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name, text in {
        'tree/src/a.c': 'stock\n', 'tree/src/b.c': 'one\n', 'root/src/a.c': 'ours\n', 'root/src/x/check/c.c': 'check\n',
        'root/patches/series': '\ufeff# Comment\r\n\r\nc checked-stock\r\n  src/x/ # More\r\nb ours src/a.c\r\n',
        'root/patches/c.patch': 'Only our files\n', 'root/patches/b.patch': one_line_patch('one', 'two'),
    }.items():
        paths.write_atomically(tmp_path / name, text.encode())
    monkeypatch.setattr(series, 'select', functools.partial(series.select, root=tmp_path / 'root'))
    return tmp_path


def contents_as(project, variant):
    workspace.sync(project / 'tree', releases.OLDEST, variant)
    return {path.name: path.read_text().strip() for path in (project / 'tree/src').rglob('*.c')}


def test_a_tree_moves_between_variants(project):
    for _ in range(2):
        assert contents_as(project, 'ours') == {'a.c': 'ours', 'b.c': 'two', 'c.c': 'check'}
        assert contents_as(project, 'stock') == {'a.c': 'stock', 'b.c': 'one'}
        assert contents_as(project, 'checked-stock') == {'a.c': 'stock', 'b.c': 'one', 'c.c': 'check'}
    assert (project / 'root/src/a.c').read_text() == 'ours\n'


def test_a_current_tree_is_not_touched(project):
    assert workspace.sync(project / 'tree', releases.OLDEST, 'ours') == ['src/a.c']
    before = (project / 'tree/src/b.c').stat()
    assert workspace.sync(project / 'tree', releases.OLDEST, 'ours') == []
    assert (project / 'tree/src/b.c').stat().st_mtime_ns == before.st_mtime_ns


@pytest.mark.parametrize('name, text, cause', [
    ('tree/src/b.c', 'three\n', 'patches/b.patch does not apply'),
    ('root/src/new.c', '', 'no line of .* brings in src/new.c'),
    ('root/patches/series', 'b mine\n', 'b must be followed by one of stock'),
    ('root/patches/b.patch', one_line_patch('one', 'two').partition('\n')[2], 'write it with `git diff`'),
])
def test_a_fault_in_the_overlay_is_named(project, name, text, cause):
    (project / name).write_text(text)
    with pytest.raises(UserError, match=cause):
        contents_as(project, 'ours')


def test_a_release_can_have_its_own_diff_of_a_file(project):
    paths.write_atomically(project / f'root/patches/{releases.OLDEST}/b.patch', one_line_patch('one', 'three').encode())
    assert contents_as(project, 'ours')['b.c'] == 'three'


def test_what_is_stated_of_a_release_is_what_its_tree_shows():
    flavour = build.Flavour(debug=True)
    build.ensure(flavour)
    assert releases.layout(str(flavour.tree)) == flavour.layout


def test_configuring_names_what_a_tree_lacks(tmp_path):
    (tmp_path / 'meson.build').write_text("project('p')\nfs = import('fs')\nliblima = 0\nsubdir('configure')\n")
    shutil.copytree(paths.ROOT / 'src/util/sched/configure', tmp_path / 'configure')
    with pytest.raises(UserError, match=r'mesa-sched needs gpir_regalloc_prog\( in src/.*/gpir.h'):
        build.configure(tmp_path, tmp_path / 'out', ())


def test_every_imported_module_is_installed_before_the_first_stage(monkeypatch):
    nodes = [node for path in (paths.ROOT / 'bin/mesa_sched').rglob('*.py')
             for node in ast.walk(ast.parse(path.read_text()))]
    names = {*(alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names),
             *(node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level)}
    third_party = {name.partition('.')[0] for name in names} - sys.stdlib_module_names
    assert 'jinja2' in third_party

    probes = []
    monkeypatch.setattr(packages, 'require', packages.require.__wrapped__)
    monkeypatch.setattr(packages, '_missing', lambda wanted: probes.extend(sum(wanted.values(), [])))
    monkeypatch.setitem(verb_test.STAGES, 'lint', lambda flavour, match: stages.Tally(['lint']))
    verb_test.main(argparse.Namespace(only=['lint'], mesa=releases.DEFAULT, match='', samples=False))
    assert {f'module:{name}' for name in third_party} <= set(probes)


def test_samples_follow_the_stages_and_one_that_finds_no_test_fails(monkeypatch, capsys):
    for stage, passed in (('unit', ['a']), ('portability', ['b']), ('vulkan', [])):
        monkeypatch.setitem(verb_test.STAGES, stage, lambda flavour, match, passed=passed: stages.Tally(passed))
    assert verb_test.main(argparse.Namespace(only=['unit'], mesa=releases.DEFAULT, match='', samples=True)) == 1
    assert capsys.readouterr().out == 'FAILED: the sample of vulkan passed no test\n2 passed, 1 failed\n'


def test_an_engine_test_builds_no_driver(monkeypatch):
    goals = []
    monkeypatch.setattr(build, 'ensure', None)
    monkeypatch.setattr(build, 'ninja', lambda tree, directory, more, real=build.ninja: (goals.extend(more),
                                                                                         real(tree, directory, more)))
    tally = stages.unit(build.Flavour(debug=True), 'sched_example')
    assert tally.passed and not tally.failed
    assert [goal for goal in goals if not goal.startswith('src/tools/')] == ['build.ninja',
                                                                             'src/util/sched/tests/sched_example']


def test_stock_has_the_shims_patches_and_nothing_else():
    stock = series.select(releases.OLDEST, 'stock')
    assert not stock.files
    assert stock.names == {'src/broadcom/drm-shim/v3d_noop.c', 'src/freedreno/drm-shim/freedreno_noop.c',
                           *(f'src/drm-shim/{name}' for name in ('device.c', 'drm_shim.c', 'drm_shim.h')),
                           'src/gallium/frontends/dri/drisw.c'}


def test_env_runs_the_command_here_and_adds_no_output(tmp_path):
    result = mesa_sched('env', '--target', 'a630', '--debug', '--', 'sh', '-c', 'echo "$PWD $FD_GPU_ID"; exit 7',
                        cwd=tmp_path)
    assert (result.returncode, result.stdout) == (7, f'{tmp_path} 630\n')


@pytest.mark.parametrize('name', ['libEGL.so', 'libEGL.so.1', 'libGLESv2.so', 'libGLESv2.so.2', 'libgbm.so'])
def test_env_hides_the_systems_libraries_under_either_name(name):
    result = mesa_sched('env', '--software', '--debug', '--', sys.executable, '-c',
                        f'import ctypes; ctypes.CDLL("{name}"); print(open("/proc/self/maps").read())')
    assert result.returncode == 0, result.stderr
    assert f'{build.ensure(build.Flavour(debug=True))}/{name}' in result.stdout


def test_a_raspberry_pis_display_device_has_a_driver():
    result = mesa_sched('env', '--software', '--debug', '--', 'env', '-u', 'LIBGL_ALWAYS_SOFTWARE', '-u',
                        'GALLIUM_DRIVER', 'LD_PRELOAD=libvc4_noop_drm_shim.so',
                        build.ensure_tool('mesa-sched-runner'), paths.SHADERS / 'ui/distance-field-text.shader_test')
    assert result.returncode == 0 and 'driver missing' not in result.stderr, result.stderr


@pytest.mark.parametrize('arguments, cause', [
    (['--target', 'voodoo2', '--', 'true'], 'unknown target "voodoo2"'),
    (['--target', 'a630', '--mesa', '24.0', '--', 'true'], 'Mesa 24.0 is not supported'),
    (['--target', 'a630', '--debug', '--', './absent'], 'cannot run ./absent'),
])
def test_env_names_bad_input(arguments, cause):
    result = mesa_sched('env', *arguments)
    assert result.returncode == 2 and cause in result.stderr and 'Traceback' not in result.stderr


def test_builds_cannot_see_another_python(tmp_path, monkeypatch):
    paths.write_atomically(tmp_path / 'shims/python3', b'', 0o755)
    monkeypatch.setenv('PATH', f'{tmp_path}/shims:{tmp_path}/compilers')
    assert build.tool_environment(tmp_path)['PATH'].split(':') == [f'{tmp_path}/compilers',
                                                                   str(Path(sys.executable).parent)]


@pytest.mark.skipif(not apt.available(), reason='needs dpkg')
def test_no_package_that_comes_after_the_first_build_changes_it():
    flavour = build.Flavour(debug=True)
    build.ensure(flavour)
    found = {f'{dependency["name"]}.pc' for dependency in
             json.loads((flavour.build_dir / 'meson-info/intro-dependencies.json').read_text())}
    named = {path.stem: {line.split()[0] for line in path.read_text().splitlines() if not line.startswith('#')}
             for path in packages.REQUIREMENTS.glob('*.txt')}

    def found_in(names):
        files = subprocess.run(['dpkg-query', '--listfiles', *names], capture_output=True, text=True).stdout
        return found & set(map(os.path.basename, files.splitlines()))

    assert 'libdrm.pc' in found_in(named['build'])
    assert not found_in(set().union(*named.values()) - named['build'])


def test_the_drivers_take_little_of_the_static_thread_storage():
    """glibc has only a few hundred bytes of it for all that a program loads late. mpv leaves less than 512."""
    library, = build.ensure(build.Flavour(debug=True)).glob('libgallium-*.so')
    segments = subprocess.check_output(['readelf', '--segments', '--wide', library], text=True)
    size, = (int(line.split()[5], 16) for line in segments.splitlines() if line.split()[:1] == ['TLS'])
    assert size <= 128
