# SPDX-License-Identifier: MIT
"""A report defines what it shows, in the glossary's words."""
import json
import re

import pytest

import sample_logs
from command import mesa_sched
from mesa_sched.base import paths, targets
from mesa_sched.measure import comparison, matching, pairing, scoring
from mesa_sched.report import tables, terms, text_report

ONE_OF_EACH_FAMILY = ('v3d42', 'a630', 'mali400', 'hsw')
PLAIN_WORDS = set('totals target shaders programs by most worse in over the not none '
                  'compiled compared kb with waits'.split())


def comparisons(tmp_path, names, **options):
    before, after = (pairing.read_by_target([side]) for side in sample_logs.write(tmp_path, names, **options))
    return [comparison.compare(old, new, 0) for old, new in pairing.pair(before, after, False)]


def defined(report):
    section = report.partition('\nTerms:\n')[2].partition('\n\n')[0]
    return {name for names in re.findall(r'^  (\S.*?): ', section, re.M) for name in names.split(' / ')}


@pytest.mark.parametrize('target', ONE_OF_EACH_FAMILY)
def test_each_word_in_a_table_is_plain_or_defined_in_that_report(tmp_path, target):
    both = comparisons(tmp_path, [target], failing=1) * 2
    names = defined(text_report.render(both, None))
    shown = '\n'.join([*tables.headlines(both[0]),
                       *tables.labels([*tables.details(both[0], None), *tables.summaries(both)])])
    the_logs_own = rf'\S+\.shader_test|needs GLSL|Aborted|{target}|\b({"|".join(sample_logs.APPLICATIONS)})\b'
    left = re.sub(r'(#|SIMD)\d+', r'\1N', re.sub(the_logs_own, '', shown))
    for name in sorted(names, key=len, reverse=True):
        left = re.sub(rf'(?<![\w-]){re.escape(name)}(?![\w-])', '', left, flags=re.I)
    assert set(re.findall(r'[a-z#][\w-]*', left.lower())) - PLAIN_WORDS == set()
    assert {'#N', 'gmean'} <= names


def test_a_report_defines_no_other_familys_terms_but_those_its_definitions_use(tmp_path):
    names = defined(text_report.render(comparisons(tmp_path, ['a630']), None))
    assert {'BVERT', 'sstall', 'occupancy'} <= names
    assert not names & {'VERTEX_BIN', 'threads', 'SIMDN', 'qpu', 'crashed', 'FRAGMENT'}


@pytest.mark.parametrize('family', [scoring.V3D, scoring.ADRENO, scoring.MALI, scoring.INTEL, scoring.OTHER])
def test_every_total_is_defined_with_its_direction(family):
    for measure in (family.cost, *family.others):
        assert terms.meaning(measure.name), measure.name
        assert ('Higher is better' in terms.meaning(measure.name)) == measure.higher_is_better


def test_every_stage_that_the_drivers_print_is_defined():
    rows = [re.fullmatch(r'(\S+) +\S+ +(.*?)(?: +[\d-]+){3}', line).groups()
            for file in (paths.ROOT / 'expectations').iterdir() for line in file.read_text().splitlines()
            if not line.startswith('#') and '(work)' not in line]
    words = {(targets.ALL[target].family, word) for target, stage in rows for word in stage.split('-')}
    assert ('adreno', 'BVERT') in words
    assert [word for family, word in words if not terms.shown_in([word], [family])] == []


def test_every_row_of_the_glossary_is_a_term():
    lines = (paths.ROOT / 'docs/glossary.md').read_text().partition('## In a report')[2].splitlines()
    rows = [line.split(' | ') for line in lines if line.startswith('|') and not line.startswith(('| Term ', '| ---'))]
    assert len(rows) > 80
    for names, meaning, family in rows:
        assert terms.meaning(names[2:].split(' / ')[0]) == meaning
        assert family.rstrip(' |') in ('', *(target.family for target in targets.ALL.values()))


def test_the_glossary_gives_the_thresholds_that_are_used():
    assert terms.meaning('hurt').count(f' over {matching.SIGNIFICANT_PERCENT}%') == 2
    assert f' over {matching.SMALLEST_WORST_RISE} ' in terms.meaning('worst shader')


def test_no_terms_leaves_the_tables_as_they_are(tmp_path):
    sides = sample_logs.write(tmp_path, ONE_OF_EACH_FAMILY)
    with_terms, without = mesa_sched('report', *sides).stdout, mesa_sched('report', '--no-terms', *sides).stdout
    assert defined(with_terms) and re.sub(r'Terms:\n(.+\n)+\n', '', with_terms) == without


def test_0_lost_is_explained_above_a_lost_width(tmp_path):
    sides = sample_logs.write(tmp_path, ['hsw'])
    words = ' '.join(mesa_sched('report', *sides).stdout.split())
    assert re.search(r' 0 lost.* 1 narrowed, and not counted as lost shaders: Mesa dropped a SIMD32 program.* 1 widened'
                     r'.* SIMD32 1 0 0 1 .*Narrowed: water/1.shader_test FS SIMD32', words)
    counts = json.loads(mesa_sched('report', '--json', *sides).stdout)['comparisons'][0]['counts']
    assert (counts['lost'], counts['narrowed'], counts['widened']) == (0, 1, 1)
