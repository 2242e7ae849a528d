# SPDX-License-Identifier: MIT

files_libnir += files(
  'hook.c',
  'nir_check_access.c',
  'nir_motion_check.c',
  'nir_schedule_check.c',
)
