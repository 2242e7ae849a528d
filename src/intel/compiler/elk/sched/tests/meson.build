# SPDX-License-Identifier: MIT

test(
  'sched_elk',
  executable(
    'sched_elk_test',
    files('elk_sched_test.cpp'),
    ir_expression_operation_h,
    include_directories : [inc_include, inc_src, inc_intel, include_directories('../..')],
    link_with : [libintel_common, libisl],
    dependencies : [idep_gtest, idep_nir, idep_mesautil, idep_intel_dev, idep_intel_compiler_elk],
  ),
  suite : ['sched'],
  protocol : 'gtest',
)
