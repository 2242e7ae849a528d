# SPDX-License-Identifier: MIT
"""`meson install`, and the man page and the completion scripts in the programs that read them."""
import argparse
import os
import re
import subprocess

import pytest

from command import mesa_sched
from mesa_sched import build, cli
from mesa_sched.base import paths, releases
from mesa_sched.system import packages
from terminal import on_terminal

SET_UP = {
    'bash': 'source "$PREFIX/share/bash-completion/completions/mesa-sched"',
    'zsh': 'fpath=("$PREFIX/share/zsh/site-functions" $fpath); autoload -U compinit; compinit -u -D',
}
# What is typed before the tab key, and what the command then gets.
COMPLETIONS = {
    'compa': 'compare',
    'bui': 'build',
    'compare --thr': 'compare --threshold',
    'compare --target mal': 'compare --target mali400',
    'run --debug --target pi5 --mesa 25.2': 'run --debug --target pi5 --mesa 25.2.6',
    'explain --target has': 'explain --target haswell',
    'test --only port': 'test --only portability',
    'build --mesa my-t': 'build --mesa my-tree',
    'compare --target a630 wat': 'compare --target a630 water.shader_test',
}


@pytest.fixture(scope='module')
def prefix(tmp_path_factory):
    packages.require('build', 'manual', 'shells')
    directory = tmp_path_factory.mktemp('install')
    build.configure(paths.ROOT, directory / 'out', (f'--prefix={directory}/a prefix', '--buildtype=plain'))
    subprocess.run([packages.meson(), 'install', '-C', directory / 'out'], check=True, capture_output=True,
                   env=build.tool_environment(paths.ROOT))
    return directory / 'a prefix'


def test_man_shows_every_verb_flag_and_help_text(prefix):
    run = subprocess.run(['man', '--warnings', '-M', prefix / 'share/man', 'mesa-sched'], capture_output=True,
                         text=True, env={'PATH': os.environ['PATH'], 'MANWIDTH': '80', 'LC_ALL': 'C'})
    assert (run.returncode, run.stderr) == (0, '')
    assert f'mesa-sched {paths.version()}' in run.stdout and max(map(len, run.stdout.splitlines())) <= 80

    verbs, = (action.choices for action in cli.make_parser()._actions if action.choices)
    _, *parts = re.split(r"^[A-Z]+ 'mesa-sched (\w+)'$", run.stdout, flags=re.M)
    sections = {}
    for name, text in zip(parts[::2], parts[1::2]):  # Debian 13's argparse-manpage gives a verb several
        sections[name] = sections.get(name, '') + text
    assert sections.keys() == verbs.keys()
    for name, verb in verbs.items():
        shown = ''.join(sections[name].split())
        for action in verb._actions[1:]:
            if action.help != argparse.SUPPRESS:
                for text in (*action.option_strings, (action.help or '') % vars(action)):
                    assert ''.join(text.split()) in shown


@pytest.mark.parametrize('shell, options', [('bash', '--norc'), ('zsh', '-f')])
def test_the_tab_key_completes_verbs_flags_targets_and_files(prefix, tmp_path, shell, options):
    for directory in ('build', 'my-tree'):
        (tmp_path / directory).mkdir()
    (tmp_path / 'water.shader_test').touch()
    keys = ['mesa-sched() { echo "got<$*>"; }', SET_UP[shell], *(f'mesa-sched {typed}\t' for typed in COMPLETIONS),
            'exit\n']
    status, output = on_terminal([shell, options, '-i'], '\n'.join(keys), cwd=tmp_path, PREFIX=str(prefix),
                                 TERM='xterm', HOME=str(tmp_path), INPUTRC='/dev/null')
    assert status == 0, output
    got = [words.replace('my-tree/', 'my-tree') for words in re.findall(r'got<([^$\n]*)>', output)]
    assert got == list(COMPLETIONS.values())


@pytest.mark.parametrize('words, installed', [
    (['man'], 'share/man/man1/mesa-sched.1'),
    (['completion', 'bash'], 'share/bash-completion/completions/mesa-sched'),
    (['completion', 'zsh'], 'share/zsh/site-functions/_mesa-sched')])
def test_a_checkout_prints_what_is_installed(prefix, words, installed):
    assert mesa_sched(*words, COLUMNS='40').stdout == (prefix / installed).read_text()


def test_the_installed_command_has_the_checkouts_version(prefix):
    run = subprocess.run([prefix / 'bin/mesa-sched', '--version'], capture_output=True, text=True, cwd='/')
    assert re.fullmatch(r'mesa-sched \d+\.\d+\.\d+\S*\n', run.stdout) and run.stdout == mesa_sched('--version').stdout


def test_mesons_option_offers_the_releases_that_the_command_knows():
    choices, = re.findall(r"option\('mesa',.*choices : \[(.*?)\]", (paths.ROOT / 'meson_options.txt').read_text())
    assert re.findall("'(.*?)'", choices) == list(releases.RELEASES)
