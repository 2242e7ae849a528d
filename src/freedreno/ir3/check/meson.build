# SPDX-License-Identifier: MIT

libfreedreno_ir3_files += files(
  'clones.c',
  'hook.c',
  'motion.c',
  'order.c',
  'registers.c',
  'renaming.c',
  'snapshot.c',
  'ssa.c',
)
