# SPDX-License-Identifier: MIT
"""The page of `explain`, as headless Chromium shows it."""
import json
import re

import pytest

from command import mesa_sched
from conftest import resize
from mesa_sched import build
from mesa_sched.base import paths, targets
from mesa_sched.explain import chart, transcript
from mesa_sched.measure.worker import DRIVER_OUTPUT, Event

SHADER = paths.SHADERS / 'lighting/normal-map.shader_test'
PASSES = {'v3d42': {'nir', 'qpu'}, 'a630': {'ir3', 'ir3-post'}, 'mali400': {'gp'}, 'hsw': {'elk'}}


def explain(*words, cwd=None):
    return mesa_sched('explain', '--debug', *words, cwd=cwd)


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
        if not select(section, '.listings[open]'):
            assert 'vec4' in select(section, 'h2')[0].text
            continue
        assert select(section, '.curves path.pressure') and select(section, '.curves path.stock-pressure')
        stock, ours = select(section, '.code .pane')
        assert stock.rect['y'] == ours.rect['y'] and stock.rect['x'] + stock.rect['width'] <= ours.rect['x']
        assert len(select(stock, 'li')) > 3 and len(select(ours, 'li')) > 3
    # elk counts no pressure after allocation.
    curves = [select(run, 'path.pressure')[0] for run in select(browser, '.run[open]')
              if 'after-allocation' not in select(run, 'summary')[0].text]
    assert curves
    for curve in curves:
        assert curve.rect['width'] > 500 and curve.rect['height'] > 20
    assert browser.execute_script('''return [...document.querySelectorAll("a")].every(
        link => document.getElementById(link.getAttribute("href").slice(1)))''')


_FAULTS_OF_LAYOUT = """
    const faults = [], all = (selector, parent = document) => [...parent.querySelectorAll(selector)];
    const box = element => element.getBoundingClientRect(), width = document.documentElement.clientWidth;
    for (const details of all('details')) details.open = true;
    if (document.documentElement.scrollWidth > width) faults.push('the page scrolls sideways');
    for (const code of all('.code'))
        if (box(code).width < width - 40) faults.push('a listing does not fill the window');
    for (const line of all('.pane li, .steps code, .stalls code'))
        if (box(line).height > 2 * parseFloat(getComputedStyle(line).fontSize))
            faults.push('wraps: ' + line.textContent);
    for (const plot of all('.plot')) {
        const labels = all('text', plot);
        labels.forEach((label, index) => {
            const a = box(label);
            if (a.left < 0 || a.right > width) faults.push('is cut off: ' + label.textContent);
            for (const b of labels.slice(0, index).map(box))
                if (a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)
                    faults.push('collides: ' + label.textContent);
        });
    }
    return [window.innerWidth, all('.pane li').length > 0 && all('.plot text').length > 0, faults];
"""


@pytest.mark.parametrize('target', build.Flavour().offered(PASSES))
def test_nothing_wraps_collides_or_overflows(browser, show, target):
    show(target, paths.SHADERS / 'lighting/gouraud-lights.shader_test')
    for width in (1920, 1280):
        resize(browser, width, 900)
        assert browser.execute_script(_FAULTS_OF_LAYOUT) == [width, True, []]


def adreno(code, inst, trace=()):
    lines = [*trace, 'Native code for unnamed VERT shader GLSL1 with sha1 0:', *code, '; VERT: outputs: r0.x (pos)']
    return transcript.variants('adreno', [*(Event(DRIVER_OUTPUT, line) for line in lines),
                                          Event('message', f'VERT shader: {inst} inst, 0 sstall, 0 systall')])


def block_line(name, number, *steps, **more):
    usual = {'cycles': 1, 'stall': 0, 'pressure': 2, 'critical': False, 'reason': 'only candidate', 'ready': []}
    return 'sched explain: ' + json.dumps({
        'pass': name, 'block': number, 'winner': 'source', 'cost': 9, 'bound': 9, 'limit': 8, 'entry_pressure': 0,
        'steps': [{**usual, 'node': node, **step} for node, step in enumerate(steps)], **more})


@pytest.fixture
def show_made_up(browser, tmp_path):
    def show_made_up(stock, ours):
        from mesa_sched.explain import page
        sides = (page.Side(variants, [], '25.0.7') for variants in (stock, ours))
        (tmp_path / 'page.html').write_text(page.render('name', '', targets.lookup('a630'), '', *sides))
        browser.get((tmp_path / 'page.html').as_uri())
        return lambda selector: [' '.join(each.text.split()) for each in select(browser, selector)]
    return show_made_up


