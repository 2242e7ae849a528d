# SPDX-License-Identifier: MIT
"""Counts of the debug driver's instructions under callgrind."""
import pytest

from mesa_sched import build
from mesa_sched.base import paths, targets
from mesa_sched.measure import benchmark, compile_work, drivers


def test_each_file_has_its_own_count_without_the_start_up(tmp_path):
    empty = tmp_path / 'empty.shader_test'
    empty.write_text('[require]\nGLSL >= 1.10\n\n[vertex shader]\nvoid main() { gl_Position = vec4(0.0); }\n')
    real = paths.SHADERS / 'lighting/metallic-roughness.shader_test'
    driver = drivers.prepare(targets.lookup('v3d71'), build.Flavour(debug=True))
    first, large, again = compile_work.count(driver, [empty, real, empty])
    assert first == pytest.approx(again, rel=0.2) and large > 5 * first


def test_work_is_judged_only_where_there_is_no_time():
    assert benchmark.Row('hsw', 'counted', work=(10, 12)).exceeds(1.1)
    assert not benchmark.Row('hsw', 'timed', milliseconds=(1, 1), work=(10, 12)).exceeds(1.1)
