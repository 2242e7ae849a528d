# SPDX-License-Identifier: MIT
"""The packages for boards, under qemu-user: what their drivers compile, and what they do to a clean system."""
import dataclasses
import functools
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

import clean_root
from command import mesa_sched
from mesa_sched import build
from mesa_sched.base import paths, releases, targets
from mesa_sched.build import cross, debs, environment
from mesa_sched.inputs import discovery, workload
from mesa_sched.inputs.limits import Limits
from mesa_sched.isa import listings
from mesa_sched.measure import drivers, log, session

ARCHITECTURES = ('arm64', 'armhf')
OURS = f'Mesa {releases.NEWEST} (mesa-sched {paths.version()})'
MALI_WORDS = r'(\d{3}( \(@ *\d+\))?:|   ) ([0-9a-f]{8} )+$'


@pytest.fixture(scope='module')
def packaged(tmp_path_factory):
    @functools.cache
    def make(arch):
        """The directory of its packages. They are also unpacked there, in `files`."""
        directory = tmp_path_factory.mktemp(arch)
        result = mesa_sched('package', '--arch', arch, '--output', directory)
        assert result.returncode == 0, result.stderr
        version = f'{paths.version()}+mesa{releases.NEWEST}'
        made = [f'{directory}/{name}_{version}_{arch}.deb' for name in ('mesa-sched-drivers', 'mesa-sched')]
        assert result.stdout.splitlines() == made
        for deb in made:
            subprocess.run(['dpkg-deb', '--extract', deb, directory / 'files'], check=True)
        return directory
    return make


