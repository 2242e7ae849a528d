# SPDX-License-Identifier: MIT

test(
  'sched_qpu',
  executable(
    'sched_qpu_tests',
    files(
      'cost_test.cpp',
      'order_test.cpp',
      'packing_test.cpp',
      'program.cpp',
      'search_test.cpp',
      'slots_test.cpp',
      'untried_test.cpp',
    ),
    include_directories : [inc_include, inc_src, inc_broadcom, inc_gallium, inc_gallium_aux],
    # v3d_compiler.h is written for C.
    cpp_args : cpp.get_supported_arguments('-Wno-narrowing'),
    link_with : [libbroadcom_compiler, libbroadcom_qpu, libbroadcom_v3d],
    dependencies : [idep_nir, idep_mesautil, idep_gtest],
  ),
  suite : ['sched'],
  protocol : 'gtest',
  timeout : 300,
)
