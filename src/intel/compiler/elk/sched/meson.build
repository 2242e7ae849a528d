# SPDX-License-Identifier: MIT

libintel_compiler_elk_files += files(
  'elk_sched.cpp',
  'elk_sched_constants.cpp',
  'elk_sched_pressure.cpp',
)
