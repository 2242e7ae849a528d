# SPDX-License-Identifier: MIT
"""The page of `report --html`, as headless Chromium shows it."""
import itertools

import pytest

import sample_logs
from command import mesa_sched
from conftest import resize

WIDTHS = (1280, 1920)
MANY_APPLICATIONS = ['W' * 200, 'm' * 24, *(f'game-{number}' for number in range(38))]
# Each label of the open plot: its text and its box.
LABELS = '''return [...document.querySelectorAll("text")].filter(
    text => text.textContent.trim() && text.checkVisibility({visibilityProperty: true, opacityProperty: true})
).map(text => [text.textContent, text.getBoundingClientRect()])'''


@pytest.fixture
def show(browser, tmp_path):
    def show(width, names, **options):
        run = mesa_sched('report', *sample_logs.write(tmp_path, names, **options), '--html', tmp_path / 'page.html')
        assert run.stderr == ''
        resize(browser, width, 1000)
        browser.get((tmp_path / 'page.html').as_uri())
        assert browser.execute_script('return innerWidth') == width and browser.get_log('browser') == []
    return show


def overlap(one, other):
    return all(one[low] < other[high] and other[low] < one[high]
               for low, high in (('left', 'right'), ('top', 'bottom')))


@pytest.mark.parametrize('width', WIDTHS)
@pytest.mark.parametrize('names, options', [
    (['v3d42', 'a630', 'mali400', 'hsw'], {}),
    (['a630'], {'applications': MANY_APPLICATIONS, 'worst': 10 ** 7, 'failing': 30}),
    (['mali400'], {'applications': MANY_APPLICATIONS[2:4], 'worst': 1})])
def test_nothing_scrolls_sideways_and_no_labels_collide(browser, show, width, names, options):
    show(width, names, **options)
    assert browser.execute_script('''document.querySelectorAll("details").forEach(details => details.open = true);
        return [document.documentElement, ...document.querySelectorAll(".table")].every(
            box => box.scrollWidth <= box.clientWidth)''')

    # No script can see into an image, so each is opened by itself, at the size that it has in the page.
    images = browser.execute_script('return [...document.images].map(image => [image.src, image.width, image.height])')
    assert len(images) == 2 * len(names)
    for source, image_width, height in images:
        assert image_width > 500
        browser.get(source)
        browser.execute_script(f'document.documentElement.style = "width: {image_width}px; height: {height}px"')
        labels = browser.execute_script(LABELS)
        assert 'change in estimate' in dict(labels) and len(labels) > 5
        assert [(one[0], other[0]) for one, other in itertools.combinations(labels, 2)
                if overlap(one[1], other[1])] == []
        assert [text for text, box in labels if min(box['left'], box['top'], image_width - box['right'],
                                                    height - box['bottom']) < 0] == []


def look(browser, row, column):
    """The colour, the background and the mark of a cell of the totals."""
    cell = browser.find_element('xpath', f'//table[.//th[normalize-space()="Totals"]]'
                                         f'//tr[normalize-space(td[1])="{row}"]/td[{column}]')
    return browser.execute_script('''const style = getComputedStyle(arguments[0]);
        return [style.color, style.backgroundColor, getComputedStyle(arguments[0], "::before").content]''', cell)


@pytest.mark.parametrize('width', WIDTHS)
def test_better_and_worse_differ_in_colour_and_in_mark(browser, show, width):
    show(width, ['v3d42'])
    better, worse, same = (look(browser, row, 4) for row in ('inst-and-stalls', 'peak memory, kB', 'nops'))
    assert all(len(set(looks)) == 3 for looks in zip(better, worse, same))
    assert '✓' in better[2] and '✗' in worse[2]
    # Fewer threads are worse, and so are spills where there were none, though they have no ratio.
    assert look(browser, 'threads', 4) == look(browser, 'spills + fills', 4) == worse

    for source in browser.execute_script('return [...document.images].map(image => image.src)'):
        browser.get(source)
        assert set(browser.execute_script(
            'return [...document.querySelectorAll("rect.reactive")].map(bar => getComputedStyle(bar).fill)')) == {
                better[0], worse[0]}


def test_the_page_names_the_gpu_and_defines_its_terms(browser, show):
    show(WIDTHS[0], ['a630'])
    assert browser.find_element('css selector', 'h2').text == 'Adreno 630'
    definitions = dict(zip(*([one.text for one in browser.find_elements('css selector', tag)] for tag in ('dt', 'dd'))))
    assert 'binning' in definitions['BVERT'] and 'variant' in definitions['#N / variant']
    assert browser.find_element('xpath', '//abbr[.="gmean"]').get_attribute('title') == definitions['gmean']
    browser.find_element('partial link text', 'every term').click()
    assert 0 <= browser.execute_script('return terms.getBoundingClientRect().top + 1') < 1000
