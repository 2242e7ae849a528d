# SPDX-License-Identifier: MIT

test(
  'sched_gp',
  executable(
    'sched_gp_test',
    files('gp_sched_test.cpp'),
    include_directories : [
      inc_src, inc_include, inc_gallium, inc_gallium_aux, inc_gallium_drivers,
      include_directories('../../../..'),
    ],
    link_with : [liblima],
    dependencies : [dep_libdrm, idep_gtest, idep_nir, idep_mesautil],
  ),
  suite : ['sched'],
  protocol : 'gtest',
)
