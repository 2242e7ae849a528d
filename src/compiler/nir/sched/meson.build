# SPDX-License-Identifier: MIT

files_libnir += files(
  'commit.c',
  'effects.c',
  'graph.c',
  'liveness.c',
  'machine.c',
  'plan.c',
  'roles.c',
  'timeline.c',
  'turnaround.c',
  'weave.c',
)
