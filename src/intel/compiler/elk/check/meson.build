# SPDX-License-Identifier: MIT

libintel_compiler_elk_files += files(
  'elk_check.cpp',
  'footprint.cpp',
  'hook.cpp',
)
