# SPDX-License-Identifier: MIT

test(
  'sched_nir_check',
  executable(
    'sched_nir_check_tests',
    files('order_test.cpp'),
    cpp_args : [cpp_msvc_compat_args],
    include_directories : [inc_include, inc_src],
    dependencies : [idep_nir, idep_mesautil, idep_gtest],
  ),
  suite : ['sched'],
  protocol : 'gtest',
)
