# SPDX-License-Identifier: MIT

libbroadcom_compiler_files += files(
  'branches.c',
  'conditions.c',
  'flow.c',
  'lanes.c',
  'loops.c',
  'peephole.c',
  'registers.c',
  'reload.c',
)
