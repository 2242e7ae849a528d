# SPDX-License-Identifier: MIT

test(
  'sched_qpu_check',
  executable(
    'sched_qpu_check_tests',
    files(
      'allocation_test.cpp',
      'assembler.cpp',
      'case.cpp',
      'dispatch_test.cpp',
      'encoding_test.cpp',
      'layout_test.cpp',
      'meaning_test.cpp',
      'timing_test.cpp',
      'untried_test.cpp',
    ),
    include_directories : [inc_include, inc_src, inc_broadcom],
    link_with : [libbroadcom_compiler, libbroadcom_qpu],
    dependencies : [idep_mesautil, idep_gtest],
  ),
  suite : ['sched'],
  protocol : 'gtest',
)

executable(
  'sched_qpu_plant',
  files('oracle.cpp', 'plant.cpp'),
  include_directories : [inc_include, inc_src, inc_broadcom],
  link_with : [libbroadcom_compiler, libbroadcom_qpu],
  dependencies : idep_mesautil,
  override_options : ['optimization=2'],
  build_by_default : false,
)
