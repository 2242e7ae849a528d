# SPDX-License-Identifier: MIT

libfreedreno_ir3_files += files(
  'decode.c',
  'demands.c',
  'encoding.c',
  'execute.c',
  'hazards.c',
  'hook.c',
  'layout.c',
  'operation.c',
  'order.c',
  'paths.c',
  'source.c',
  'untried.c',
  'verify.c',
)

if with_mesa_debug
  libfreedreno_ir3_files += files('tests/plant.c')
endif
