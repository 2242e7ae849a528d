# SPDX-License-Identifier: MIT
"""The page of `explain`, as headless Chromium shows it."""
import os
import re
import shutil

import pytest

from command import mesa_sched
from mesa_sched import build, packages, paths
from mesa_sched.explain import chart, transcript
from mesa_sched.measure.worker import DRIVER_OUTPUT, Event

SHADER = paths.SHADERS / 'lighting/normal-map.shader_test'
PASSES = {'v3d42': {'nir', 'qpu'}, 'a630': {'ir3', 'ir3-post'}, 'mali400': {'gp'}, 'hsw': {'elk'}}


def explain(*words, cwd=None):
    return mesa_sched('explain', '--debug', *words, cwd=cwd)


@pytest.fixture(scope='module')
def browser():
    packages.require('browser')
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which('chromium')
    for flag in ('headless', 'disable-gpu', 'disable-quic', 'no-first-run', 'disable-background-networking',
                 'disable-component-update', 'disable-sync', 'disable-dev-shm-usage', 'window-size=1300,900',
                 *['no-sandbox'] * (os.geteuid() == 0)):
        options.add_argument(f'--{flag}')
    options.set_capability('goog:loggingPrefs', {'browser': 'ALL'})
    with webdriver.Chrome(service=Service(shutil.which('chromedriver')), options=options) as driver:
        yield driver


@pytest.fixture
def show(browser, tmp_path):
    def show(target, file):
        run = explain('--target', target, file, cwd=tmp_path)
        assert run.returncode == 0, run.stderr
        browser.get((tmp_path / run.stdout.strip()).as_uri())
        assert browser.get_log('browser') == []  # where a refused or missing resource would show
    return show


def select(parent, selector):
    return parent.find_elements('css selector', selector)


@pytest.mark.parametrize('target', build.Flavour().offered(PASSES))
def test_both_programs_and_every_pass_are_shown(browser, show, target):
    show(target, SHADER)
    assert {run.get_attribute('data-pass') for run in select(browser, '.run')} == PASSES[target]
    for section in select(browser, 'section'):
        stock, ours = select(section, '.code ol')
        assert stock.rect['y'] == ours.rect['y'] and stock.rect['x'] + stock.rect['width'] <= ours.rect['x']
        assert len(select(stock, 'li')) > 3 and len(select(ours, 'li')) > 3
    for curve in select(browser, '.run[open] path.pressure'):
        assert curve.rect['width'] > 500 and curve.rect['height'] > 20
    assert browser.execute_script('''return [...document.querySelectorAll("a")].every(
        link => document.getElementById(link.getAttribute("href").slice(1)))''')


def test_each_listing_is_the_program_that_mesa_counted(browser, show):
    """Adreno also prints its own blit programs, and a vertex shader's two variants before either's statistics."""
    show('a630', SHADER)
    logs = [mesa_sched('run', '--debug', *side, '--target', 'a630', SHADER).stdout for side in (['--stock'], [])]
    for side, log in zip(('stock', 'ours'), logs):
        texts = [listing.get_attribute('textContent').strip() for listing in select(browser, f'.{side} ol')]
        cycles = [len(text.splitlines()) + sum(map(int, re.findall(r'\((?:rpt|nop)(\d)\)', text))) for text in texts]
        counted = re.findall(r' shader: (\d+) inst.* (\d+) preamble.inst', log)
        assert cycles == [int(main) + int(preamble) for main, preamble in counted]


def test_clicking_a_chart_opens_the_block_and_its_reasons(browser, show):
    show('v3d42', SHADER)
    run = select(browser, '.run[open]')[-1]
    table, = select(run, '.steps')
    assert not table.is_displayed()
    select(run, 'svg rect')[0].click()
    assert table.is_displayed()
    _, node, instruction, pressure, reason, *_ = [cell.text for cell in select(select(table, 'tr.critical')[0], 'td')]
    assert node.isdigit() and instruction and pressure.isdigit() and reason


def test_the_name_and_the_source_stay_text(browser, show, tmp_path):
    markup = '<img src=x> & "y"'
    source = SHADER.read_text() + f'// </pre><script>document.title = 1</script>{markup}\n'
    file = tmp_path / f'{markup}.shader_test'
    file.write_bytes(b'\xef\xbb\xbf' + source.replace('\n', '\r\n').encode())
    show('mali400', file)
    assert select(browser, 'h1')[0].text == str(file)
    assert select(browser, '#source')[0].get_attribute('textContent') == source
    assert select(browser, 'script, img') == []


@pytest.mark.parametrize('words, cause', [
    (['missing.shader_test'], 'no such file'),
    ([paths.SHADERS], 'takes one file'),
    ([SHADER, '--output', 'other.shader_test'], 'takes a .html file'),
    ([paths.SHADERS / 'compute/cloth-step.shader_test'], 'skipped'),
])
def test_bad_input_is_named_and_nothing_is_written(words, cause, tmp_path):
    run = explain('--target', 'mali400', *words, cwd=tmp_path)
    assert (run.returncode, list(tmp_path.iterdir())) == (2, [])
    assert cause in run.stderr


def test_v3d_shows_the_strategy_that_was_kept():
    def program(*code):
        return [Event(DRIVER_OUTPUT, line) for line in ['FS prog 1/1 QPU:', *(f'0x{0:016x} {one}' for one in code)]]
    events = [*program('add ; nop', 'nop ; nop'), *program('sub ; nop'), Event('message', 'FS shader: 2 inst, 1 nops')]
    variant, = transcript.variants('v3d', events)
    assert variant.program.code == ['add ; nop', 'nop ; nop']


def test_the_chart_puts_each_mark_at_its_cycle():
    steps = [transcript.Step(0, 'load', 0, 1, 0, 2, True, '', [], None),
             transcript.Step(1, 'use', 3, 1, 2, 1, False, '', [], 0)]
    drawn = chart.draw(transcript.Run('ir3', [transcript.Block(0, 'source', 4, 4, 2 ** 32 - 1, 0, steps)]))
    cycle = chart.WIDTH / 4
    assert (drawn.cycles, drawn.top, drawn.limit) == (4, 2, '')
    assert drawn.lanes == {'critical': f'M0.00 0.0h{cycle:.2f}', 'idle': f'M{cycle:.2f} 0.0h{2 * cycle:.2f}'}
    assert f'V{chart.HEIGHT:.1f}H{3 * cycle:.2f}V{chart.HEIGHT / 2:.1f}' in drawn.pressure