@pytest.mark.parametrize('arch', ARCHITECTURES)
def test_lintian_finds_no_error(packaged, arch):
    result = subprocess.run(['lintian', '--allow-root', '--fail-on=error', *packaged(arch).glob('*.deb')],
                            capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture(scope='module')
def shaders():
    """Ours, and for OpenGL every tenth file in the directory that SHADER_DB names."""
    ours = discovery.find([paths.SHADERS], Limits())[0]
    more = discovery.find([Path(os.environ['SHADER_DB'])], Limits())[0][::10] if os.environ.get('SHADER_DB') else []
    with workload.Workload(ours, vulkan=True).translated(Limits(), build.jobs()) as translated:
        yield {False: workload.Workload([*ours, *more], vulkan=False), True: translated}


def emulated(driver, arch, files, variant):
    """The same driver and runner, from the packages."""
    runner = files / f'qemu-{driver.runner.name}'
    command = [f'qemu-{cross.ARCHITECTURES[arch].cpu}-static', '-L', str(cross.root(arch)),
               '-E', f'LD_PRELOAD={driver.target.shim}', f'{files}/usr/libexec/mesa-sched/{driver.runner.name}']
    paths.write_atomically(runner, f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'.encode(), 0o755)
    variables = environment.for_target(driver.target, files / paths.PACKAGED_DRIVERS.relative_to('/') / variant)
    del variables['LD_PRELOAD']
    return dataclasses.replace(drivers.on(driver.target, variables, driver.header, driver.translations), runner=runner)


def binaries(driver, files):
    """Each file's statistics, and its programs: V3D's and Mali's words, and the driver's hash of Adreno's."""
    family = driver.target.family
    form = listings.FORMATS[family]
    variables = listings.dumping(family, driver.environment, 'gp,pp' * (family == 'mali'))
    code = {'v3d': form.code, 'adreno': form.start, 'mali': MALI_WORDS}[family]
    settings = session.Settings(timed=False)
    found = {}
    for result in session.compile_files(dataclasses.replace(driver, environment=variables), files, settings):
        assert not [message for message in result.messages if message.startswith(log.FAULTS)], result.path
        lines = [line for line in map(listings.without_logger, result.driver_output) if re.match(code, line)]
        found[result.path] = result.messages, lines
    return found


@pytest.fixture(scope='module')
def native(shaders):
    @functools.cache
    def compile_all(name, vulkan):
        driver = drivers.prepare(targets.lookup(name), build.Flavour(releases.NEWEST, vulkan=vulkan, desktop=True),
                                 workload=shaders[vulkan])
        return driver, binaries(driver, shaders[vulkan].files)
    return compile_all


@pytest.mark.parametrize('name, vulkan', [
    *(pytest.param(name, False, id=name) for name in ('v3d42', 'v3d71', 'a630', 'mali400')),
    *(pytest.param(name, True, id=f'{name}-vulkan') for name in ('v3d42', 'v3d71', 'a630', 'a750'))])
@pytest.mark.parametrize('arch', ARCHITECTURES)
def test_every_binary_is_this_machines(packaged, native, arch, name, vulkan):
    driver, expected = native(name, vulkan)
    found = binaries(emulated(driver, arch, packaged(arch) / 'files', 'ours'), list(expected))
    compiled = [messages for messages, lines in expected.values() if lines]
    assert len(compiled) > len(expected) / 5
    assert [path for path in expected if found[path] != expected[path]] == []
    print(f'{len(compiled)} files, {sum(bool(log.parse_shader(line)) for lines in compiled for line in lines)} shaders')


@pytest.mark.parametrize('arch', ARCHITECTURES)
def test_stock_has_none_of_our_code_and_gives_other_binaries(packaged, native, arch):
    driver, ours = native('v3d71', False)
    files = packaged(arch) / 'files'
    for variant in ('stock', 'ours'):
        built = build.ensure(dataclasses.replace(debs.flavour_for(arch), variant=variant))
        assert set(os.listdir(files / 'usr/lib/mesa-sched' / variant)) == set(os.listdir(built))
        for library in ('libgallium-*.so', 'libvulkan_broadcom.so', 'libvulkan_freedreno.so'):
            path, = files.glob(f'usr/lib/mesa-sched/{variant}/{library}')
            assert (b'MESA_SCHED_POLICY' in path.read_bytes()) == (variant == 'ours')
    few = [path for path, (_, lines) in ours.items() if lines][:3]
    assert all(lines and lines != ours[path][1]
               for path, (_, lines) in binaries(emulated(driver, arch, files, 'stock'), few).items())


INSTALL = 'apt-get install --yes --no-install-recommends'
DEBS = '/mnt/*.deb'
SMALL_SHADER = '/usr/share/mesa-sched/bin/mesa_sched/verify/probe.shader_test'
# The system's own drivers, and what asks for their names.
DESKTOP = 'libegl1 libgles2 libgl1-mesa-dri mesa-vulkan-drivers vulkan-tools'


def on_shim(name):
    target = targets.lookup(name)
    return shlex.join(['env', f'LD_PRELOAD={paths.PACKAGED_DRIVERS}/ours/{target.shim}',
                       f'MESA_LOADER_DRIVER_OVERRIDE={target.driver}', *map('='.join, target.variables)])


def names(target, launcher=''):
    """A script that prints GL_VERSION and each driverInfo, as a login on that GPU would see them."""
    return f'''
        {on_shim(target)} {launcher} python3 /mnt/gl_application.py
        sh -lc '{on_shim(target)} {launcher} vulkaninfo --summary' 2>&1 | grep 'driverInfo' | grep -v LLVM
    '''


def whose(output):
    """Of each driver that the output names."""
    return ['ours' if OURS in line else 'system' for line in output.splitlines() if re.search(r'Mesa \d', line)]


@pytest.fixture(scope='module', params=['bookworm', 'trixie'])
def clean(request, packaged):
    """It has what the packages depend on, so that all that they change afterwards is their own doing."""
    if os.geteuid():
        pytest.fail('a clean root needs root: run this stage with sudo')
    files = packaged('arm64')
    (files / 'gl_application.py').write_bytes(Path(__file__).with_name('gl_application.py').read_bytes())
    root = clean_root.bootstrap(request.param, files)
    plan = root.boot(f'apt-get update; {INSTALL} --simulate {DEBS} {DESKTOP}')
    if missing := set(re.findall(r'^Inst (\S+)', plan, re.M)) - {'mesa-sched', 'mesa-sched-drivers'}:
        root.boot(f'{INSTALL} {" ".join(missing)}')
    return root


@pytest.fixture(scope='module')
def board(clean, tmp_path_factory):
    with clean.copied(tmp_path_factory.mktemp('board') / 'root') as root:
        root.boot(f'{INSTALL} {DEBS}')
        yield root


@pytest.mark.parametrize('target', ['pi5', 'a750'])
def test_one_program_runs_on_our_drivers(board, target):
    assert whose(board.boot(names(target, 'mesa-sched-run'))) == ['ours', 'ours']


def test_a_program_that_reaches_for_the_systems_mesa_is_stopped(board):
    output = board.boot(f'{on_shim("pi4")} mesa-sched-run env -u LD_LIBRARY_PATH python3 /mnt/gl_application.py || :')
    assert 'the program was stopped as it loaded' in output and not whose(output)


def test_an_enable_lapses_at_the_next_boot(board):
    before, _, after = board.boot(names('a630') + 'mesa-sched-run --enable' + names('a630')).partition('on trial: ')
    assert (whose(before), whose(after)) == (['system', 'system'], ['ours', 'ours'])
    output = board.boot('mesa-sched-run --status' + names('a630') + 'mesa-sched-run --confirm || echo status $?')
    assert output.startswith('disabled: ') and 'was not confirmed' in output and whose(output) == ['system', 'system']
    assert output.endswith('nothing is on trial in this boot: run --enable, and try the desktop first\nstatus 2\n')


def test_a_confirmed_enable_lasts_until_a_disable(board):
    board.boot('mesa-sched-run --enable; mesa-sched-run --confirm')
    output = board.boot('ldconfig; mesa-sched-run --enable >/dev/null; mesa-sched-run --status' + names('a630'))
    assert output.startswith('enabled: ') and whose(output) == ['ours', 'ours']
    output = board.boot('mesa-sched-run --disable' + names('a630'))
    assert output.startswith("disabled: new programs get the system's Mesa\n") and whose(output) == ['system', 'system']


def test_a_trial_can_be_disabled_and_status_names_what_still_runs(board):
    output = board.boot('''
        mesa-sched-run --enable >/dev/null
        python3 -c 'import ctypes, os; ctypes.CDLL("libgbm.so.1"); os.system("mesa-sched-run --disable")'
        ldconfig -p | grep libgbm''')
    assert output.splitlines()[:2] == ["disabled: new programs get the system's Mesa",
                                       "running on mesa-sched's drivers now: python3"]
    assert re.findall(r'=> (?:/usr)?(.*)', output) == ['/lib/aarch64-linux-gnu/libgbm.so.1']


@pytest.mark.parametrize('words', ['--enable', 'true'])
def test_another_gpu_is_refused(board, words):
    output = board.boot(f'''
        for driver in amdgpu v3d; do
            mkdir -p /sys/class/drm/renderD$driver/device
            ln -s ../../bus/drivers/$driver /sys/class/drm/renderD$driver/device/driver
            mesa-sched-run {words} >/dev/null && echo taken || echo status $?
        done''')
    assert output.endswith("this machine's GPU has: amdgpu\nstatus 2\ntaken\n")


def test_only_root_can_enable(board):
    assert board.boot('setpriv --reuid=nobody mesa-sched-run --enable || echo status $?') == (
        'mesa-sched-run: error: --enable changes the whole system: run it with sudo\nstatus 2\n')


def test_verify_runs_with_no_compiler(board):
    output = board.boot(f'''
        cd /tmp
        if command -v cc gcc g++ meson; then exit 1; fi
        as_user='setpriv --reuid=nobody'
        $as_user mesa-sched verify || echo status $?
        $as_user mesa-sched verify --software --samples 2 --time-limit 600 {SMALL_SHADER}''')
    assert 'no GPU: /dev/dri has no render node' in output and 'status 2' in output
    assert OURS in output and re.search(rf'the stock build, .*Mesa {releases.NEWEST}$', output, re.M)


def test_an_upgrade_ends_an_enable_and_a_purge_leaves_no_trace(clean, tmp_path):
    with clean.copied(tmp_path / 'root') as root:
        before = root.contents()
        confirm = 'mesa-sched-run --enable; mesa-sched-run --confirm'
        root.boot(f'{INSTALL} {DEBS}; mesa-sched --version; {confirm}')
        assert root.contents().keys() > before.keys()
        assert '\ndisabled: ' in root.boot(f'{INSTALL} --reinstall /mnt/mesa-sched-drivers_*; mesa-sched-run --status')
        root.boot(f'{confirm}; apt-get purge --yes mesa-sched mesa-sched-drivers')
        assert root.contents() == before
