# SPDX-License-Identifier: MIT

test(
  'sched_nir',
  executable(
    'sched_nir_tests',
    files('legality_test.cpp', 'loops_test.cpp', 'motion_test.cpp', 'quality_test.cpp'),
    include_directories : [inc_include, inc_src],
    dependencies : [idep_nir, idep_mesautil, idep_gtest],
  ),
  suite : ['sched'],
  protocol : 'gtest',
  timeout : 300,
)