def test_a_regression_leads_to_its_cause(browser, show_made_up):
    load = ['mova a0.x, hr2.x', '(rpt5)nop', 'mov.f32f32 r0.x, c<a0.x + 4>']
    steps = [{'text': 'mov.f32f32 ssa_1, c<a0.x+0>', 'cycle': 0, 'held_by': None},
             {'text': 'mova ssa_2, hssa_0 (clone)', 'cycle': 1, 'held_by': 0, 'held_until': 0, 'held_for': 'its turn'},
             {'text': 'mov.f32f32 ssa_3, c<a0.x+4>', 'cycle': 8, 'stall': 6, 'held_by': 1, 'held_until': 8,
              'held_for': 'delay slots'},
             {'text': 'end', 'cycle': 11, 'stall': 2, 'held_by': 2, 'held_until': 9, 'held_for': 'an operand'}]

    def note(kind, block, text):
        return f'sched note: pass=ir3 kind={kind} shader=00 stage=VS ir_block={block}: {text}'
    trace = [note('novel', 7, 'Of no block.'), note('tier', 0, '6 vec4s: too few.'), note('tier', 0, 'Chose 12.'),
             block_line('ir3', 0, ir_block=0), block_line('ir3', 1, *steps, ir_block=3), note('hoist', 3, '<b> rose')]
    texts = show_made_up(adreno([*load, 'end'], 9), adreno([*load, *load, 'end'], 17, trace))

    assert texts('.causes tr')[1:] == ['nops waiting for mova 6 12 +6']
    # 3 and 5 instructions, and 6 and 12 nops that no other wave fills.
    assert any(text.endswith('9.0 cycles for stock and 17.0 for ours.') for text in texts('section p'))
    assert 'mova 1 2 +1' in texts('.counts tr')
    assert texts('.stalls tr')[1:] == [
        '6 mov.f32f32 ssa_3, c<a0.x+4> mova ssa_2, hssa_0 delay slots mov.f32f32 ssa_1, c<a0.x+0> its turn',
        '2 end no dependency: a rule of the hardware, or a wait for other results']
    assert [text.partition(',')[0] for text in texts('.decisions li')] == [
        'Cloned: 1 mova.', 'Hoisted: 1 instruction', 'Tier: Chose 12.']
    assert texts('.tiers li') == ['6 vec4s: too few.', 'Chose 12.']
    assert texts('.run > .notes li') == ['novel Of no block.']
    select(browser, '.stalls a')[1].click()
    assert texts('tr:target') == ['1 1 mova ssa_2, hssa_0 clone 2 only candidate 0 until 0: its turn']
    assert texts('.block .notes li') == ['hoist <b> rose']


def test_a_trace_without_kinds_or_notes_is_still_shown(show_made_up):
    trace = [block_line('ir3', 0, {'text': 'rcp', 'cycle': 0, 'held_by': None},
                        {'text': 'end', 'cycle': 4, 'stall': 3, 'held_by': 0})]
    texts = show_made_up([], adreno(['end'], 1, trace))
    assert texts('.stalls tr')[1:] == ['3 end rcp a dependency']
    assert texts('.code .stock p') == ['Not compiled.']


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
    assert not browser.execute_script('return arguments[0].checkVisibility()', table)
    select(run, 'svg rect')[0].click()
    assert browser.execute_script('return arguments[0].checkVisibility()', table)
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
    assert variant.printed.code == ['add ; nop', 'nop ; nop']


def test_the_chart_puts_each_mark_at_its_cycle():
    steps = [transcript.Step(0, 'load', 0, 1, 0, 2, True, '', [], None),
             transcript.Step(1, 'use', 3, 1, 2, 1, False, '', [], 0)]
    drawn = chart.draw(transcript.Run('ir3', [transcript.Block(0, 'source', 4, 4, 2 ** 32 - 1, 0, steps)]))
    cycle = chart.WIDTH / 4
    assert (drawn.cycles, drawn.top, drawn.limit) == (4, 2, '')
    assert drawn.lanes == {'critical': f'M0.00 0.0h{cycle:.2f}', 'idle': f'M{cycle:.2f} 0.0h{2 * cycle:.2f}'}
    assert f'V{chart.HEIGHT:.1f}H{3 * cycle:.2f}V{chart.HEIGHT / 2:.1f}' in drawn.pressure
