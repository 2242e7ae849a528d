# SPDX-License-Identifier: MIT
"""`report`, on logs small enough to work out by eye."""
import base64
import json
import re
import resource
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest

from mesa_sched import cli
from mesa_sched.base import paths
from mesa_sched.base.errors import UserError
from mesa_sched.measure import log, pairing

END = 'Thread 0 took 2.00 seconds and compiled 1 shaders (not including SIMD16) with 1 GL context switches\n'


def v3d(path: str, cost: int, threads: int = 4, spills: int = 0) -> str:
    return (f'{path} - MESA_SHADER_FRAGMENT shader: {cost} inst, {threads} threads, 0 loops, '
            f'{spills}:{spills} spills:fills, 0 sfu-stalls, {cost} inst-and-stalls, 1 nops\n')


def adreno(path: str, inst: int) -> str:
    return f'{path} - VERT shader: {inst} inst, 2 sstall, 3 systall, 16 waves, 7 preamble inst\n\n'


def intel(path: str, stage: str, cycles: int) -> str:
    return (f'{path} - {stage} shader: 9 inst, 0 loops, {cycles} cycles, 0:0 spills:fills, 1 sends, '
            'scheduled with mode top-down, Promoted 0 constants, compacted 80 to 48 bytes.\n')


def header(target: str = 'v3d42', shard: str = '') -> str:
    return log.format_header({'target': target, **({'shard': shard} if shard else {})}) + '\n'


class Reporter:
    def __init__(self, directory: Path, capsys: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch):
        self.directory, self.capsys, self.monkeypatch = directory, capsys, monkeypatch

    def command(self, *arguments: object) -> tuple[int, str]:
        self.monkeypatch.setattr('sys.argv', ['mesa-sched', 'report', *map(str, arguments)])
        status = cli.main()
        return status, ''.join(self.capsys.readouterr())

    def write(self, name: str, text: str) -> Path:
        path = self.directory / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode(errors='surrogateescape'))
        return path

    def text(self, before: str, after: str, *options: object) -> tuple[int, str]:
        return self.command(self.write('before.log', before), self.write('after.log', after), *options)

    def data(self, before: str, after: str) -> Any:
        document = json.loads(self.text(before + END, after + END, '--json')[1])
        assert document['version'] == 1
        return document['comparisons'][0]


@pytest.fixture
def report(tmp_path: Path, capsys: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch) -> Reporter:
    return Reporter(tmp_path, capsys, monkeypatch)


def test_repeated_variants_all_count(report: Reporter) -> None:
    result = report.data(adreno('a', 95) + adreno('a', 195), adreno('a', 45) + adreno('a', 195))
    assert (result['cost']['before'], result['cost']['after']) == (300, 250)
    assert result['cost']['geomean'] == pytest.approx(0.5 ** 0.5)
    assert [(shader['variant'], shader['verdict']) for shader in result['shaders']] == [(0, 'helped'), (1, 'same')]


@pytest.mark.parametrize('text', ['', '\n', END, 'some other file\n', header() + END, '\0\udcff\udcfe'])
def test_empty_logs_are_not_no_change(report: Reporter, text: str) -> None:
    status, output = report.text(text, text)
    assert status != 0
    assert re.search('holds no shader statistics|neither side compiled a shader', output)


def test_lost_shader_fails_with_its_reason(report: Reporter) -> None:
    status, output = report.text(v3d('a', 9) + v3d('b', 9) + END, v3d('a', 9) + 'b - failed: link error: x\n' + END)
    assert status == 1
    assert 'b FRAGMENT: failed: link error: x' in output
    assert 'FAILED v3d: 1 lost' in output


@pytest.mark.parametrize('cycles, is_noted', [(105, False), (110, True)])
def test_a_slower_best_width_is_noted(report: Reporter, cycles: int, is_noted: bool) -> None:
    result = report.data(intel('a', 'FS SIMD16', 150) + intel('a', 'FS SIMD32', 200), intel('a', 'FS SIMD16', cycles))
    notes = [note for note in result['notes'] if 'best width' in note]
    assert len(notes) == is_noted and all('a FS, at 0.91' in note for note in notes)


def test_gained_shader_passes_and_stays_out_of_the_totals(report: Reporter) -> None:
    result = report.data(v3d('a', 9), v3d('a', 9) + v3d('b', 50))
    assert (result['counts']['gained'], result['cost']['after'], result['failures']) == (1, 9, [])


