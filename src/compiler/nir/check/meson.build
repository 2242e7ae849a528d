# SPDX-License-Identifier: MIT

files_libnir += files(
  'nir_check_access.c',
  'nir_schedule_check.c',
)
