# SPDX-License-Identifier: MIT

libintel_compiler_elk_files += files(
  'allocation.cpp',
  'commit.cpp',
  'graph.cpp',
  'machine.cpp',
  'packing.cpp',
  'plan.cpp',
  'print.cpp',
  'spiller.cpp',
)