@pytest.mark.parametrize('old, new', [('shaders/', '/home/me/db/shaders/'), ('/x/one/', './two/'), ('', 'a b/')])
def test_path_prefix_does_not_matter(report: Reporter, old: str, new: str) -> None:
    result = report.data(v3d(f'{old}app/1', 100) + v3d(f'{old}game/1', 200) + v3d(f'{old}game/2', 7),
                         v3d(f'{new}game/1', 100) + v3d(f'{new}app/1', 100) + v3d(f'{new}other/2', 7))
    assert {shader['path']: shader['verdict'] for shader in result['shaders']} == {
        'app/1': 'same', 'game/1': 'helped', 'game/2': 'lost', 'other/2': 'gained'}
    assert [(one['name'], one['cost']['ratio']) for one in result['applications']] == [('app', 1), ('game', 0.5)]


def test_shared_paths_are_never_moved() -> None:
    assert pairing.find_prefixes({'db/a', 'db/x/1', 'db/x/2'}, {'db/a', 'db/y/1', 'db/y/2'}) == ('', '')


@pytest.mark.parametrize('cost, threads, verdict', [
    (102, 2, 'same'), (103, 2, 'hurt'), (103, 4, 'same'), (103, 1, 'hurt'), (97, 2, 'helped'), (97, 1, 'same')])
def test_hurt_by_cost_is_over_two_percent_without_more_threads(report: Reporter, cost: int, threads: int,
                                                               verdict: str) -> None:
    assert report.data(v3d('a', 100, 2), v3d('a', cost, threads))['shaders'][0]['verdict'] == verdict


@pytest.mark.parametrize('after, status', [
    (v3d('a', 105), 0), (v3d('a', 106), 1), (v3d('a', 50, threads=2), 1), (v3d('a', 50, spills=1), 1)])
def test_threshold_covers_the_estimate_and_guarded_figures(report: Reporter, after: str, status: int) -> None:
    assert report.text(v3d('a', 100) + END, after + END)[0] == 0
    assert report.text(v3d('a', 100) + END, after + END, '--threshold', 5)[0] == status


def change(path: str, before: int, after: int) -> dict[str, Any]:
    return {'path': path, 'stage': 'MESA_SHADER_FRAGMENT', 'variant': 0, 'before': before, 'after': after}


def test_the_tail_is_listed_in_every_format(report: Reporter, tmp_path: Path) -> None:
    before = (v3d('tiny', 4) + v3d('paid', 100, 2) + v3d('worst', 100) + v3d('starved', 100) + v3d('fed', 100)
              + v3d('spills', 100) + v3d('spilled', 100, spills=1))
    after = (v3d('tiny', 8) + v3d('paid', 300, 4) + v3d('worst', 150) + v3d('starved', 71, 2) + v3d('fed', 70, 2)
             + v3d('spills', 100, spills=3) + v3d('spilled', 100, spills=9))
    result = report.data(before, after)
    assert result['worst'] == change('worst', 100, 150)
    assert result['starved'] == [change('starved', 4, 2)]
    assert result['newly_spilling'] == [change('spills', 0, 6)]
    assert (result['counts']['starved'], result['counts']['newly_spilling']) == (1, 1)

    _, text = report.text(before + END, after + END, '--html', tmp_path / 'page.html')
    assert 'Worst shader: 3.000; 1 newly spilling\nCost: 1.323; 2 hurt by cost, worst by cost 1.500, 1 starved' in text
    for output in (text, re.sub('<.*?>', ' ', (tmp_path / 'page.html').read_text())):
        words = ' '.join(output.split())
        assert 'Worst shader before after ratio paid FRAGMENT 100.0 300.0 3.000' in words
        assert 'Worst by cost before after ratio worst FRAGMENT 100 150 1.500' in words
        assert 'Starved, in threads before after cost starved FRAGMENT 4 2 0.710' in words
        assert 'Newly spilling, in spills + fills before after cost spills FRAGMENT 0 6 1.000' in words


def test_mali_never_spills_newly_since_stock_prints_no_count(report: Reporter) -> None:
    line = 'a - MESA_SHADER_VERTEX shader: 9 inst, 0 loops, {0}:{0} spills:fills\n'
    result = report.data(line.format(0), line.format(2))
    assert (result['worst'], result['newly_spilling']) == (None, [])


def test_threshold_names_the_shaders_behind_each_failure(report: Reporter) -> None:
    before = v3d('a', 100) + v3d('b', 100) + v3d('c', 100) + END
    after = v3d('a', 110) + v3d('b', 190) + v3d('c', 90, threads=2) + END
    causes = json.loads(report.text(before, after, '--threshold', 1, '--json')[1])['comparisons'][0]['causes']
    assert causes == [{'name': 'estimate', 'shaders': [change('b', 100, 190), change('a', 100, 110)]},
                      {'name': 'threads', 'shaders': [change('c', 4, 2)]}]
    words = ' '.join(report.text(before, after, '--threshold', 1, '--top', 1)[1].split())
    assert 'Over the threshold in estimate before after ratio b FRAGMENT 100.0 190.0 1.900 and 1 more' in words


