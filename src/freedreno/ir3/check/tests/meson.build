# SPDX-License-Identifier: MIT

test(
  'ir3_check',
  executable(
    'ir3_check_test',
    files(
      'hardware_test.cpp',
      'legalize_test.cpp',
      'proof_test.cpp',
      'untried_test.cpp',
    ),
    link_with : libfreedreno_ir3,
    link_args : ld_args_build_id,
    include_directories : [inc_freedreno, inc_include, inc_src],
    dependencies : [idep_gtest, idep_mesautil, idep_nir],
  ),
  suite : ['sched'],
  protocol : 'gtest',
)
