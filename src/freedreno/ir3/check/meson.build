# SPDX-License-Identifier: MIT

libfreedreno_ir3_files += files(
  'binary.c',
  'binary_decode.c',
  'binary_hazards.c',
  'binary_layout.c',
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
