# SPDX-License-Identifier: MIT
"""What can be said of `package` and mesa-sched-run without building. The stage `arm` does the rest."""
import subprocess

import pytest

from command import mesa_sched
from mesa_sched.base import paths
from mesa_sched.build import cross, environment, flavour
from mesa_sched.system import apt

LAUNCHER = paths.ROOT / 'packaging/mesa-sched-run'


def launch(*words, **variables):
    # With a shim named, it does not ask what this machine's GPU is.
    return subprocess.run([LAUNCHER, *words], env={'PATH': '/usr/bin:/bin', 'LD_PRELOAD': 'no_drm_shim', **variables},
                          capture_output=True, text=True)


def test_the_launcher_sets_what_env_sets(tmp_path, monkeypatch):
    environment.write_vulkan_manifests(tmp_path, flavour.VULKAN_DRIVERS)
    environment.write_desktop_files(tmp_path)
    monkeypatch.setattr('os.environ', {'LD_LIBRARY_PATH': '/mine'})
    expected = {f'{name}={value}'.replace(str(tmp_path), f'{paths.PACKAGED_DRIVERS}/ours')
                for name, value in environment.for_libraries(tmp_path).items()}
    assert len(expected) > 4 and expected <= set(launch('env', LD_LIBRARY_PATH='/mine').stdout.splitlines())


def test_the_launcher_passes_on_words_and_the_status():
    result = launch('--', 'sh', '-c', 'printf "[%s]" "$@"; exit 7', 'sh', 'a b', '*', '', '--enable')
    assert (result.returncode, result.stdout) == (7, '[a b][*][][--enable]')


@pytest.mark.parametrize('words, cause', [((), 'usage: '), (('--',), 'usage: '), (('--enabel',), 'no option --enabel'),
                                          (('--status', 'now'), '--status takes no argument')])
def test_the_launcher_names_bad_input(words, cause):
    result = launch(*words)
    assert (result.returncode, result.stdout) == (2, '') and cause in result.stderr


@pytest.mark.skipif(not apt.available(), reason='needs apt')
@pytest.mark.parametrize('words, cause', [(['--arch', 'aarch64'], 'arm64'),
                                          (['--arch', 'arm64', '--output', __file__], 'is a file')])
def test_package_names_bad_input_before_it_builds(words, cause):
    result = mesa_sched('package', *words)
    assert result.returncode == 2 and cause in result.stderr and 'building' not in result.stderr


def test_no_link_leads_out_of_a_root(tmp_path):
    (tmp_path / 'usr/lib').mkdir(parents=True)
    (tmp_path / 'usr/lib/libz.so').symlink_to('/lib/libz.so.1')
    cross._keep_links_inside(tmp_path)
    assert (tmp_path / 'usr/lib/libz.so').resolve() == tmp_path / 'lib/libz.so.1'