@pytest.mark.parametrize('threads, status', [(4, 0), (2, 1)])
def test_threshold_allows_switches_that_come_with_more_threads(report: Reporter, threads: int, status: int) -> None:
    figures = 'a - figures: {0} thread-switches, 8 lookups, {0} batches\n'
    assert report.text(v3d('a', 100, 2) + figures.format(1) + END, v3d('a', 100, threads) + figures.format(4) + END,
                       '--threshold', 1)[0] == status


@pytest.mark.parametrize('suffix', ['.shader_test', ''])
@pytest.mark.parametrize('name', ['a - failed: b', 'a - figures: 3 b', 'a - sched stats: b', 'a - FS shader: 1 b',
                                  '# mesa-sched log: b', 'Thread 0 took 1 seconds'])
def test_a_name_may_look_like_a_message(name: str, suffix: str) -> None:
    path, reason = name + suffix, 'x.shader_test - y - failed: z - FS shader: 1 inst'
    result = log.parse('log', [v3d(path, 5), f'{path} - figures: 2 lookups',
                               f'{path} - {log.format_problem(log.CRASHED, reason)}', END])
    assert [(key.path, values['inst'], values['lookups']) for key, values in result.shaders.items()] == [(path, 5, 2)]
    assert [problem[:2] for problem in result.problems] == [(path, log.CRASHED)]


@pytest.mark.parametrize('digits', [19, 400, 5000])
@pytest.mark.parametrize('line', [
    v3d('b', 7).replace('7', '@'), 'a - figures: @ lookups\n', 'a - sched stats: pass=qpu cost=@\n',
    'a - sched stats: pass=qpu policy=source:@\n', 'Thread 0 took @.5 seconds\n',
    'Thread 0 took 1.5 seconds with a peak of @ kB\n'])
def test_an_impossible_number_is_refused_by_line(report: Reporter, line: str, digits: int) -> None:
    status, output = report.text(v3d('a', 1) + END, v3d('a', 1) + line.replace('@', '9' * digits) + END, '--json')
    assert status == 2 and f'after.log:2: a number of {digits} digits' in output


def test_large_counts_and_hashes_of_digits_are_read(report: Reporter) -> None:
    text = v3d('a', 5) + v3d('b', 2 ** 40) + f'b - sched stats: pass=qpu cost=3 shader={"0" * 64}\n'
    result = report.data(text, text)
    assert (result['cost']['after'], result['after']['passes'][0]['cost']) == (2 ** 40 + 5, 3)


def test_any_name_survives_json(report: Reporter) -> None:
    path, name = 'a "b" \\ %d é', '100% "odd" {x}'
    line = f'{path} - VS shader: 3 inst, -4 {name}\n'
    assert report.data(line, line + line)['shaders'] == [
        {'path': path, 'stage': 'VS', 'variant': variant, 'before': before, 'after': {'inst': 3, name: -4},
         'cost_before': cost, 'cost_after': cost, 'verdict': verdict,
         'estimate_before': cost, 'estimate_after': cost, 'estimate_verdict': verdict}
        for variant, before, cost, verdict in ((0, {'inst': 3, name: -4}, 3, 'same'), (1, None, None, 'gained'))]


def test_lines_of_one_shape_keep_their_own_names() -> None:
    result = log.parse('log', [f'a - VS shader: {text}' for text in ('1 cat0, 2 b', '3 cat1, 4 b', '5 cat0, -6 b',
                                                                     '7 cat0, 8 b')], allow_partial=True)
    assert list(result.shaders.values()) == [{'cat0': 1, 'b': 2}, {'cat1': 3, 'b': 4}, {'cat0': 5, 'b': -6},
                                             {'cat0': 7, 'b': 8}]


def test_log_cut_anywhere_gets_a_message(report: Reporter) -> None:
    whole = header() + v3d('a', 100) + v3d('b', 100)
    for length in range(0, len(whole) + 1, 11):
        status, output = report.text(whole + END, whole[:length])
        assert status == 2 and re.search('cut off|holds no shader', output)


def test_log_cut_after_one_thread_finished(report: Reporter) -> None:
    cut = v3d('a', 100) + END + v3d('b', 100)[:-30]
    assert 'cut off' in report.text(cut, cut)[1]
    status, output = report.text(cut, cut, '--allow-partial')
    assert status == 0 and '1 shaders compared' in output


