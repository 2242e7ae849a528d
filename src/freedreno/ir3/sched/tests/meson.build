# SPDX-License-Identifier: MIT

test(
  'ir3_sched',
  executable(
    'ir3_sched_test',
    files('after_ra_test.cpp', 'allocator_fixes_test.cpp', 'before_ra_test.cpp', 'forecast.c', 'mesa_fixes_test.cpp',
          'timing_test.cpp'),
    link_with : libfreedreno_ir3,
    link_args : ld_args_build_id,
    include_directories : [inc_freedreno, inc_include, inc_src, include_directories('../..')],
    dependencies : [idep_gtest, idep_mesautil, idep_nir, idep_libfreedreno_common],
  ),
  suite : ['sched'],
  protocol : 'gtest',
)
