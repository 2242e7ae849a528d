# SPDX-License-Identifier: MIT

files_sched_engine_tests = files(
  'block_cache_test.cpp',
  'bounds_test.cpp',
  'graph_test.cpp',
  'improve_test.cpp',
  'opt_loop_test.cpp',
  'policies_test.cpp',
  'pressure_test.cpp',
  'search_test.cpp',
  'switches_test.cpp',
)

sched_engine_tests = executable(
  'sched_engine_tests',
  files_sched_engine_tests,
  dependencies : [idep_mesautil, idep_gtest],
)
test('sched_engine', sched_engine_tests, suite : ['sched'], protocol : 'gtest', timeout : 300)

# The same tests on a second, instrumented copy of the engine.
sched_sanitize = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']
if cc.has_multi_link_arguments(sched_sanitize)
  test(
    'sched_engine_sanitized',
    executable(
      'sched_engine_sanitized_tests',
      files_sched_engine,
      objects : sched_engine_tests.extract_all_objects(recursive : false),
      c_args : sched_sanitize,
      link_args : sched_sanitize,
      link_language : 'cpp',
      dependencies : [idep_mesautil, idep_gtest],
    ),
    suite : ['sched'],
    protocol : 'gtest',
    timeout : 300,
  )
endif

# Mesa's own test of util/dag, without the rest of its long util suite.
test(
  'sched_mesa_dag',
  executable('sched_mesa_dag_test', files('../../tests/dag_test.cpp'), dependencies : [idep_mesautil, idep_gtest]),
  suite : ['sched'],
  protocol : 'gtest',
)

test(
  'sched_example',
  executable('sched_example', files('../example/example.c'), dependencies : idep_mesautil),
  suite : ['sched'],
)
