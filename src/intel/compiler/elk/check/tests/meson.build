# SPDX-License-Identifier: MIT

test(
  'elk_check',
  executable(
    'elk_check_test',
    files('elk_check_test.cpp'),
    ir_expression_operation_h,
    include_directories : [inc_include, inc_src, inc_intel],
    link_with : [libintel_common, libisl],
    dependencies : [idep_gtest, idep_nir, idep_mesautil, idep_intel_dev, idep_intel_compiler_elk],
  ),
  suite : ['sched'],
  protocol : 'gtest',
)
