# SPDX-License-Identifier: MIT

libfreedreno_ir3_files += files(
  'clones.c',
  'compare.c',
  'hook.c',
  'instr.c',
  'motion.c',
  'order.c',
  'registers.c',
  'snapshot.c',
  'ssa.c',
)
