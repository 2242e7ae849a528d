# SPDX-License-Identifier: MIT
"""What a build and an installation of packages show, and what they keep in their logs."""
import re
import sys

import pytest

from mesa_sched import build
from mesa_sched.base import paths, progress
from mesa_sched.base.errors import UserError
from mesa_sched.system import apt, packages
from terminal import on_terminal

STEPS = 30
PROJECT = f'''project('p', 'c')
executable('program', 'program.c', c_args : '-DON_THE_COMMAND_LINE')
foreach number : range({STEPS})
  custom_target(f'step@number@', output : f'step@number@', command : ['sh', '-c', 'sleep 0.03; echo chatter; >$0',
                '@OUTPUT@'], build_by_default : true)
endforeach
'''


@pytest.fixture
def project(tmp_path, capfd, monkeypatch):
    monkeypatch.setenv('MESA_SCHED_JOBS', '2')
    monkeypatch.setenv('NINJA_STATUS', '%p ')
    (tmp_path / 'meson.build').write_text(PROJECT)
    (tmp_path / 'program.c').write_text('#warning take care\nint main(void) { return 0; }\n')
    build.configure(tmp_path, tmp_path / 'out', ())
    capfd.readouterr()
    return tmp_path


def test_a_piped_build_is_a_few_lines_and_its_log_has_the_rest(project, capfd, monkeypatch):
    monkeypatch.setattr(progress, 'SECONDS_TO_FIRST_LINE', 0)
    monkeypatch.setattr(progress, 'SECONDS_BETWEEN_LINES', 3600)
    build.ninja(project, project / 'out', [])
    out, err = capfd.readouterr()
    log = project / 'out/build.log'
    assert out == '' and re.fullmatch(
        f"mesa-sched: ninja's output goes to {re.escape(str(log))}\n"
        rf'mesa-sched: step 1 of {STEPS + 2} after \d+:\d\d, about \d+:\d\d to go\n'
        r'mesa-sched: built in \d+:\d\d; warnings in the log: 1\n', err)

    build.ninja(project, project / 'out', [])
    assert capfd.readouterr() == ('', '')
    assert log.read_text().count('chatter\n') == STEPS and 'take care' in log.read_text()


def test_a_terminal_gets_one_live_line(project):
    status, output = on_terminal([sys.executable, '-c', 'from pathlib import Path; from mesa_sched import build; '
                                  'build.ninja(Path.cwd(), Path("out"), [])'],
                                 cwd=project, PYTHONPATH=str(paths.ROOT / 'bin'))
    _, live, end = output.split('\n')
    assert status == 0 and end == ''
    assert re.search(rf'\rmesa-sched: step \d+ of {STEPS + 2} after \d+:\d\d, about \d+:\d\d to go', live)
    *states, erased, last = live.split('\r')
    assert max(map(len, states)) <= 80 and not erased.strip() and last.startswith('mesa-sched: built in')


def test_the_estimate_follows_the_pace_of_this_machine(capfd, monkeypatch):
    now = 1000
    monkeypatch.setattr(progress.time, 'monotonic', lambda: now)
    meter = progress.Progress()
    for done in range(1, 51):
        now += 2
        meter.update(done, 400)
    assert capfd.readouterr().err.splitlines() == ['mesa-sched: step 10 of 400 after 00:20, about 13:00 to go',
                                                   'mesa-sched: step 40 of 400 after 01:20, about 12:00 to go']


@pytest.mark.parametrize('name, text, goals, cause', [
    ('program.c', b'int main(void) { return undeclared; } // caf\xe9\n', [], r'program.c:1:\d+: error: .*undeclared'),
    ('meson.build', b"project('p', 'c')\nerror('no such luck')\n", [], 'no such luck'),
    ('other', b'', ['absent'], "unknown target 'absent'"),
])
def test_a_failed_build_shows_its_cause_and_little_else(project, name, text, goals, cause):
    (project / name).write_bytes(text)
    with pytest.raises(UserError, match=cause) as failure:
        build.ninja(project, project / 'out', goals)
    assert str(project / 'out/build.log') in str(failure.value)
    assert not re.search('chatter|ON_THE_COMMAND_LINE', str(failure.value))


@pytest.fixture
def mock_apt(tmp_path, monkeypatch):
    """It prints 500 lines for each request, and knows every package but `absent`."""
    paths.write_atomically(tmp_path / 'bin/apt-get', b'#!/bin/sh\nseq -f "Get:%g $2" 500\ncase "$*" in *absent*)\n'
                           b'echo "E: Unable to locate package absent" >&2; exit 100;; esac\n', 0o755)
    monkeypatch.setenv('PATH', f'{tmp_path}/bin:/usr/bin')
    monkeypatch.setattr(packages.os, 'geteuid', lambda: 0)
    monkeypatch.setattr(apt, 'available', lambda: True)
    monkeypatch.setattr(paths, 'CACHE', tmp_path / 'cache')
    return tmp_path / 'cache/packages.log'


def test_apts_output_goes_to_a_log(mock_apt, capfd):
    packages._install(['one', 'two'])
    assert capfd.readouterr() == ('', f"mesa-sched: installing: one two\nmesa-sched: apt's output goes to {mock_apt}\n")
    assert len(mock_apt.read_text().splitlines()) == 1000


def test_a_failed_installation_shows_apts_last_words(mock_apt):
    with pytest.raises(UserError, match='E: Unable to locate package absent') as failure:
        packages._install(['absent'])
    assert str(mock_apt) in str(failure.value) and len(str(failure.value).splitlines()) < 40
