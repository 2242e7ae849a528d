# SPDX-License-Identifier: MIT

libbroadcom_compiler_files += files(
  'commit.c',
  'constants.c',
  'deadlines.c',
  'graph.c',
  'immediates.c',
  'link.c',
  'liveness.c',
  'machine.c',
  'moves.c',
  'pack.c',
  'packer.c',
  'place.c',
  'plan.c',
  'ports.c',
  'registers.c',
  'slots.c',
  'sums.c',
  'untried.c',
  'values.c',
)
