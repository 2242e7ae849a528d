# SPDX-License-Identifier: MIT

test(
  'gpir_check',
  executable(
    'gpir_check_test',
    files('gpir_check_test.cpp'),
    link_with : liblima,
    include_directories : [
      inc_src, inc_include, inc_gallium, inc_gallium_aux, inc_gallium_drivers,
      include_directories('../../../..'),
    ],
    dependencies : [dep_libdrm, idep_gtest, idep_mesautil, idep_nir],
  ),
  suite : ['sched'],
  protocol : 'gtest',
)