def test_saved_forms_of_a_log_read_alike(report: Reporter) -> None:
    clean = v3d('my app/a - b', 100) + v3d('caf\udce9', 10) + END
    status, output = report.text(clean, '\ufeff' + clean.replace('\n', '\x1b[0m\r\n\x1b[1;32m').rstrip())
    assert status == 0 and '2 shaders compared; 0 helped, 0 hurt, 0 lost, 0 gained' in output


@pytest.mark.parametrize('after, message', [
    (header('v3d71') + v3d('a', 1) + END, 'different targets'),
    (adreno('a', 1) + END, 'different drivers'),
    (2 * (header() + v3d('a', 1) + END), 'a second log starts here')])
def test_mismatched_logs_are_refused(report: Reporter, after: str, message: str) -> None:
    status, output = report.text(header() + v3d('a', 1) + END, after)
    assert status == 2 and message in output


def test_shards_add_up_and_must_be_complete(report: Reporter) -> None:
    whole = report.write('whole.log', header() + v3d('a', 100) + v3d('b', 10) + END)
    first = report.write('shards/1.log', header(shard='1/2') + v3d('a', 50) + END)
    second = report.write('shards/2.log', header(shard='2/2') + v3d('b', 10) + END)

    result = json.loads(report.command(whole, first.parent, '--json')[1])['comparisons'][0]
    assert (result['cost']['after'], result['after']['cpu_seconds']) == (60, 4)
    assert 'shard 2/2 is missing' in report.command(whole, first)[1]
    assert 'is in both' in report.command('--before', whole, '--after', first, second, first)[1]
    assert 'Shard 1/2 only' in report.command(first, first)[1]


@pytest.mark.parametrize('field', ['variant=stock', 'policy=qpu=source', 'commit=0123abcd', 'mesa=26.2.0-devel'])
def test_shards_of_different_runs_are_not_blended(report: Reporter, field: str) -> None:
    whole = report.write('whole.log', header() + v3d('a', 100) + v3d('b', 10) + END)
    report.write('shards/1.log', header(shard='1/2') + v3d('a', 50) + END)
    other = report.write('shards/2.log', header(shard='2/2').replace('\n', f' {field}\n') + v3d('b', 10) + END)

    status, output = report.command(whole, other.parent)
    name, _, value = field.partition('=')
    assert status == 2 and f'not shards of one run: their {name} is ' in output and f' and {value}' in output


def test_baseline_is_cut_down_to_the_files_run() -> None:
    baseline = log.parse('old', [v3d('db/app/1', 5), v3d('db/game/1', 6), END])
    part = pairing.restrict(baseline, ['/new/game/1'])
    assert [(key.path, value['inst']) for key, value in part.shaders.items()] == [('/new/game/1', 6)]
    assert part.cpu_seconds is None
    with pytest.raises(UserError, match='lacks 1 of the files'):
        pairing.restrict(baseline, ['db/app/1', 'db/app/2'])


def test_only_new_faults_fail(report: Reporter) -> None:
    slow = v3d('a', 1) + 'b - timed out: over 1 s\n'
    assert report.data(slow, slow)['failures'] == []
    assert report.data(slow, v3d('a', 1) + 'b - crashed: Aborted\n')['failures'] == ['1 crashed']


def test_simd_widths(report: Reporter) -> None:
    result = report.data(
        intel('a', 'FS SIMD8', 10) + intel('b', 'FS SIMD8', 10) + intel('b', 'FS SIMD16', 20)
        + intel('c', 'CS SIMD8', 5),
        intel('a', 'FS SIMD8', 9) + intel('a', 'FS SIMD16', 99) + intel('b', 'FS SIMD8', 10)
        + intel('c', 'CS SIMD16', 8))
    assert (result['cost']['before'], result['cost']['after'], result['counts']['lost']) == (20, 19, 1)
    assert result['widths'][1] == {'simd': 16, 'before': 1, 'after': 2, 'gained': 2, 'lost': 1}


def test_simd32_that_gives_way_to_simd16_is_counted_but_loses_no_shader(report: Reporter) -> None:
    result = report.data(intel('a', 'FS SIMD16', 20) + intel('a', 'FS SIMD32', 39), intel('a', 'FS SIMD16', 19))
    assert (result['failures'], result['widths'][1]['lost']) == ([], 1)


