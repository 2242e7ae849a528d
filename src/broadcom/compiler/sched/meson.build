# SPDX-License-Identifier: MIT

libbroadcom_compiler_files += files(
  'qpu_constants.c',
  'qpu_deadlines.c',
  'qpu_decode.c',
  'qpu_dependencies.c',
  'qpu_encode.c',
  'qpu_immediates.c',
  'qpu_link.c',
  'qpu_liveness.c',
  'qpu_moves.c',
  'qpu_pack.c',
  'qpu_place.c',
  'qpu_registers.c',
  'qpu_search.c',
  'qpu_slots.c',
  'qpu_values.c',
)