def test_mali_scores_vertex_shaders_only(report: Reporter) -> None:
    text = ''.join(f'a - MESA_SHADER_{stage} shader: {inst} inst, 0 loops, 0:0 spills:fills\n'
                   for stage, inst in (('VERTEX', 7), ('FRAGMENT', 100)))
    assert report.data(text, text)['cost']['after'] == 7


def test_figures_and_bounds(report: Reporter) -> None:
    call = 'a - sched stats: pass=qpu blocks=4 optimal={} cost=55 bound=50 peak=3 policy=source:1,critical-path:3\n'
    _, output = report.text(v3d('a', 9) + 'a - figures: 6 lookups, 2 batches\n' + END,
                            v3d('a', 9) + 'a - figures: 6 lookups, 3 batches\n' + call.format(4) + call.format(2) + END)
    assert re.search(r'lookups a batch +3\.000 +2\.000 +0\.667 +0\.667 +0/1', output)
    assert re.search(r'qpu +110 +100 +1\.100 +8 +75\.0%', output)


def test_text_survives_a_commit_message(report: Reporter) -> None:
    _, output = report.text(v3d('app/a', 100000) + v3d('game/b', 9) + END,
                            v3d('app/a', 90000) + v3d('game/b', 99) + END)
    assert 'Most hurt' in output and 'By application' in output
    assert all(len(line) <= 72 and not line.startswith(('#', '---')) for line in output.splitlines())


def test_html_is_self_contained_and_names_stay_text(report: Reporter, tmp_path: Path) -> None:
    name = '<script>alert("&\x01")<!--'
    page = tmp_path / 'report.html'
    report.text(v3d(f'{name}/a', 100) + v3d('b/b', 10) + END,
                v3d(f'{name}/a', 50) + v3d('b/b', 20) + f'c - crashed: {name}\n' + END, '--html', page)

    tags: list[tuple[str, dict[str, Any]]] = []
    texts: list[str] = []

    class Parser(HTMLParser):
        def handle_starttag(self, tag: str, attrs: Any) -> None:
            tags.append((tag, dict(attrs)))

        def handle_data(self, data: str) -> None:
            texts.append(data)

    Parser().feed(page.read_text())
    assert not {tag for tag, _ in tags} & {'script', 'link', 'iframe'}
    assert f'c: crashed: {name}'.replace('\x01', r'\x01') in texts

    images = [attributes['src'] for tag, attributes in tags if tag == 'img']
    assert len(images) == 2 and all(image.startswith('data:image/svg+xml') for image in images)
    bars = ElementTree.fromstring(base64.b64decode(images[1].partition(',')[2]))
    assert any(text.startswith('<script>alert') for text in bars.itertext())


def test_html_never_overwrites_a_log(report: Reporter, tmp_path: Path) -> None:
    assert report.text(v3d('a', 1) + END, v3d('a', 1) + END, '--html', tmp_path / 'after.log')[0] == 2
    assert (tmp_path / 'after.log').read_text().endswith(END)


def test_a_failed_write_leaves_the_page_that_was_there(report: Reporter, tmp_path: Path) -> None:
    one, page = report.write('one.log', v3d('a', 1) + END), report.write('page.html', 'the old page')
    run = subprocess.run([paths.ROOT / 'bin/mesa-sched', 'report', one, one, '--html', page], capture_output=True,
                         text=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
                         env={'PYTHONDONTWRITEBYTECODE': '1', 'PATH': '/usr/bin'})
    assert run.returncode == 2 and f'cannot write {page}' in run.stderr
    assert page.read_text() == 'the old page'
    assert sorted(tmp_path.iterdir()) == [one, page]


def test_a_page_keeps_its_link_and_its_mode(report: Reporter, tmp_path: Path) -> None:
    page = report.write('page.html', 'the old page')
    page.chmod(0o600)
    (tmp_path / 'link.html').symlink_to(page)
    assert report.text(v3d('a', 1) + END, v3d('a', 1) + END, '--html', tmp_path / 'link.html')[0] == 0
    assert '<html' in page.read_text() and page.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize('redirection, status, message', [
    ('>&-', 2, 'mesa-sched: error: standard output is closed\n'),
    ('>/dev/full', 2, 'mesa-sched: error: cannot write to standard output: No space left on device\n'),
    ('2>&- <&-', 0, ''), ('>&- 2>&-', 2, ''), ('missing.log 2>/dev/full', 2, '')])
def test_unusable_streams_give_no_traceback(report: Reporter, redirection: str, status: int, message: str) -> None:
    one = report.write('one.log', v3d('a', 1) + END)
    run = subprocess.run(['sh', '-c', f'"$0" report "$1" "$1" {redirection}', paths.ROOT / 'bin/mesa-sched', one],
                         capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (status, message)
